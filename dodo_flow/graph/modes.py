"""How a change's tasks are built, and the shape of their graph. The mode is no input."""

from typing import get_args

from msgspec import Struct

from dodo_flow.base import dag
from dodo_flow.base.settings.workflow_language import ExecutionMode
from dodo_flow.graph.change import Change
from dodo_flow.graph.targets import BATCH, Targets
from dodo_flow.store.notes import Attempts

MODES: tuple[ExecutionMode, ...] = get_args(ExecutionMode)


class ModeChoice(Struct):
    mode: ExecutionMode
    why: str


def execution_mode(change: Change, asked: ExecutionMode | None = None) -> ModeChoice:
    if asked:
        return ModeChoice(asked, "the command line says so")
    for name, spec in change.workflow.targets.items():
        answer = change.receipts[name].answer if spec.decides == "mode" and name in change.receipts else ""
        if chosen := next((mode for mode in MODES if mode == answer), None):
            return ModeChoice(chosen, f"it was chosen at {name}")
    return recommended_mode(change)


def recommended_mode(change: Change) -> ModeChoice:
    group, configured = change.workflow.task_spec, change.project.settings.execution.mode
    if group and group.mode:
        return ModeChoice(group.mode, f"the workflow {change.workflow.name} says so")
    if configured != "auto":
        return ModeChoice(configured, "execution.mode says so")
    if change.notes(BATCH).has(Attempts):
        return ModeChoice("batch-inline", "it was begun as one batch")
    return ModeChoice("lanes", "it is the default")


def waves(targets: Targets) -> list[list[str]]:
    """Tasks by how many others must land before them. A display, and no barrier."""
    grouped: dict[int, list[str]] = {}
    for name, depth in dag.depths(_task_graph(targets)).items():
        grouped.setdefault(depth, []).append(name)
    return [grouped[depth] for depth in sorted(grouped)]


def critical_path(targets: Targets) -> list[str]:
    return dag.longest_path(_task_graph(targets))


def _task_graph(targets: Targets) -> dag.Graph:
    return {each.id: each.after for each in targets.values() if each.task and each.task.kind in ("code", "check")}
