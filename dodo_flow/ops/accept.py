"""A person's word on one target: it is right as it stands, or the agent's candidate is."""

from msgspec.structs import replace

from dodo_flow.base.errors import FlowError, UsageError, errors_in
from dodo_flow.engine.bookkeeping import settle
from dodo_flow.engine.jobs.outputs import Outputs
from dodo_flow.engine.jobs.tasks import TaskJob, record_without_code
from dodo_flow.engine.jobs.verdicts import VerdictJob
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import rewrite_files, writing
from dodo_flow.engine.session import Session
from dodo_flow.graph.change import Change, task_readers
from dodo_flow.graph.inputs import TASK_ENTRY
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.selection import one_target
from dodo_flow.graph.targets import FIX_PREFIX, Target, with_predecessors
from dodo_flow.graph.validators import validate
from dodo_flow.ops import person
from dodo_flow.ops.views.status import next_step
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Attempts, Candidate


def accept(change: Change, name: str, *, candidate: bool) -> str:
    """Returns sentences on what was done, and on what comes next."""
    person.refuse_agents("accept")
    one_target(Assessment(change), name)
    with writing(change.project, change.id):
        assessment, _ = settle(Assessment(change.reread()))
        target = one_target(assessment, name)
        if target.kind == "gate":
            raise UsageError(f"'{target.id}' is approved, not accepted", assessment.change.command("approve"))
        if candidate:
            return _take_proposal(assessment, target)
        if target.kind == "document":
            done = _accept_document(assessment, target)
        elif target.kind == "verdict":
            done = _accept_verdict(assessment, target)
        elif target.task and target.task.kind in ("code", "manual"):
            done = _accept_task(assessment, target)
        else:
            raise UsageError(f"Only its commands can settle '{target.id}'", change.command("build", target.id))
        return done if change.is_whole_project else f"{done} {next_step(Assessment(change.reread()))}"


def _accept_document(assessment: Assessment, target: Target) -> str:
    change = assessment.change
    if absent := assessment.absent_outputs(target):
        if not target.spec.optional:
            raise FlowError(
                f"{absent[0]} is absent or empty", f"Write it, or run: {assessment.change.command('build')}"
            )
        rewrite_files(change.project, receipts.in_lock(change, {target.id: None}))
        return f"{target.id} is optional, and is left out from now on."
    if errors := errors_in(validate(change, target)):
        raise FlowError(f"{target.id} is invalid", "Mend these first:", errors)
    outputs = Outputs(assessment, target)
    receipt = replace(outputs.receipt_for(outputs.contents), by=person.name(change.project), at=receipts.now())
    rewrite_files(change.project, receipts.in_lock(change, {target.id: receipt}))
    receipts.save_result(change, target, receipt, receipts.store_files(change, outputs.contents))
    change.notes(target.id).forget(Candidate)
    return f"{target.id} is accepted as it stands."


def _take_proposal(assessment: Assessment, target: Target) -> str:
    match assessment[target.id].proposal:
        case "patch":
            return _let_patch_land(assessment, target)
        case "paths for a fix":
            return _widen_fixes(assessment, target)
        case _:
            return _amend_contract(assessment, target) if target.task else _take_candidate(assessment, target)


def _let_patch_land(assessment: Assessment, target: Target) -> str:
    change, held, name = assessment.change, assessment.withheld(target), person.name(assessment.change.project)
    assert held is not None
    question = f"May the patch land, though {held.reason}?"
    rewrite_files(
        change.project, receipts.append_decision(change, name, "decided", target, question=question, answer="yes")
    )
    change.notes(target.id).put(replace(held, accepted_by=name), assessment.key(target, without=TASK_ENTRY))
    return f"The patch of {target.id} may land, in your name. Next: {assessment.change.command('build')}"


def _widen_fixes(assessment: Assessment, target: Target) -> str:
    change, blocked = assessment.change, assessment.blocked(target)
    assert blocked is not None
    fixes, paths = change.receipts.get(FIX_PREFIX + target.id, Receipt()), ", ".join(blocked.paths)
    widened = replace(fixes, writes=list(dict.fromkeys([*fixes.writes, *blocked.paths])))
    decision = {"question": f"May the fix write {paths}?", "answer": "yes"}
    trail = receipts.append_decision(change, person.name(change.project), "decided", target, **decision)
    rewrite_files(change.project, receipts.in_lock(change, {FIX_PREFIX + target.id: widened}) | trail)
    return f"A fix for {target.id} may now write {paths}. Next: {assessment.change.command('build')}"


def _take_candidate(assessment: Assessment, target: Target) -> str:
    change = assessment.change
    candidate = assessment.candidate(target)
    if candidate is None or (version := receipts.fetch_files(change, candidate.files)) is None:
        raise FlowError(
            f"{target.id} has no candidate for its present inputs",
            f"See: {assessment.change.command('why', target.id)}",
        )
    outputs = Outputs(assessment, target)
    now = outputs.receipt_for(version)
    receipt = replace(candidate.receipt, hand=now.hand, struck=now.struck)
    if target.kind == "verdict":
        VerdictJob(Session(change.project, change.id), assessment, target).land(version, receipt)
    else:
        outputs.set_aside(version)
        rewrite_files(change.project, outputs.rewrites(version) | receipts.in_lock(change, {target.id: receipt}))
        receipts.save_result(change, target, receipt, candidate.files)
    change.notes(target.id).forget(Candidate, Attempts)
    return f"{target.id} is now the agent's version. To get yours back: {assessment.change.command('undo', target.id)}"


def _amend_contract(assessment: Assessment, target: Target) -> str:
    change, task, blocked = assessment.change, target.task, assessment.blocked(target)
    if task is None or blocked is None or not blocked.paths or not target.spec.source:
        raise FlowError(f"{target.id} has proposed no amendment", f"See: {assessment.change.command('why', target.id)}")
    path, widen = change.path(target.spec.source), task_readers[target.spec.reader].widen
    if widen is None:
        raise FlowError(f"flow cannot amend {path}", f"Let task {task.id} write {', '.join(blocked.paths)} there.")
    rewrite_files(change.project, {path: lambda data: data and widen(path, data, task.id, blocked.paths)})
    return (
        f"{path} now lets task {task.id} write {', '.join(blocked.paths)}. Next: {assessment.change.command('approve')}"
    )


def _accept_verdict(assessment: Assessment, target: Target) -> str:
    for name in with_predecessors(assessment.targets, target.predecessors):
        if assessment[name].status != "fresh":
            raise FlowError(f"{name} is {assessment[name].status}, and comes first", assessment.change.command("build"))
    project = assessment.change.project
    VerdictJob(Session(project, assessment.change.id), assessment, target).overrule(person.name(project))
    return f"{target.id} is passed, in your name."


def _accept_task(assessment: Assessment, target: Target) -> str:
    if assessment[target.id].status == "fresh":
        return f"{target.id} is done already."
    session = Session(assessment.change.project, assessment.change.id)
    session.require_approval(target)
    if target.task and target.task.kind == "manual":
        record_without_code(session, assessment, target, "attested")
        return f"{target.id} is recorded as done, on your word."
    job = TaskJob(session, assessment, target)
    if failed := job.prove_persons_work():
        raise FlowError(f"The checks of {target.id} fail", "\n".join(["Mend these first:", *failed]))
    return f"{target.id} is done: its checks pass on your checkout{job.left_to_commit()}."
