"""Approvals: a person's word on exact content, committed with that content."""

from dodo_flow.base.errors import UsageError
from dodo_flow.engine import commits, receipts
from dodo_flow.engine.landing import Rewrite
from dodo_flow.engine.session import Session
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import key_of
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.inputs import changed_inputs
from dodo_flow.graph.targets import Target
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Built


def approve(session: Session, shown: Assessment, gate: Target, *, answer: str = "", afk: int = 0) -> None:
    """Approve the content of `shown`, and commit the change's whole folder."""
    change, question = shown.change, shown[gate.id].question
    assert question is not None
    answer = answer or question.recommendation
    by = f"--afk {afk}, for {session.committer}" if afk else session.committer
    inputs = receipts.kept(change, shown.inputs(gate), for_approval=True)
    receipt = Receipt(inputs, by=by, at=receipts.now(), answer=answer if gate.spec.decides else "")
    trail = receipts.in_trail(
        change,
        session.committer,
        "approved",
        gate,
        question=question.text,
        answer=answer,
        afk=afk,
        inputs=key_of(inputs),
    )
    if change.is_whole_project:
        whole = [*(each.path for each in shown.inputs(gate).values() if each.path), change.lock_path, *trail]
    else:
        whole = [change.dir, *commits.plan_files(shown)]
        _switch_to_own_branch(session, change)
    _record(session, shown, gate, receipt, whole, f"record {gate.id}", trail)


def own_branch(change: Change) -> str | None:
    template = change.project.settings.git.branch
    return template.format(change=change.id) if template and not change.is_whole_project else None


def earlier_approval(assessment: Assessment, gate: Target) -> Receipt | None:
    """An approval that was given on this machine for the very content that is here again."""
    given = (each.receipt for each in assessment.change.notes(gate.id).all(Built))
    return next((each for each in given if not changed_inputs(each.inputs, assessment.inputs(gate))), None)


def restore(session: Session, assessment: Assessment, gate: Target, receipt: Receipt) -> None:
    _record(session, assessment, gate, receipt, commits.plan_files(assessment), f"return to an earlier {gate.id}", {})
    session.emit("restored", gate.id, f"this content was approved by {receipt.by}")


def _record(
    session: Session,
    assessment: Assessment,
    gate: Target,
    receipt: Receipt,
    whole: list[str],
    summary: str,
    trail: dict[str, Rewrite],
) -> None:
    change = assessment.change
    # Only the approval that is being replaced is remembered. One that a person removed must not come back.
    receipts.remember(change, gate, assessment.receipt(gate))
    message = commits.message_for(session, gate, summary)
    commits.commit(session, gate, message, receipts.in_lock(change, {gate.id: receipt}) | trail, whole=whole)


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
