"""Work that has finished or is blocked, each told once. What was pushed or drained is in this machine's notes."""

import time
from collections.abc import Iterator

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from dodo_flow.base import mutex
from dodo_flow.base.errors import FlowError
from dodo_flow.engine.landing import receipts
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops import person
from dodo_flow.ops.team.records import as_name, as_text
from dodo_flow.ops.team.scope import furthest
from dodo_flow.queue.outcomes import RunOutcome, all_recorded
from dodo_flow.queue.state import PARKED
from dodo_flow.store.notes import Drained, Pushed

_INBOX = "@inbox"


class InboxItem(Struct):
    id: str
    change: str
    status: str
    report: str
    target: str = ""
    next: str = ""
    by: str = "flow"


def peek(project: Project, change: str | None = None) -> list[InboxItem]:
    """The unread items. A pushed item stays until it is drained, even once its change is archived."""
    named = Change.of(project, change).id if change else None
    active = [name for name in project.change_ids() if named in (None, name)]
    runs = all_recorded(project, active, "HEAD") if project.repository else {}
    items = [item for name in active for item in _derived(project, name, runs.get(name))]
    noted = [named] if named else [folder.name for folder in project.local.notes_folder.glob("*/")]
    for name in noted:
        pushed = sorted(project.local.notes(name, _INBOX).all(Pushed), key=lambda each: each.order)
        items += (_as_item(name, each) for each in pushed)
    unread = (each for each in items if project.local.notes(each.change, _INBOX).get(Drained, each.id) is None)
    return sorted(unread, key=lambda each: each.change)


def drain(project: Project, change: str | None = None) -> list[InboxItem]:
    """Return the unread items, and mark them read. Of any number of callers at once, only one gets an item."""
    project.local.create()
    with mutex.held(project.local.path / "inbox.lock"):
        items = peek(project, change)
        for item in items:
            project.local.notes(item.change, _INBOX).put(Drained(), item.id)
    return items


def push(project: Project, change: str, status: str, report: str) -> InboxItem:
    name = Change.of(project, change).id
    text = as_text(report, "report") if report else ""
    pushed = Pushed(as_name(status, "status"), text, person.name(project), receipts.now(), time.time_ns())
    item = _as_item(name, pushed)
    project.local.create()
    project.local.notes(name, _INBOX).put(pushed, item.id)
    return item


def _derived(project: Project, name: str, run: RunOutcome | None) -> list[InboxItem]:
    """The items that a change's state gives. An id is a hash of content, so the same news of other content is new."""
    if run and run.phase in PARKED:
        status = "failed" if run.phase in ("failed", "rejected") else "blocked"
        return [InboxItem(_id(run), name, status, run.reason, next=run.blocker.clears if run.blocker else "")]
    try:
        change = furthest(Change(project, name))
        return list(_news_of(Assessment(change))) if change.managed and not change.abandoned else []
    except FlowError as error:
        return [InboxItem(_id(str(error)), name, "failed", error.message, next=error.fix)]


def _news_of(assessment: Assessment) -> Iterator[InboxItem]:
    change = assessment.change
    if assessment.complete:
        last = change.receipts.get(change.workflow.last or "", change.receipts)
        done, total = change.ticks()
        yield InboxItem(_id(last), change.id, "finished", f"complete, with {done} of {total} tasks ticked")
    for target in assessment.targets.values():
        state = assessment[target.id]
        # The target's turn has come, and `flow build` alone may not get past it.
        if (state.failed or state.next) and not state.settled and assessment.is_due(target):
            status, report = "blocked" if state.status == "waiting" else "failed", "; ".join(state.reasons)
            item_id = _id([target.id, assessment.key(target), report])
            yield InboxItem(item_id, change.id, status, report, target.id, str(state.next))


def _as_item(change: str, pushed: Pushed) -> InboxItem:
    return InboxItem(_id(pushed), change, pushed.status, pushed.report, by=pushed.by)


def _id(content: object) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(content))
