"""Feedback on one target. It is an input, so that target alone goes stale."""

import contextlib
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import FEEDBACK
from dodo_flow.documents.feedback import with_note
from dodo_flow.engine.bookkeeping import settle
from dodo_flow.engine.landing.checkout import BusyError, rewrite_files, writing
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.selection import one_target
from dodo_flow.graph.targets import Target
from dodo_flow.ops.run_worktree import opened_where_furthest


class Note(NamedTuple):
    target: str
    text: str


def revise(change: Change, notes: Sequence[Note]) -> tuple[Change, list[str]]:
    """Add the notes to the change's feedback. Return the change where it was written, and the targets' ids."""
    if empty := [note.target for note in notes if not note.text.strip()]:
        raise UsageError("The feedback is empty", f'Say what should change: flow revise {empty[0]} "..."')
    change = opened_where_furthest(change, vet=lambda archived: _addressed(archived, notes))
    notes = _addressed(change, notes)
    # Documents must be adopted first for a revision to reach them. A build that is running has done that.
    with contextlib.suppress(BusyError), writing(change.project, change.id, patience=0):
        settle(Assessment(change.reread()))

    def with_notes(data: bytes | None) -> bytes | None:
        return reduce(lambda text, note: with_note(text, *note), notes, data)

    rewrite_files(change.project, {change.path(FEEDBACK): with_notes})
    return change, list(dict.fromkeys(note.target for note in notes))


def takes_feedback(target: Target) -> bool:
    is_code = target.task is not None and target.task.kind == "code"
    return not target.spec.by and (target.kind in ("document", "verdict") or is_code)


def _addressed(change: Change, notes: Sequence[Note]) -> list[Note]:
    """The notes, each with its target's whole id."""
    assessment = Assessment(change)
    return [Note(_revisable(assessment, note.target).id, note.text) for note in notes]


def _revisable(assessment: Assessment, name: str) -> Target:
    if not takes_feedback(target := one_target(assessment, name)):
        raise UsageError(
            f"No agent writes '{target.id}', so it takes no feedback", "Revise the document that it comes from."
        )
    return target
