"""A change's graph as text, Mermaid or DOT. Names come from users' files, so each format escapes them."""

import re

from dodo_flow.documents.markdown.escaping import mermaid_label
from dodo_flow.graph import modes
from dodo_flow.graph.status.freshness import Assessment

_COLOURS = {
    "fresh": "#d3f2d8",
    "missing": "#eeeeee",
    "stale": "#ffe9b3",
    "invalid": "#ffd0cc",
    "pending": "#ffffff",
    "waiting": "#d6e4ff",
}


def direct_edges(assessment: Assessment) -> dict[str, list[str]]:
    """Each target's predecessors, less those that it already follows by way of another.

    A target whose `when` does not hold is left out.
    """
    ancestors: dict[str, set[str]] = {}
    through: dict[str, list[str]] = {}
    edges: dict[str, list[str]] = {}
    for target in assessment.targets.values():
        before = [each for name in target.predecessors for each in ([name] if name in edges else through[name])]
        if assessment.is_ruled_out(target):
            through[target.id] = before
            continue
        indirect = {each for name in before for each in ancestors[name]}
        ancestors[target.id] = indirect | set(before)
        edges[target.id] = [name for name in dict.fromkeys(before) if name not in indirect]
    return edges


def as_text(assessment: Assessment) -> str:
    width = max(map(len, assessment.targets), default=0)
    lines, phase = [], None
    for name, before in direct_edges(assessment).items():
        if assessment.targets[name].phase != phase:
            lines.append(phase := assessment.targets[name].phase)
        lines.append(
            f"  {name:<{width}}  {assessment[name].word:<7}  {'<- ' if before else ''}{', '.join(before)}".rstrip()
        )
    if assessment.change.tasks:
        choice = modes.execution_mode(assessment.change)
        lines += ["", f"Mode: {choice.mode} ({choice.why})"]
        lines += [f"Wave {number}: {', '.join(wave)}" for number, wave in enumerate(modes.waves(assessment.targets), 1)]
        lines += [f"Critical path: {' -> '.join(path)}"] if (path := modes.critical_path(assessment.targets)) else []
    return "\n".join(lines)


def as_mermaid(assessment: Assessment) -> str:
    nodes = {name: f"n{number}" for number, name in enumerate(assessment.targets)}
    edges = direct_edges(assessment)
    lines = ["flowchart TD"]
    for name in edges:
        lines.append(f"  {nodes[name]}[{mermaid_label(_label(assessment, name))}]:::{assessment[name].status}")
    lines += [f"  {nodes[each]} --> {nodes[name]}" for name, before in edges.items() for each in before]
    lines += [f"  classDef {status} fill:{colour},color:#000" for status, colour in _COLOURS.items()]
    return "\n".join(lines)


def as_dot(assessment: Assessment) -> str:
    edges = direct_edges(assessment)
    lines = [f"digraph {_quoted(assessment.change.id)} {{", "  node [shape=box, style=filled];"]
    for name in edges:
        label = _quoted(_label(assessment, name).replace("&", "&amp;"))  # Graphviz reads HTML's entities in a label.
        lines.append(f'  {_quoted(name)} [label={label}, fillcolor="{_COLOURS[assessment[name].status]}"];')
    lines += [f"  {_quoted(each)} -> {_quoted(name)};" for name, before in edges.items() for each in before]
    return "\n".join([*lines, "}"])


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _label(assessment: Assessment, name: str) -> str:
    title = f" {task.title[:40]}" if (task := assessment.targets[name].task) else ""
    return f"{name}{title} ({assessment[name].word})"
