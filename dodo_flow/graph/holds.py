"""What earlier builds learned about work that is still to do: questions, candidates, and attempts that failed."""

from typing import TYPE_CHECKING

from dodo_flow.graph.standing import Question, Standing
from dodo_flow.graph.targets import Target
from dodo_flow.store.notes import Attempts, Delayed

if TYPE_CHECKING:
    from dodo_flow.graph.freshness import Assessment

CONTINUE, RETHINK, ABANDON = "continue", "rethink", "abandon"
FAILED_FIXES = "DP-5: the fixes have failed. Go on fixing, rethink the plan, or abandon the change?"

_DEBUGGING_TIER = 2


def add_holds(assessment: "Assessment", target: Target, standing: Standing) -> None:
    notes, command = assessment.change.notes(target.id), assessment.command
    take_theirs, try_again = command("accept --candidate", target.id), command("build -B", target.id)

    is_mended = standing.failed or (target.task is not None and target.task.kind == "check")

    def is_current(entry: str) -> bool:
        return entry == (assessment.fix_key(target) if is_mended else assessment.key(target))

    def wait(reason: str, next_step: str) -> None:
        standing.status, standing.next = "waiting", next_step
        standing.reasons.append(reason)

    if question := _open_question(assessment, target, standing):
        standing.question = question
        wait(f"the agent asks: {question.text}", f"Run: {command('answer', target.id)}")
    elif candidate := assessment.candidate(target):
        standing.proposal = "version"
        choices = f"Keep yours: {command('accept', target.id)}. Take the agent's: {take_theirs}"
        wait(candidate.reason, f"Compare with: {command('why', target.id)}. {choices}")
    elif (blocked := assessment.blocked(target)) and is_current(blocked.entry):
        yourself = f"Mend it yourself and run: {command('build')}. Or" if is_mended else "Change the plan, or"
        wait(f"the agent is blocked: {blocked.reason}", f"{yourself} have it try again: {try_again}")
        if blocked.paths and is_mended:
            standing.proposal = "paths for a fix"
            wait(f"it asks to write: {', '.join(blocked.paths)}", f"To let it, run: {take_theirs}. {standing.next}")
        elif blocked.paths:
            standing.proposal = "paths for a task"
            wait(
                f"it proposes adding to `writes`: {', '.join(blocked.paths)}",
                f"To amend the contract so, run: {take_theirs}",
            )
    elif (held := assessment.withheld(target)) and is_current(held.entry) and not held.accepted_by:
        standing.proposal = "patch"
        choices = f"To let it land, run: {take_theirs}. To have the work done afresh: {try_again}"
        wait(f"its patch waits for you, as {held.reason}", f"Read it with: {command('why', target.id)}. {choices}")
    elif notes.has(Delayed) and (delayed := notes.get(Delayed, assessment.key(target))):
        wait(delayed.reason, f"Then run: {command('build')}")
    elif notes.has(Attempts):
        tried = notes.get(Attempts, assessment.fix_key(target) if is_mended else assessment.work_key(target))
        if tried and tried.used_up:
            standing.reasons.append(f"its attempts are used up: {tried.made[-1].problems[0].splitlines()[0]}")
            standing.next = f"Change its inputs, or try again: {try_again}"
            if is_mended and len(tried.made) >= assessment.change.project.settings.limits.attempts:
                ask_after_failed_fixes(assessment, target, standing)


def ask_after_failed_fixes(assessment: "Assessment", target: Target, standing: Standing) -> None:
    """Going on is never recommended, since that would widen a limit, and nor is rethinking a second time."""
    can_rethink = bool(target.on_fail and target.on_fail.rethink in assessment.targets)
    has_rethought = any(
        each.question == FAILED_FIXES and each.answer.startswith(RETHINK) for each in assessment.change.decisions
    )
    options = [CONTINUE, *([RETHINK] if can_rethink else []), ABANDON]
    recommendation = RETHINK if can_rethink and not has_rethought else ""
    standing.status, standing.failed = "waiting", True
    standing.question = Question("failed fixes", FAILED_FIXES, options, recommendation, _DEBUGGING_TIER)
    standing.reasons.insert(0, FAILED_FIXES)
    standing.next = f"Run: {assessment.command('answer', target.id)} {'|'.join(options)}"
    if target.kind == "verdict":
        build, accept = assessment.command("build"), assessment.command("accept", target.id)
        standing.next += f". If you mend it yourself: {build}. To overrule it: {accept}"


def _open_question(assessment: "Assessment", target: Target, standing: Standing) -> Question | None:
    """An answer is an input, so a question that has one no longer matches the inputs."""
    for each in reversed(assessment.change.decisions):
        if each.kind == "asked" and each.target == target.id and each.inputs == assessment.key(target):
            tier = _DEBUGGING_TIER if standing.failed else int(target.spec.afk)
            return Question("agent", each.question, each.options, each.recommendation, tier)
    return None
