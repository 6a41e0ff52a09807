"""Where each change stands. These structs are the document that `flow status --json` prints."""

from typing import TYPE_CHECKING

from msgspec import Struct

from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import errors_in
from dodo_flow.graph.status.target_state import Status

if TYPE_CHECKING:
    from dodo_flow.graph.status.freshness import Assessment


class TargetStatus(Struct):
    id: str
    status: Status
    edited: bool
    reasons: list[str]
    skipped: bool
    applies: bool
    """False where its `when` does not hold."""


class Ticks(Struct):
    done: int = 0
    total: int = 0


class ChangeStatus(Struct):
    id: str
    workflow: str
    state: str
    managed: bool
    complete: bool
    tasks: Ticks
    targets: list[TargetStatus]
    next: str = ""
    notes: list[str] = []
    conflicts: list[str] = []
    error: str | None = None


def summary_of(assessment: "Assessment") -> ChangeStatus:
    """A change's status without its targets and notes, which spares assessing those after the first unsettled one."""
    change = assessment.change
    return ChangeStatus(
        id=change.id,
        workflow=change.workflow.name,
        state=assessment.state,
        managed=change.managed,
        complete=assessment.complete,
        tasks=Ticks(*change.ticks()),
        targets=[],
        next=next_step(assessment),
    )


def status_of(assessment: "Assessment") -> ChangeStatus:
    status = summary_of(assessment)
    for name, target in assessment.targets.items():
        state, applies = assessment[name], not assessment.is_ruled_out(target)
        status.targets.append(TargetStatus(name, state.status, state.edited, state.reasons, state.skipped, applies))
    status.notes = notes_on(assessment)
    return status


def next_step(assessment: "Assessment") -> str:
    if assessment.change.abandoned:
        return f"To file it away, with no spec changed: flow archive {assessment.change.id}"
    if assessment.change.is_whole_project:
        return "Each is built by name: flow build TARGET"
    if (target := assessment.first_unsettled) is None:
        actions = (each.id for each in assessment.targets.values() if each.kind == "action")
        action = next((name for name in actions if assessment[name].status != "fresh"), None)
        step = assessment.change.command("build", action) if action else f"flow archive {assessment.change.id}"
        return f"When you are ready: {step}"
    state = assessment[target.id]
    if state.status == "invalid" and errors_in(state.findings) and not state.next:
        return f"Mend it, or have it repaired: {assessment.change.command('build')}"
    return str(state.next or Advice(assessment.change.command("build")))


def notes_on(assessment: "Assessment") -> list[str]:
    notes = [
        f"task {key.partition(':')[2].partition('@')[0]} was removed after it landed; its code is left"
        + (f" in {', '.join(files)}" if (files := assessment.receipts[key].files) else "")
        for key in assessment.removed_tasks
    ]
    notes += [
        f"{name} is unticked, but proven; to do it again, run: {assessment.change.command('build -B', name)}"
        for name in assessment.unticked_though_proven
    ]
    if judged := assessment.outdated_by_code:
        notes.append(f"code was edited since the {judged}")
    return notes
