"""What a target needs next. A build carries the step out, and `build -n` prices it."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal

from msgspec import Struct

from dodo_flow.base.settings.workflow_language import ExecutionMode
from dodo_flow.graph.modes import execution_mode
from dodo_flow.graph.registry import Table
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target

StepKind = Literal[
    "wait",  # For a person.
    "answer",  # With the recommendation, for a person who has given `--afk`.
    "renew approval",  # The content is back as it was once approved.
    "check",
    "send back",  # A verdict's gaps go to a document.
    "fix",
    "act",
    "generate",  # A built-in function writes the document.
    "write",  # A document or a verdict.
    "build",  # A task.
]


Generator = Callable[[Assessment, Target], Mapping[str, bytes]]
"""Gives a target's outputs, by their paths in the project."""
generators = Table[Generator]("GENERATORS")


class NextStep(Struct, frozen=True):
    kind: StepKind
    role: str = ""
    """The role that is called or, for a check or a gate, would be called if anything failed."""
    reviewer: str = ""
    is_batched: bool = False


def next_step(
    assessment: Assessment, target: Target, *, forced: bool, afk: int, mode: ExecutionMode | None
) -> NextStep:
    """For a target that is not fresh, or is `forced`, once all that comes before it is built."""
    state, on_fail = assessment[target.id], target.on_fail
    if state.question and state.question.recommendation and state.question.afk <= afk:
        return NextStep("answer")
    if target.kind == "gate":
        return NextStep(
            "renew approval" if assessment.receipt(target) and assessment.earlier_results(target) else "wait"
        )
    if state.status == "waiting" and not forced:
        return NextStep("wait")
    if target.kind == "action":
        return NextStep("act")
    if target.runs_only_checks:
        return NextStep("check", mender_of(assessment, target))
    if state.failed and on_fail and on_fail.revise:
        return NextStep("send back", mender_of(assessment, target))
    if state.failed and not forced:
        return NextStep("fix", mender_of(assessment, target))
    if not target.task:
        return NextStep("generate" if target.spec.by else "write", target.role)
    chosen = execution_mode(assessment.change, mode).mode
    reviewer = (target.spec.reviewer or "") if chosen == "sdd" else ""
    return NextStep("build", target.role, reviewer, chosen == "batch-inline" and _is_open(assessment, target))


def mender_of(assessment: Assessment, target: Target) -> str:
    """The role that is called when the target fails, if any is."""
    on_fail = target.on_fail
    return "" if on_fail is None else assessment.targets[on_fail.revise].role if on_fail.revise else on_fail.role


def open_tasks(assessment: Assessment, selected: Collection[str]) -> list[Target]:
    """The selected code tasks that have never landed, and that wait for nothing but each other."""
    members: dict[str, Target] = {}
    held: set[str] = set()
    for target in assessment.targets.values():
        is_ready = all(name in members or assessment[name].settled for name in target.predecessors)
        # A task that has landed passes on the wait for one before it, which may write the same files.
        if not held.isdisjoint(target.predecessors):
            held.add(target.id)
        elif _is_open(assessment, target) and target.id in selected and is_ready:
            members[target.id] = target
        elif target.task and not assessment[target.id].settled:
            held.add(target.id)
    return list(members.values())


def _is_open(assessment: Assessment, target: Target) -> bool:
    task = target.task
    return task is not None and task.kind == "code" and not task.ticked and not assessment.receipt(target)
