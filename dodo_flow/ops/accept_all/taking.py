"""Recording a person's word on all that they were shown. If a check fails, nothing is recorded."""

import threading

from msgspec.structs import replace

from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import FlowError
from dodo_flow.base.events import Listener
from dodo_flow.engine import gates
from dodo_flow.engine.bookkeeping import settle
from dodo_flow.engine.checks import check_checkout, failures
from dodo_flow.engine.jobs.documents import DocumentJob
from dodo_flow.engine.jobs.outputs import Outputs
from dodo_flow.engine.jobs.verdicts import VerdictJob
from dodo_flow.engine.landing import commits, receipts
from dodo_flow.engine.landing.checkout import rewrite_files, writing
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import Target, with_predecessors
from dodo_flow.ops import person
from dodo_flow.ops.accept_all.survey import StaleWork
from dodo_flow.store.lock import Evidence, Receipt
from dodo_flow.store.notes import Candidate


class _Confirmed(Session):
    """Runs the commands that the person has just been shown, before the approval of them is on record."""

    def require_approval(self, work: Target | Subject) -> None:
        pass


def accept_all(shown: StaleWork, listener: Listener, cancel: threading.Event) -> Assessment:
    """Returns the change as it then is."""
    person.refuse_agents("accept")
    project, change = shown.assessment.change.project, shown.assessment.change.id
    with writing(project, change, cancel=cancel):
        session = Session(project, change, listener=listener, cancel=cancel)
        commits.refuse_if_in_the_way(session, [])
        _require_passing_checks(_Confirmed(project, change, listener=listener, cancel=cancel), shown)
        now, _ = settle(_as_shown(session, shown))
        restamped = [each for each in shown.taken if each.task or (each.kind == "document" and not each.spec.by)]
        _record(now, restamped, person.name(project))
        for target in (each for each in shown.taken if each not in restamped):
            now = session.assess()
            if all(now[name].settled for name in with_predecessors(now.targets, target.needs)):
                _renew(session, now, target, shown.assessment)
        return session.assess()


def _as_shown(session: Session, shown: StaleWork) -> Assessment:
    now, then = session.assess(), shown.assessment
    if any(now.targets.get(each.id) is None or now.key(now.targets[each.id]) != then.key(each) for each in shown.taken):
        raise FlowError("The documents changed after they were shown", now.change.command("accept --all"))
    return now


def _require_passing_checks(session: Session, shown: StaleWork) -> None:
    for target in shown.checked:
        now = _as_shown(session, shown)
        run = now.check_run(target)
        if run and not any(each.shortfall for each in run.results):
            continue
        if (failed := failures(check_checkout(session, now, target))) and (target.task or not target.spec.optional):
            advice = Advice(
                "Mend this, or have the work revised: ", now.change.command("build"), "\n".join(["", *failed])
            )
            raise FlowError(f"The checks of {target.id} fail, so nothing was accepted", advice)


def _record(assessment: Assessment, targets: list[Target], name: str) -> None:
    """Documents and tasks, in one write. What each was built from is kept, in case the edit is taken back."""
    change, entries = assessment.change, {}
    for target in targets:
        outputs = Outputs(assessment, target)
        if target.task:
            receipts.save_result(change, target, assessment.receipt(target))
        else:
            outputs.set_aside(outputs.contents)
        receipt = _accepted_task(assessment, target) if target.task else outputs.receipt_for(outputs.contents)
        entries[target.id] = replace(receipt, by=name, at=receipts.now())
        receipts.save_result(change, target, entries[target.id], receipts.store_files(change, outputs.contents))
    ticks = receipts.in_checklist(change, {each.task.id: True for each in targets if each.task})
    rewrite_files(change.project, receipts.in_lock(change, entries) | ticks)
    for target in targets:
        change.notes(target.id).forget(Candidate)


def _accepted_task(assessment: Assessment, target: Target) -> Receipt:
    """No test was seen to fail for the new text, so the old proof is not inherited. Its tests stay guarded."""
    before = assessment.receipt(target) or Receipt()
    receipt = replace(before, inputs=receipts.stamp_and_store(assessment.change, assessment.inputs(target)))
    tests = Evidence(tests=before.evidence.tests) if before.evidence and before.evidence.tests else None
    return replace(receipt, proof="accepted", evidence=tests)


def _renew(session: Session, now: Assessment, target: Target, shown: Assessment) -> None:
    """A gate, a verdict, or a document that flow writes by itself."""
    before = now.receipt(target) or Receipt()
    if target.kind == "gate":
        if now.key(target) == shown.key(target) and not now.is_approved(target.id):
            gates.approve(session, now, target, answer=before.answer)
    elif target.spec.by and not (target.kind == "verdict" and before.by):  # Only a person could pass that one.
        (VerdictJob if target.kind == "verdict" else DocumentJob)(session, now, target).build(forced=False)
    else:
        job = VerdictJob(session, now, target)
        version = job.completed(job.outputs.contents)
        # The verdict is still on the code that the reviewer saw, whatever has been edited since.
        passed = replace(job.receipt_for(version), verdict="pass", findings=before.findings, code=before.code)
        job.land(version, replace(passed, failed_on="", by=person.name(session.project), at=receipts.now()))
