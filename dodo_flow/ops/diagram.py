"""A change's graph as text, Mermaid or DOT. Names come from users' files, so each format escapes them."""

import re

from dodo_flow.graph import modes
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.targets import Target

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
            f"  {name:<{width}}  {assessment[name].status:<7}  {'<- ' if before else ''}{', '.join(before)}".rstrip()
        )
    if assessment.change.tasks:
        choice = modes.execution_mode(assessment.change)
        lines += ["", f"Mode: {choice.mode} ({choice.why})"]
        lines += [f"Wave {number}: {', '.join(wave)}" for number, wave in enumerate(modes.waves(assessment.targets), 1)]
        lines += [f"Critical path: {' -> '.join(path)}"] if (path := modes.critical_path(assessment.targets)) else []
    return "\n".join(lines)


def as_mermaid(assessment: Assessment) -> str:
    nodes = {name: f"n{number}" for number, name in enumerate(assessment.targets)}
    lines = ["flowchart TD"]
    for target in map(assessment.targets.__getitem__, direct_edges(assessment)):
        label = re.sub(r"[^\w .,:()/-]", lambda found: f"#{ord(found[0])};", _label(assessment, target))
        lines.append(f'  {nodes[target.id]}["{label}"]:::{assessment[target.id].status}')
    lines += [
        f"  {nodes[each]} --> {nodes[name]}" for name, before in direct_edges(assessment).items() for each in before
    ]
    return "\n".join(
        [*lines, *(f"  classDef {status} fill:{colour},color:#000" for status, colour in _COLOURS.items())]
    )


def as_dot(assessment: Assessment) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'

    lines = [f"digraph {quoted(assessment.change.id)} {{", "  node [shape=box, style=filled];"]
    for target in map(assessment.targets.__getitem__, direct_edges(assessment)):
        colour = _COLOURS[assessment[target.id].status]
        lines.append(f'  {quoted(target.id)} [label={quoted(_label(assessment, target))}, fillcolor="{colour}"];')
    lines += [
        f"  {quoted(each)} -> {quoted(name)};" for name, before in direct_edges(assessment).items() for each in before
    ]
    return "\n".join([*lines, "}"])


def _label(assessment: Assessment, target: Target) -> str:
    title = f" {target.task.title[:40]}" if target.task else ""
    return f"{target.id}{title} ({assessment[target.id].status})"
