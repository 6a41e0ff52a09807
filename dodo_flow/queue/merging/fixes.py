"""Mending what the acceptance found, as a build mends what any verdict found.

The fix has a receipt like any other. So its rounds are counted in the lock, and the workflow's own verdicts go stale.
"""

from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.advice import Advice
from dodo_flow.base.commands import as_checks
from dodo_flow.base.errors import WaitingError
from dodo_flow.base.settings.workflow_language import OnFail
from dodo_flow.engine.jobs.fixes import Failed, FixJob
from dodo_flow.engine.jobs.recipe import UsedUpError
from dodo_flow.engine.landing.checkout import writing
from dodo_flow.engine.session import Session
from dodo_flow.graph.inputs import code_inputs
from dodo_flow.graph.status.change_graph import failure_key, rounds_of
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import FIX_PREFIX, task_checks
from dodo_flow.queue.merging.acceptance import TARGET
from dodo_flow.store.notes import Attempts


class Mend(Struct, tag=True):
    """A request for a fix. The answer is why no fix was made, or "" if one was."""

    findings: list[str]
    afresh: bool
    """Count rounds and attempts from nought."""


def mend(session: Session, asked: Mend) -> str:
    """Have the role that mends the workflow's tasks make one fix. Return why none was made, or ""."""
    with writing(session.project, session.change, cancel=session.cancel):
        assessment = session.assess()
        change, group = assessment.change, assessment.change.workflow.task_spec
        name = f"run-{TARGET}" if TARGET in assessment.targets else TARGET
        inputs, on_fail = code_inputs(change, name), group and group.on_fail
        role = on_fail.role if isinstance(on_fail, OnFail) else on_fail or ""
        # A person's own fix leaves the receipts as they were, but what is found after it is new work.
        key = xxh3_128_hexdigest("\n".join([failure_key(inputs), *asked.findings]).encode())
        rounds = rounds_of(change.receipts.get(FIX_PREFIX + name), inputs)
        failed = Failed(asked.findings, role, key, rounds, as_checks([*task_checks(change), *session.settings.checks]))
        tasks = tuple(each.id for each in assessment.targets.values() if each.task)
        job = FixJob(session, assessment, Subject(name, inputs, Advice(), tasks), failed)
        if not job.role or not job.writes:
            return "Its workflow names nobody to mend code"
        if job.is_manual:
            return "No agent is set up to mend it"
        if rounds >= session.settings.limits.attempts and not asked.afresh:
            return "Its rounds of mending are used up"
        job.notes = change.notes(FIX_PREFIX + name)
        if asked.afresh:
            job.notes.forget(Attempts)
        try:
            job.build(forced=asked.afresh)
        except (UsedUpError, WaitingError) as error:
            return error.message
        return ""
