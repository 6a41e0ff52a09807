"""The steps of a workflow as pages: one for each command or agent of Claude Code, and one for the whole."""

import re
from graphlib import TopologicalSorter

from msgspec import UNSET

from dodo_flow.base import yaml_file
from dodo_flow.documents.plans.plan import bullets, fenced, paragraphs
from dodo_flow.documents.plans.workflow_json import Acceptance, Kind, Node, WorkflowFile

_MAX_TITLE = 100


def claude_page(workflow: WorkflowFile, node: Node, kind: Kind, after: list[str]) -> str:
    description = f"{_title(node)} (a step of {_line(workflow.name)})"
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
    return paragraphs(f"# {_line(workflow.name)}", workflow.description or "", _graph(workflow), *steps)


def _prompt(workflow: WorkflowFile, node: Node, after: list[str]) -> str:
    is_local = workflow.model_of(node) == "local"
    return paragraphs(
        f"**{_line(node.title)}**" if node.title and not node.goal.startswith(node.title) else "",
        node.goal,
        bullets(node.inputs or [], "Read first"),
        bullets(node.constraints or [], "Constraints"),
        node.comments or "",
        f"This step comes after: {', '.join(after)}." if after else "",
        "Change no file. Run the checks, and report what they show." if is_local else "",
        "It is done only when you have run each of these checks, and it has passed." if node.acceptance else "",
        *(_check(workflow, check) for check in node.acceptance),
    )


def _check(workflow: WorkflowFile, check: Acceptance) -> str:
    expect, folder = check.expect, workflow.cwd_of(check)
    demands = [
        f"exit with {expect.exit_code}" if expect.exit_code is not UNSET else "",
        f"print something that matches /{expect.stdout_matches}/" if expect.stdout_matches else "",
        f"print nothing that matches /{expect.stdout_not_matches}/" if expect.stdout_not_matches else "",
        f"print something on stderr that matches /{expect.stderr_matches}/" if expect.stderr_matches else "",
    ]
    place = "" if folder == "." else f", run in {folder},"
    said = f"{check.description.rstrip('.')}. " if check.description else ""
    return f"{said}This{place} must {' and '.join(filter(None, demands)) or 'finish'}:\n\n{fenced(check.command, 'sh')}"


def _graph(workflow: WorkflowFile) -> str:
    """Ids such as `end` are Mermaid's own words, so nodes are numbered."""
    names = {node.id: f"n{number}" for number, node in enumerate(workflow.nodes)}
    lines = ["flowchart TD", *(f"  {names[node.id]}[{_quoted(node.title or node.id)}]" for node in workflow.nodes)]
    for edge in workflow.edges or []:
        label = f"|{_quoted(edge.label)}|" if edge.label else ""
        lines.append(f"  {names[edge.source]} -->{label} {names[edge.to]}")
    return fenced("\n".join(lines), "mermaid")


def _quoted(text: str) -> str:
    return '"' + re.sub(r"[^\w .,:()/-]", lambda found: f"#{ord(found[0])};", _line(text)[:_MAX_TITLE]) + '"'


def _literal(body: str) -> str:
    """In a command's page, Claude Code runs what follows "!`" or opens with "```!", and fills in `$1` and the like."""
    body = re.sub(r"(?<!\S)!(?=`)|(?<=```)(?=!)", lambda found: f"{found[0]} ", body)
    return re.sub(r"\$(?=\d|ARGUMENTS)", r"\\$", body)


def _title(node: Node) -> str:
    return _line(node.title or node.goal.strip().partition("\n")[0])[:_MAX_TITLE]


def _line(text: str) -> str:
    return " ".join(text.split())
