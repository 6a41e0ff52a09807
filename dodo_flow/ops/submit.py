"""Having an assistant's work judged. `Submitted` is what `flow submit --json` prints."""

import threading
from typing import Literal

from msgspec import Struct

from dodo_flow.base.errors import Exit, UsageError
from dodo_flow.engine.handoff.assistant import Assistant, Submission
from dodo_flow.engine.handoff.slots import Handoff, Slots
from dodo_flow.engine.jobs.recipe import answer_in
from dodo_flow.engine.jobs.reviews import Review
from dodo_flow.engine.quick_fix.request import stored_fix
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import BATCH, TASK_PREFIX
from dodo_flow.ops.next_work import Next, build_with, handing_off, next_for_fix, what_is_next
from dodo_flow.store.lock import Verdict

_VERDICTS = {"pass": "the work passes", "fail": "the work fails", "undecided": "a person must decide"}


class Submitted(Struct, kw_only=True):
    version: int = 1
    target: str
    result: Literal["accepted", "rejected", "kept"]
    """Work is `kept` while it waits for a review or a person, or when its inputs changed before it was judged."""
    summary: str
    """What became of it, in a sentence. A verdict that fails the work is itself `accepted`."""
    findings: list[str]
    next: Next

    @property
    def exit(self) -> Exit:
        return Exit.FAILED if self.result == "rejected" and self.next.exit == Exit.OK else self.next.exit


def submit(
    project: Project,
    change: str | None = None,
    target: str | None = None,
    reply: str = "",
    *,
    is_continued: bool = False,
    cancel: threading.Event | None = None,
) -> Submitted:
    """Judge and land what is in the workspace, as any agent's work would be, then say what is next."""
    with handing_off(project):
        handoff = _handed_out(project, change, target)
        submission, name = Submission(handoff, reply, is_continued), handoff.work.target
        assistant = Assistant(project, handoff.asked, submission)
        if request := stored_fix(project, handoff.change):
            following = next_for_fix(assistant, project, request, cancel)
            if not submission.attempt and following.exit == Exit.USAGE:
                raise UsageError(following.stops[0].reason, following.stops[0].fix)
            return _submitted(submission, following, is_landed=submission.passed)
        # Its own target goes first, or other work that is ready might be handed out before this is judged.
        outcome = build_with(assistant, project, handoff.change, handoff.asked if name == BATCH else [name], cancel)
        if not submission.attempt and isinstance(slip := outcome.stopped.get(handoff.answers_for), UsageError):
            raise slip
        if not assistant.work and outcome.exit == Exit.OK and name != BATCH:
            so_far = outcome.events
            outcome = build_with(assistant, project, handoff.change, handoff.asked, cancel)
            outcome.events[:0] = so_far
        judged = outcome.assessment.targets.get(name)
        is_landed = submission.passed and not (judged and outcome.assessment.candidate(judged))
        receipt = outcome.assessment.receipt(judged) if judged and handoff.work.agent == "flow-verifier" else None
        following = what_is_next(assistant, outcome)
        return _submitted(submission, following, is_landed=is_landed, verdict=receipt.verdict if receipt else None)


def _submitted(
    submission: Submission, following: Next, *, is_landed: bool, verdict: Verdict | None = None
) -> Submitted:
    """`verdict` is that of a report which was submitted. A reviewer's is in the reply."""
    work, attempt = submission.handoff.work, submission.attempt
    findings = attempt.problems if attempt else []
    result: Literal["accepted", "rejected", "kept"] = "rejected" if findings else "accepted" if is_landed else "kept"
    if work.needs_verdict and attempt and (review := answer_in(attempt, Review)):
        verdict = "pass" if review.passes else "fail"
    if result == "kept":
        summary = _why_kept(submission, following)
    elif result == "accepted" and verdict:
        summary = f"The verdict on {work.target} is recorded: {_VERDICTS[verdict]}."
    else:
        summary = f"{work.target} was {result}."
    return Submitted(target=work.target, result=result, summary=summary, findings=findings, next=following)


def _why_kept(submission: Submission, following: Next) -> str:
    name, work = submission.handoff.work.target, following.work
    is_out_again = work is not None and work.target == name
    if not submission.attempt:
        return f"{name} was not judged{', as its inputs have changed' * is_out_again}. The work is kept."
    if work and is_out_again and work.needs_verdict:
        return f"{name} passed its proof. A review is next, and it lands once that passes."
    return f"{name} is kept, but has not landed{': it waits for a person' * (following.status == 'person')}."


def _handed_out(project: Project, change: str | None, target: str | None) -> Handoff:
    wanted = change and (stored_fix(project, change) or Change.of(project, change)).id
    out = [each for each in Slots(project.root).taken() if not wanted or each.change == wanted]
    named = [each for each in out if not target or each.work.target in (target, TASK_PREFIX + target)]
    if len(named) == 1:
        return named[0]
    if not out:
        raise UsageError("No work has been handed out", "Run: flow next")
    choices = "".join(f"\n  flow submit {each.work.target} -c {each.change}" for each in named or out)
    problem = "Several pieces of work are out" if named else f"'{target}' has not been handed out"
    raise UsageError(problem, f"Run one of:{choices}")
