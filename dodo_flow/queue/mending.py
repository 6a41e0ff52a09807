"""Mending what the acceptance found, as a build mends what any verdict found.

The fix has a receipt like any other. So its rounds are counted in the lock, and the workflow's own verdicts go stale.
"""

from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.errors import WaitingError
from dodo_flow.base.workflow_language import TargetSpec
from dodo_flow.documents.openspec_files import Metadata
from dodo_flow.engine import recipe
from dodo_flow.engine.code import BlockedAnswer
from dodo_flow.engine.landing import writing
from dodo_flow.engine.mending import MendJob
from dodo_flow.engine.recipe import UsedUpError
from dodo_flow.engine.reverts import reverting_commit
from dodo_flow.engine.session import Session
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import FIX_PREFIX, Target
from dodo_flow.graph.workflows import Workflow
from dodo_flow.queue.acceptance import TARGET
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Attempt, Attempts

_IF_TAKEN = f"run-{TARGET}"
"""Its name where the workflow has a target of the usual one."""


class Mend(Struct, tag=True):
    """The answer is why no fix was made, or nothing if one was."""

    findings: list[str]
    afresh: bool
    """Count rounds and attempts from nought."""


class WithAcceptance(Project):
    """Each workflow that has tasks gains the acceptance, as a verdict that is mended by whoever mends those."""

    def workflow_for(self, metadata: Metadata) -> Workflow:
        workflow = super().workflow_for(metadata)
        if not (group := workflow.task_group):
            return workflow
        # Not the reports that follow the tasks. Each fix has those written again, which would restart the count.
        needs = [group, *sorted(workflow.ancestors(group))]
        verdict = TargetSpec(type="verdict", needs=needs, on_fail=workflow.targets[group].on_fail)
        name = _IF_TAKEN if TARGET in workflow.targets else TARGET
        return Workflow(workflow.name, workflow.targets | {name: verdict})


class _Fix(MendJob):
    can_wait = False

    def hear_more(self, attempt: Attempt) -> None:
        if answer := recipe.answer_in(attempt, BlockedAnswer):
            needs = f" (it asks for {', '.join(answer.paths)})" if answer.paths else ""
            raise WaitingError(f"The {self.role} is blocked: {answer.reason}{needs}")

    def refuse_if_reverted(self, target: Target, receipt: Receipt) -> None:
        if commit := reverting_commit(self.change, target, receipt):
            raise WaitingError(f"Commit {commit} reverted the fix for this")

    def hold_for_answer(self, question: str, options: list[str], recommendation: str = "") -> None:
        raise WaitingError(f"The {self.role} asks: {question}")


def mend(session: Session, asked: Mend) -> str:
    """`session` is of a project `WithAcceptance`."""
    with writing(session.project, session.change, cancel=session.cancel):
        assessment = session.assess()
        target = assessment.targets.get(_IF_TAKEN) or assessment.targets.get(TARGET)
        if target is None or not (job := _Fix(session, assessment, target, asked.findings)).role or not job.writes:
            return "Its workflow names nobody to mend code"
        if job.is_manual:
            return "No agent is set up to mend it"
        if job.rounds >= session.settings.limits.attempts and not asked.afresh:
            return "Its rounds of mending are used up"
        # A person's own fix leaves the receipts as they were, but what is found after it is new work.
        job.key = xxh3_128_hexdigest("\n".join([job.key, *asked.findings]).encode())
        job.notes = assessment.change.notes(FIX_PREFIX + target.id)
        if asked.afresh:
            job.notes.forget(Attempts)
        try:
            job.build(forced=asked.afresh)
        except (UsedUpError, WaitingError) as error:
            return error.message
        return ""
