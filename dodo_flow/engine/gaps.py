"""A failed verdict that goes back to a document, so that its gaps are planned, approved and built like other work."""

from msgspec.structs import replace

from dodo_flow.base.layout import FEEDBACK
from dodo_flow.documents.feedback import with_note
from dodo_flow.documents.markdown import section
from dodo_flow.engine import receipts
from dodo_flow.engine.evidence import without_evidence
from dodo_flow.engine.landing import rewrite_files
from dodo_flow.engine.prompts import protocol
from dodo_flow.engine.session import Session
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.targets import FIX_PREFIX, Target
from dodo_flow.store.lock import Receipt


def send_back(session: Session, assessment: Assessment, verdict: Target, document: str) -> None:
    """The gaps become feedback, which is an input. The round is counted in the same write."""
    change, name = assessment.change, FIX_PREFIX + verdict.id
    reports = [without_evidence(change.tree.text(path) or "") for path in verdict.outputs]
    gaps = [section(text, "Gaps") or text for text in reports] or assessment[verdict.id].reasons
    note = "\n".join([protocol("gaps").format(verdict=verdict.id), *gaps])
    counted = replace(change.receipts.get(name, Receipt()), rounds=assessment.fix_rounds(verdict) + 1)
    feedback = {change.path(FEEDBACK): lambda data: with_note(data, document, note)}
    rewrite_files(session.project, receipts.in_lock(change, {name: counted}) | feedback)
    limit = session.settings.limits.attempts
    session.emit("note", verdict.id, f"its gaps go back to {document} (round {counted.rounds} of {limit})")
