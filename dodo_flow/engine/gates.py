"""Approvals: a person's word on exact content, committed with that content."""

from dodo_flow.engine import commits, receipts
from dodo_flow.engine.session import Session
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.inputs import changed_inputs
from dodo_flow.graph.targets import Target
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Built


def approve(session: Session, shown: Assessment, gate: Target) -> None:
    """Approve the content of `shown`, and commit the change's whole folder."""
    inputs = receipts.kept(shown.change, shown.inputs(gate), for_approval=True)
    receipt = Receipt(inputs, by=session.committer, at=receipts.now())
    _record(
        session, shown, gate, receipt, [shown.change.dir, *commits.plan_files(shown)], f"record {gate.id}"
    )


def earlier_approval(assessment: Assessment, gate: Target) -> Receipt | None:
    """An approval that was given on this machine for the very content that is here again."""
    given = (each.receipt for each in assessment.change.notes(gate.id).all(Built))
    return next((each for each in given if not changed_inputs(each.inputs, assessment.inputs(gate))), None)


def restore(session: Session, assessment: Assessment, gate: Target, receipt: Receipt) -> None:
    _record(
        session, assessment, gate, receipt, commits.plan_files(assessment), f"return to an earlier {gate.id}"
    )
    session.emit("restored", gate.id, f"this content was approved by {receipt.by}")


def _record(
    session: Session, assessment: Assessment, gate: Target, receipt: Receipt, whole: list[str], summary: str
) -> None:
    change = assessment.change
    # Only the approval that is being replaced is remembered. One that a person removed must not come back.
    receipts.remember(change, gate, assessment.receipt(gate))
    message = commits.message_for(session, gate, summary)
    commits.commit(session, gate, message, receipts.in_lock(change, {gate.id: receipt}), whole=whole)
