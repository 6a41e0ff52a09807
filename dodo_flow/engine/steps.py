"""Carrying out the step that `graph/status/steps.py` has chosen for a target."""

from msgspec.structs import replace

from dodo_flow.base.files import protocol
from dodo_flow.base.layout import FEEDBACK
from dodo_flow.documents.feedback import with_note
from dodo_flow.documents.markdown.structure import section
from dodo_flow.engine import gates
from dodo_flow.engine.actions import actions
from dodo_flow.engine.checks import check_checkout, failures
from dodo_flow.engine.jobs.batches import BatchJob
from dodo_flow.engine.jobs.documents import DocumentJob
from dodo_flow.engine.jobs.evidence import without_evidence
from dodo_flow.engine.jobs.fixes import FixJob
from dodo_flow.engine.jobs.recipe import HeldError, UsedUpError
from dodo_flow.engine.jobs.tasks import TaskJob, record_without_code
from dodo_flow.engine.jobs.verdicts import VerdictJob
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import rewrite_files
from dodo_flow.engine.living.tasks import TestWritingJob, prove_found_tests
from dodo_flow.engine.proof.project_checks import ProjectChecks
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import NextStep, open_tasks
from dodo_flow.graph.targets import BATCH, FIX_PREFIX, Target
from dodo_flow.store.lock import Receipt


def take_step(
    session: Session, assessment: Assessment, target: Target, step: NextStep, *, selected: set[str], forced: bool
) -> None:
    """It may return, or raise `HeldError`, with the target not fresh: its state then says what it waits for."""
    match step.kind:
        case "renew approval":
            gates.restore(session, assessment, target, assessment.earlier_results(target)[0].receipt)
        case "check" if target.task and target.task.proves:
            prove_found_tests(session, assessment, target)
        case "check":
            _check(session, assessment, target, forced=forced)
        case "send back":
            _send_back(session, assessment, target)
        case "fix":
            faults = (assessment.receipt(target) or Receipt()).findings or ["The verdict was: fail."]
            _fix(FixJob.of(session, assessment, target, faults), forced=False)
        case "act":
            actions.act(session, assessment, target, selected)
        case "generate" | "write":
            (VerdictJob if target.kind == "verdict" else DocumentJob)(session, assessment, target).build(forced=forced)
        case "build" if target.task and target.task.proves:
            TestWritingJob(session, assessment, target).build(forced=forced, always_reviewed=bool(step.reviewer))
        case "build":
            is_batched = step.is_batched and not session.is_manual(BATCH, step.role)
            members = open_tasks(assessment, selected) if is_batched else []
            job = BatchJob(session, assessment, members) if target in members else TaskJob(session, assessment, target)
            job.build(forced=forced, always_reviewed=bool(step.reviewer))


def _check(session: Session, assessment: Assessment, target: Target, *, forced: bool) -> None:
    # A failure is run again before anyone is paid to mend it: the machine may have changed.
    trials = check_checkout(session, assessment, target)
    ProjectChecks(session.project).measure(trials)
    failed = failures(trials)
    if failed and (target.task or not target.spec.optional):
        session.emit("note", target.id, failed[0].partition("\n")[0])
        now = session.assess()
        session.emit("state", "", now.state)
        # An edit to the code has the checks run again, but does not answer what was asked about their failure.
        if now[target.id].question and not forced:
            raise HeldError
        job = FixJob.of(session, assessment, target, failed)
        if all(each.result.kind == "not found" for each in trials if each.failed):
            raise job.left_as_it_is("A command was not found, which no agent can mend")
        _fix(job, forced=forced)
    elif target.task:
        record_without_code(session, assessment, target, "checks")
    else:
        session.emit("built", target.id, f"{len(trials) - len(failed)} of {len(trials)} passed")


def _fix(job: FixJob, *, forced: bool) -> None:
    try:
        job.build(forced=forced)
    except UsedUpError:
        if job.session.assess()[job.subject.id].question:
            raise HeldError from None
        raise


def _send_back(session: Session, assessment: Assessment, verdict: Target) -> None:
    """Make a failed verdict's gaps feedback on a document, to be planned, approved and built like other work."""
    assert verdict.on_fail is not None
    change, name, document = assessment.change, FIX_PREFIX + verdict.id, verdict.on_fail.revise or ""
    reports = [without_evidence(change.tree.text(path) or "") for path in verdict.outputs]
    gaps = [section(text, "Gaps") or text for text in reports] or assessment[verdict.id].reasons
    note = "\n".join([protocol("gaps").format(verdict=verdict.id), *gaps])
    counted = replace(change.receipts.get(name, Receipt()), rounds=assessment.fix_rounds(verdict) + 1)
    feedback = {change.path(FEEDBACK): lambda data: with_note(data, document, note)}
    rewrite_files(session.project, receipts.in_lock(change, {name: counted}) | feedback)
    limit = session.settings.limits.attempts
    session.emit("note", verdict.id, f"its gaps go back to {document} (round {counted.rounds} of {limit})")
