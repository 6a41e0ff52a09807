"""What a change that its build has parked waits for, and whether that still holds it."""

from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.queue.base_branch import Base, needed_by
from dodo_flow.queue.outcomes import RunOutcome, record_ref, recorded, tip_of, uncommitted_in
from dodo_flow.queue.state import PARKED, Blocker, ChangeState
from dodo_flow.workspace.git import Repository


def blocker_of(assessment: Assessment, person: str, *, elsewhere_on: str = "") -> Blocker | None:
    """The way on from the target that a build in a run's worktree stopped at, if it stopped at one.

    `elsewhere_on` is the change's branch, where whoever reads this is on another machine.
    """
    if (name := held_at(assessment)) is None:
        return None
    advice, again = assessment[name].next, assessment.change.command("build")
    if advice and not any(_is_run(each) for each in advice.commands[:1]):
        if elsewhere_on:
            there = f"Go to a checkout of {elsewhere_on}. {str(advice).rstrip('.')}."
            advice = Advice(there, " Push the result, committed, and then run: ", again)
        elif advice.is_one_command:
            advice = Advice("Run: ", advice, " && ", again)
        elif not _is_run(advice.parts[-1]):
            advice = Advice(str(advice).rstrip("."), ". Then run: ", again)
    # A job's attempts stay on its machine, so here its target would not look held.
    return Blocker(person, str(advice or Advice(again)), "" if elsewhere_on else "target", name)


def held_at(assessment: Assessment) -> str | None:
    """The target that has failed or, failing that, the first that waits for a person."""
    states = {each.id: assessment[each.id] for each in assessment.front}
    failed = (name for name, state in states.items() if state.failure)
    waiting = (name for name, state in states.items() if state.status == "waiting")
    return next(failed, None) or next(waiting, None)


def parked_unseen(assessment: Assessment) -> RunOutcome | None:
    """How a run parked the change in this worktree, if no target shows it: at the merge, say, or on another machine."""
    repository = assessment.change.project.require_repository()
    outcome = None if held_at(assessment) else recorded(repository, assessment.change.id, repository.head())
    if outcome is None or outcome.phase not in PARKED - {"stopped"} or (outcome.blocker and outcome.blocker.on):
        return None
    return None if repository.uncommitted() else outcome


def is_old_news(row: ChangeState, assessment: Assessment, base: Base, repository: Repository) -> bool:
    """Whether what parked the change has been dealt with since."""
    match row.blocker.on if row.blocker else "":
        case "target":
            return row.blocker is not None and held_at(assessment) != row.blocker.target
        case "plan":
            return not uncommitted_in(repository, needed_by(row.id, repository))
        case "checkout":
            return not base.obstacle(row.id)
    parked_at = tip_of(repository, f"{record_ref(repository, row.id)}^") if row.worktree else ""
    outcome = recorded(repository, row.id, parked_at)
    return bool(
        outcome and outcome.reason == row.reason and tip_of(repository, f"refs/heads/{row.branch}") != parked_at
    )


def _is_run(part: str | FlowCommand) -> bool:
    return isinstance(part, FlowCommand) and part.verb.split()[0] == "run"
