"""Where each change stands: the one account that every view shows. `flow status --json` prints these structs."""

from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import errors_in
from dodo_flow.graph.status.target_state import Status, TargetFailure

if TYPE_CHECKING:
    from dodo_flow.graph.status.freshness import Assessment

ChangeStanding = Literal[
    "open",  # A build would take it further.
    "building",
    "waiting",  # For a person.
    "failed",
    "unchecked",  # Complete, but for checks that have not run on this code.
    "complete",
    "claimed",  # Every task is ticked, and flow built none.
    "abandoned",
    "archived",
    "unreadable",
]

_STANDINGS_IN_WORDS: dict[ChangeStanding, str] = {
    "building": "being built",
    "failed": "failed",
    "unchecked": "complete but for its checks, which have not run on this code",
    "complete": "complete",
}
_STATES_IN_WORDS = {"bridging": "where the plan becomes a contract to approve"}


class TargetStatus(Struct):
    id: str
    status: Status
    edited: bool
    reasons: list[str]
    skipped: bool
    applies: bool
    """False where its `when` does not hold."""
    failure: TargetFailure | None = None
    working: bool = False

    @property
    def word(self) -> str:
        """What text shows in the status's place."""
        return "working" if self.working else "failed" if self.failure else self.status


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
    standing: ChangeStanding = "unreadable"
    summary: str = ""
    """The state and the standing, in words."""
    target: str = ""
    """The target that has failed, or else the first that is not settled."""
    worktree: str = ""
    """Where its files were read, if that is a worktree of `flow run`."""
    archived_as: str = ""
    branch: str = ""
    """Where it was read, if that is a branch that no run is working on, such as that of a pull request."""


def summary_of(assessment: "Assessment") -> ChangeStatus:
    """A change's status without its targets and their notes, which spares assessing those that are not next."""
    from dodo_flow.graph.commands import is_in_run_worktree
    from dodo_flow.graph.status.on_record import ChangeOnRecord

    change, standing, focus = assessment.change, standing_of(assessment), assessment.focus
    state = "archived" if standing == "archived" else assessment.state
    status = ChangeStatus(
        id=change.id,
        workflow=change.workflow.name,
        state=state,
        managed=change.managed,
        complete=assessment.complete,
        tasks=Ticks(*change.ticks()),
        targets=[],
        next="A build is under way." if standing == "building" else next_step(assessment),
        standing=standing,
        summary=in_words(state, standing),
        target=focus.id if focus else "",
        worktree=str(change.project.root) if is_in_run_worktree(change.project) else "",
        archived_as=change.archived_as if isinstance(change, ChangeOnRecord) else "",
    )
    if isinstance(change, ChangeOnRecord) and change.branch:
        reached = "built" if standing == "archived" else state
        status.branch, status.summary = change.branch, f"{reached} on {change.branch}, and not merged here"
    elif status.worktree and standing in ("open", "unchecked", "complete"):
        _add_parking(status, assessment)
    return status


def _add_parking(status: ChangeStatus, assessment: "Assessment") -> None:
    from dodo_flow.queue.parking import parked_unseen

    if outcome := parked_unseen(assessment):
        status.standing = "waiting" if outcome.phase in ("waiting", "merge_wait") else "failed"
        status.summary = in_words(status.state, status.standing)
        status.notes = [f"`flow run` parked it as {outcome.phase}: {outcome.reason.rstrip('.')}"]
        status.next = outcome.blocker.clears if outcome.blocker else f"Mend that. {status.next}"


def status_of(assessment: "Assessment") -> ChangeStatus:
    status = summary_of(assessment)
    in_hand = (_in_hand(assessment) if status.standing == "building" else None) or []
    for name, target in assessment.targets.items():
        state, applies = assessment[name], not assessment.is_ruled_out(target)
        facts = (state.status, state.edited, state.reasons, state.skipped, applies, state.failure)
        status.targets.append(TargetStatus(name, *facts, working=name in in_hand))
    status.notes += notes_on(assessment)
    return status


def standing_of(assessment: "Assessment") -> ChangeStanding:
    from dodo_flow.graph.status.on_record import ChangeOnRecord

    change = assessment.change
    if change.abandoned:
        return "abandoned"
    if isinstance(change, ChangeOnRecord):
        return "archived" if change.archived_as else "waiting"
    if change.is_claimed_done:
        return "claimed"
    if _in_hand(assessment) is not None:
        return "building"
    if (focus := assessment.focus) is None:
        return "unchecked" if any(assessment[each.id].unrun for each in assessment.front) else "complete"
    state = assessment[focus.id]
    return "failed" if state.failure else "waiting" if state.status in ("waiting", "invalid") else "open"


def in_words(state: str, standing: ChangeStanding = "open") -> str:
    more = _STANDINGS_IN_WORDS.get(standing) or _STATES_IN_WORDS.get(state)
    return ", ".join(filter(None, [state, more]))


def next_step(assessment: "Assessment") -> str:
    from dodo_flow.graph.commands import is_in_run_worktree
    from dodo_flow.graph.status.on_record import ChangeOnRecord

    change = assessment.change
    if isinstance(change, ChangeOnRecord):
        return change.way_on or f"It was archived as {change.archived_as}."
    if change.abandoned and is_in_run_worktree(change.project):
        return f"To give it up in your checkout too: flow abandon -c {change.id} REASON"
    if change.abandoned:
        return f"To file it away, with no spec changed: flow archive {change.id}"
    target = assessment.focus
    if target and (assessment[target.id].failure or not change.is_whole_project):
        state = assessment[target.id]
        if state.status == "invalid" and errors_in(state.findings) and not state.next:
            return f"Mend it, or have it repaired: {change.command('build')}"
        return str(state.next or Advice(change.command("build", target.id if change.is_whole_project else "")))
    if change.is_whole_project:
        return f"Each is built by name, as in: {change.command('build', target.id)}" if target else "All are fresh."
    actions = (each.id for each in assessment.targets.values() if each.kind == "action")
    action = next((name for name in actions if assessment[name].status != "fresh"), None)
    last, build = change.command("build", action) if action else change.command("archive"), change.command("build")
    is_unchecked = last != build and any(assessment[each.id].unrun for each in assessment.front)
    return f"To run its checks: {build}. " * is_unchecked + f"When you are ready: {last}"


def notes_on(assessment: "Assessment") -> list[str]:
    if assessment.is_on_record:
        return []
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


def _in_hand(assessment: "Assessment") -> list[str] | None:
    """The targets that a build is working on, or None if no build is under way."""
    from dodo_flow.graph.status.activity import under_way

    change = assessment.change
    build = under_way(change.project, change.id) if change.managed else None
    return build.targets if build else None
