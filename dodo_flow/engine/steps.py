"""The next step for one target whose predecessors are done."""

from dodo_flow.engine import actions, gaps, gates
from dodo_flow.engine.batches import BatchJob, open_tasks
from dodo_flow.engine.checks import check_checkout, failures
from dodo_flow.engine.documents import DocumentJob
from dodo_flow.engine.mending import MendJob
from dodo_flow.engine.proof.project_checks import ProjectChecks
from dodo_flow.engine.recipe import HeldError
from dodo_flow.engine.session import Session
from dodo_flow.engine.tasks import TaskJob, record_without_code
from dodo_flow.engine.verdicts import VerdictJob
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.modes import execution_mode
from dodo_flow.graph.targets import BATCH, Target
from dodo_flow.store.lock import Receipt


def take_step(session: Session, assessment: Assessment, target: Target, *, selected: set[str], forced: bool) -> None:
    """It may return, or raise `HeldError`, with the target not fresh: its standing then says what it waits for."""
    if target.kind == "gate":
        if assessment.receipt(target) and (earlier := gates.earlier_approval(assessment, target)):
            gates.restore(session, assessment, target, earlier)
    elif target.kind == "check" or (target.task and target.task.kind == "check"):
        _check(session, assessment, target, forced=forced)
    elif target.kind == "task":
        _task_job(session, assessment, target, selected).build(forced=forced)
    elif target.on_fail and target.on_fail.revise and assessment[target.id].failed:
        gaps.send_back(session, assessment, target, target.on_fail.revise)
    elif target.kind == "verdict" and assessment[target.id].failed and not forced:
        faults = (assessment.receipt(target) or Receipt()).findings or ["The verdict was: fail."]
        MendJob(session, assessment, target, faults).build(forced=False)
    elif target.kind == "action":
        actions.act(session, assessment, target, selected)
    else:
        job = VerdictJob if target.kind == "verdict" else DocumentJob
        job(session, assessment, target).build(forced=forced)


def _task_job(session: Session, assessment: Assessment, target: Target, selected: set[str]) -> TaskJob:
    is_batched = execution_mode(assessment.change, session.asked_mode).mode == "batch-inline"
    if is_batched and (session.assistant or not session.calls.is_manual(BATCH, target.role)):
        members = open_tasks(assessment, selected)
        if target in members:
            return BatchJob(session, assessment, members)
    return TaskJob(session, assessment, target)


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
        fix = MendJob(session, assessment, target, failed)
        if all(each.result.kind == "not found" for each in trials if each.failed):
            raise fix.left_as_it_is("A command was not found, which no agent can mend")
        fix.build(forced=forced)
    elif target.task:
        record_without_code(session, assessment, target, "checks")
    else:
        session.emit("built", target.id, f"{len(trials) - len(failed)} of {len(trials)} passed")
