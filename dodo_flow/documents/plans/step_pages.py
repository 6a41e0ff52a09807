"""The steps of a workflow as pages: one for each command or agent of Claude Code, and one for the whole."""

import re
from graphlib import TopologicalSorter

from markdown_it import MarkdownIt
from msgspec import UNSET

from dodo_flow.base import yaml_file
from dodo_flow.documents.markdown.escaping import code_span, markdown_text, mermaid_label
from dodo_flow.documents.plans.plan import bullets, fenced, paragraphs
from dodo_flow.documents.plans.workflow_json import Kind, NodeCheck, WorkflowFile, WorkflowNode

_MAX_TITLE = 100
_DOTS = "Wherever a dot (·) follows a dollar sign above, leave the dot out."
_PARSER = MarkdownIt()


def claude_page(workflow: WorkflowFile, node: WorkflowNode, kind: Kind, after: list[str]) -> str:
    # Not every reader of front matter waits for a line of its own before it takes three hyphens for the end.
    description = re.sub("-{3,}", "—", f"{_title(node)} (a step of {_line(workflow.name)})")
    # A command's step is for a person to start; the model would otherwise run one whose description seemed to fit.
    own = {"name": node.id} if kind == "agent" else {"disable-model-invocation": True}
    body = _prompt(workflow, node, after)
    front_matter = yaml_file.dump({**own, "description": description})
    return f"---\n{front_matter}---\n\n{_literal(body) if kind == 'command' else body}"


def overview(workflow: WorkflowFile) -> str:
    predecessors = workflow.predecessors()
    nodes = {node.id: node for node in workflow.nodes}
    steps = (
        f"## {name}\n\n{_prompt(workflow, nodes[name], predecessors[name])}"
        for name in TopologicalSorter(predecessors).static_order()
    )
    title = f"# {markdown_text(workflow.name)}"
    return paragraphs(title, _contained(workflow.description or ""), _graph(workflow), *steps)


def _prompt(workflow: WorkflowFile, node: WorkflowNode, after: list[str]) -> str:
    is_local = workflow.model_of(node) == "local"
    return paragraphs(
        f"**{markdown_text(node.title)}**" if node.title and not node.goal.startswith(node.title) else "",
        _contained(node.goal),
        _contained(bullets(node.inputs or [], "Read first")),
        _contained(bullets(node.constraints or [], "Constraints")),
        _contained(node.comments or ""),
        f"This step comes after: {', '.join(_link(workflow, each, node.id) for each in after)}." if after else "",
        "Change no file. Run the checks, and report what they show." if is_local else "",
        "It is done only when you have run each of these checks, and it has passed." if node.acceptance else "",
        *(_check(workflow, check) for check in node.acceptance),
    )


def _link(workflow: WorkflowFile, source: str, to: str) -> str:
    labels = "; ".join(workflow.labels.get((source, to), ()))
    return f"{source} ({markdown_text(labels)})" if labels else source


def _check(workflow: WorkflowFile, check: NodeCheck) -> str:
    expect, folder = check.expect, workflow.cwd_of(check)
    demands = [
        f"exit with {expect.exit_code}" if expect.exit_code is not UNSET else "",
        f"print something that matches {code_span(expect.stdout_matches)}" if expect.stdout_matches else "",
        f"print nothing that matches {code_span(expect.stdout_not_matches)}" if expect.stdout_not_matches else "",
        f"print something on stderr that matches {code_span(expect.stderr_matches)}" if expect.stderr_matches else "",
    ]
    place = "" if folder == "." else f", run in {code_span(folder)},"
    said = f"{markdown_text(check.description).rstrip('.')}. " if check.description else ""
    outcome = f"{' and '.join(filter(None, demands)) or 'finish'}, within {workflow.seconds_of(check)} seconds"
    return f"{said}This{place} must {outcome}:\n\n{fenced(check.command, 'sh')}"


def _graph(workflow: WorkflowFile) -> str:
    """The workflow as a Mermaid chart. Nodes are numbered, since ids such as `end` are Mermaid's own words."""
    names = {node.id: f"n{number}" for number, node in enumerate(workflow.nodes)}
    titles = {names[node.id]: (node.title or node.id)[:_MAX_TITLE] for node in workflow.nodes}
    lines = ["flowchart TD", *(f"  {name}[{mermaid_label(title)}]" for name, title in titles.items())]
    for edge in workflow.edges or []:
        label = f"|{mermaid_label(edge.label[:_MAX_TITLE])}|" if edge.label else ""
        lines.append(f"  {names[edge.source]} -->{label} {names[edge.to]}")
    return fenced("\n".join(lines), "mermaid")


def _contained(text: str) -> str:
    """A step's Markdown, fenced if it holds HTML, which a viewer would hide, or leaves a fence open."""
    if not re.search("<|```|~~~", text):
        return text
    tokens = _PARSER.parse(f"{text}\n\n---")
    has_html = any(each.type.startswith("html") for token in tokens for each in (token, *(token.children or ())))
    return fenced(text) if has_html or tokens[-1].type != "hr" else text


def _literal(body: str) -> str:
    """`body` with what Claude Code acts on in a command's page defused: "!`" and "```!" run, and `$1` is filled in.

    It also reads in the file after an `@`, which must not be one outside the project.
    """
    body = re.sub(r"(?<!\S)(?:!(?=`)|@(?=\"?[/~]|\S*\.\./))|(?<=```)(?=!)", lambda found: f"{found[0]} ", body)
    # A backslash protects a dollar sign only if no other stands before it, and never one of Claude Code's variables.
    body, dots = re.subn(r"(?<=\\)\$(?=\d|ARGUMENTS)|\$(?=\{CLAUDE_)", "$·", body)
    return paragraphs(re.sub(r"\$(?=\d|ARGUMENTS)", r"\\$", body), _DOTS if dots else "")


def _title(node: WorkflowNode) -> str:
    return _line(node.title or node.goal.strip().partition("\n")[0])[:_MAX_TITLE]


def _line(text: str) -> str:
    return " ".join(text.split())
