"""Having an assistant's work judged. `Submitted` is what `flow submit --json` prints."""

import threading
from typing import Literal

from msgspec import Struct

from dodo_flow.base.errors import Exit, UsageError
from dodo_flow.engine.handoff.assistant import Assistant, Submission
from dodo_flow.engine.handoff.slots import Handoff, Slots
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import BATCH, TASK_PREFIX
from dodo_flow.ops.next_work import Next, build_with, handing_off, what_is_next


class Submitted(Struct, kw_only=True):
    version: int = 1
    target: str
    result: Literal["accepted", "rejected", "kept"]
    """Work is `kept` while it waits for a review or a person, or when its inputs changed before it was judged."""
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
    cancel: threading.Event | None = None,
) -> Submitted:
    """Judge and land what is in the workspace, as any agent's work would be, then say what is next."""
    with handing_off(project):
        handoff = _handed_out(project, change, target)
        submission, name = Submission(handoff, reply), handoff.work.target
        assistant = Assistant(project, handoff.asked, submission)
        # Its own target goes first, or other work that is ready might be handed out before this is judged.
        outcome = build_with(assistant, project, handoff.change, handoff.asked if name == BATCH else [name], cancel)
        if not submission.attempt and isinstance(slip := outcome.stopped.get(handoff.answers_for), UsageError):
            raise slip
        if not assistant.work and outcome.exit == Exit.OK and name != BATCH:
            so_far = outcome.events
            outcome = build_with(assistant, project, handoff.change, handoff.asked, cancel)
            outcome.events[:0] = so_far
        findings = submission.attempt.problems if submission.attempt else []
        judged = outcome.assessment.targets.get(name)
        is_landed = submission.passed and not (judged and outcome.assessment.candidate(judged))
        return Submitted(
            target=name,
            result="rejected" if findings else "accepted" if is_landed else "kept",
            findings=findings,
            next=what_is_next(assistant, outcome),
        )


def _handed_out(project: Project, change: str | None, target: str | None) -> Handoff:
    wanted = change and Change.of(project, change).id
    out = [each for each in Slots(project.root).taken() if not wanted or each.change == wanted]
    named = [each for each in out if not target or each.work.target in (target, TASK_PREFIX + target)]
    if len(named) == 1:
        return named[0]
    if not out:
        raise UsageError("No work has been handed out", "Run: flow next")
    choices = "".join(f"\n  flow submit {each.work.target} -c {each.change}" for each in named or out)
    problem = "Several pieces of work are out" if named else f"'{target}' has not been handed out"
    raise UsageError(problem, f"Run one of:{choices}")
