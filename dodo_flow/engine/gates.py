"""Approvals: a person's word on exact content, committed with that content."""

from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.layout import BUG_REPORTS, DECISIONS, FEEDBACK, IMPORTED, METADATA, REQUEST
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.documents.openspec.bases import BASES
from dodo_flow.documents.tasks.shell_syntax import unparsable_checks
from dodo_flow.engine.landing import commits, receipts
from dodo_flow.engine.landing.checkout import Rewrite
from dodo_flow.engine.session import Session
from dodo_flow.engine.shipping.branches import own_branch
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import key_of
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target
from dodo_flow.store.lock import Receipt

_OPENSPECS_OWN = ("proposal.md", "specs/**/spec.md", "design.md", "tasks.md")
"""An archive reads these, whether or not the workflow names them."""
_COMMITTED_IF_PRESENT = (METADATA, REQUEST, FEEDBACK, BUG_REPORTS, BASES, f"{IMPORTED}/**", "cycles/**")


def approve(session: Session, shown: Assessment, gate: Target, *, answer: str = "", afk: int = 0) -> None:
    """Approve the content of `shown`, and commit its documents with flow's own files."""
    change, question = shown.change, shown[gate.id].question
    assert question is not None
    if faults := [f"{what}. {remedy}" for _, what, remedy in unparsable_checks(change.tasks)]:
        raise FlowError("No patch can pass this plan, so it is not approved", "\n  ".join(["Mend these:", *faults]))
    answer = answer or question.recommendation
    by = f"--afk {afk}, for {session.committer}" if afk else session.committer
    inputs = receipts.stamp_and_store(change, shown.inputs(gate), for_approval=True)
    receipt = Receipt(inputs, by=by, at=receipts.now(), answer=answer if gate.spec.decides else "")
    details = {"question": question.text, "answer": answer, "afk": afk, "inputs": key_of(inputs)}
    trail = receipts.append_decision(change, session.committer, "approved", gate, **details)
    if change.is_whole_project:
        whole = [*(each.path for each in shown.inputs(gate).values() if each.path), change.lock_path, *trail]
    else:
        whole = _committed_with(session, shown, gate)
        _switch_to_own_branch(session, change)
    _record(session, shown, gate, f"record {gate.id}", receipts.in_lock(change, {gate.id: receipt}) | trail, whole)


def documents(assessment: Assessment, gate: Target) -> list[str]:
    """The paths that an approver is shown: the gate's inputs, and the change's other files that work reads."""
    change = assessment.change
    listed = [source.path for source in assessment.inputs(gate).values() if source.path]
    if change.is_whole_project:
        return list(dict.fromkeys(listed))
    specs = change.workflow.targets.values()
    named = [each for spec in specs for each in (*as_list(spec.inputs), *as_list(spec.context))]
    named += _OPENSPECS_OWN
    named += [each for task in change.tasks for each in task.covers if ".md" in each]
    read = [*(change.path(each.partition("#")[0]) for each in named), *(p for task in change.tasks for p in task.reads)]
    own = (path for pattern in read if pattern.startswith(f"{change.dir}/") for path in change.tree.glob(pattern))
    return list(dict.fromkeys([*listed, *own]))


def restore(session: Session, assessment: Assessment, gate: Target, receipt: Receipt) -> None:
    whole = _committed_with(session, assessment, gate)
    rewrites = receipts.in_lock(assessment.change, {gate.id: receipt})
    _record(session, assessment, gate, f"return to an earlier {gate.id}", rewrites, whole)
    session.emit("restored", gate.id, f"this content was approved by {receipt.by}")


def _committed_with(session: Session, assessment: Assessment, gate: Target) -> list[str]:
    """The paths that an approval commits: the shown documents, what flow made or keeps, and removals of those."""
    change, repository = assessment.change, session.repository
    made = (each for target in assessment.targets.values() if assessment.receipt(target) for each in target.outputs)
    own = [*made, *map(change.path, _COMMITTED_IF_PRESENT)]
    present = [path for pattern in own for path in change.tree.glob(pattern)]
    listed = [path for path in documents(assessment, gate) if path.startswith(f"{change.dir}/")]
    committed = map(repository.to_project, repository.tree_entries("HEAD", [repository.prefix + change.dir]))
    plan = [*own, *commits.plan_files(assessment)]
    removed = [path for path in committed if change.tree.read(path) is None and patterns.matches(path, plan)]
    return [*listed, *present, *removed, change.lock_path, change.path(DECISIONS)]


def _record(
    session: Session, assessment: Assessment, gate: Target, summary: str, rewrites: dict[str, Rewrite], whole: list[str]
) -> None:
    # Only the approval that is being replaced is remembered. One that a person removed must not come back.
    receipts.save_result(assessment.change, gate, assessment.receipt(gate))
    commits.commit(session, gate, commits.message_for(session, gate, summary), rewrites, whole=whole)


def _switch_to_own_branch(session: Session, change: Change) -> None:
    repository = session.repository
    branch = own_branch(change)
    if branch is None or repository.branch() == f"refs/heads/{branch}":
        return
    if repository.git.maybe("check-ref-format", "--branch", branch) is None:
        raise UsageError(f"'{branch}' cannot name a branch", "Correct git.branch in flow.yaml.")
    existing = repository.git.maybe("rev-parse", "--quiet", "--verify", f"refs/heads/{branch}")
    if existing and existing != repository.head():
        raise UsageError(f"This change belongs on the branch '{branch}', which exists", f"Run: git switch {branch}")
    repository.git("switch", "--quiet", *([] if existing else ["--create"]), branch)
    session.branch = repository.branch()
