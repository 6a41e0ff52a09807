"""Feedback on one target. It is an input, so that target alone goes stale."""

import contextlib

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import FEEDBACK
from dodo_flow.documents.feedback import with_note
from dodo_flow.engine.bookkeeping import settle
from dodo_flow.engine.landing.checkout import BusyError, rewrite_files, writing
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.selection import one_target


def revise(change: Change, name: str, note: str) -> str:
    """Add the note to the change's feedback, and return the target's id."""
    target = one_target(Assessment(change), name)
    if not note.strip():
        raise UsageError("The feedback is empty", f'Say what should change: flow revise {name} "..."')
    is_code = target.task is not None and target.task.kind == "code"
    if target.spec.by or not (target.kind in ("document", "verdict") or is_code):
        raise UsageError(
            f"No agent writes '{target.id}', so it takes no feedback", "Revise the document that it comes from."
        )
    # Documents must be adopted first for a revision to reach them. A build that is running has done that.
    with contextlib.suppress(BusyError), writing(change.project, change.id, patience=0):
        settle(Assessment(change.reread()))
    rewrite_files(change.project, {change.path(FEEDBACK): lambda data: with_note(data, target.id, note)})
    return target.id
