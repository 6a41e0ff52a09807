"""Work that has finished or is blocked, each told once. What was pushed or drained is in this machine's notes."""

import time
from collections.abc import Iterator

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from dodo_flow.base import mutex
from dodo_flow.engine import receipts
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import Target, with_predecessors
from dodo_flow.ops import person
from dodo_flow.ops.team.records import as_name, as_text, assessments
from dodo_flow.store.notes import Drained, Pushed

_INBOX = "@inbox"


class Item(Struct):
    id: str
    change: str
    status: str
    report: str
    target: str = ""
    next: str = ""
    by: str = "flow"


def peek(project: Project, change: str | None = None) -> list[Item]:
    return [item for each in assessments(project, change) for item in unread(each)]


def drain(project: Project, change: str | None = None) -> list[Item]:
    """Of any number of callers at once, only one gets an item."""
    project.local.create()
    with mutex.held(project.local.path / "inbox.lock"):
        items = peek(project, change)
        for item in items:
            project.local.notes(item.change, _INBOX).put(Drained(), item.id)
    return items


def push(project: Project, change: str, status: str, report: str) -> Item:
    name = project.change(change).id
    text = as_text(report, "report") if report else ""
    pushed = Pushed(as_name(status, "status"), text, person.name(project), receipts.now(), time.time_ns())
    item = _as_item(name, pushed)
    project.local.create()
    project.local.notes(name, _INBOX).put(pushed, item.id)
    return item


def unread(assessment: Assessment) -> list[Item]:
    change = assessment.change
    notes = change.notes(_INBOX)
    pushed = (_as_item(change.id, each) for each in sorted(notes.all(Pushed), key=lambda each: each.order))
    return [item for item in (*_derived(assessment), *pushed) if notes.get(Drained, item.id) is None]


def stuck(assessment: Assessment) -> list[Target]:
    """The targets whose turn has come, and which `flow build` alone may not get past."""
    return [
        target
        for target in assessment.targets.values()
        if (assessment[target.id].failed or assessment[target.id].next)
        and not assessment[target.id].settled
        and all(assessment[name].settled for name in with_predecessors(assessment.targets, target.predecessors))
    ]


def _derived(assessment: Assessment) -> Iterator[Item]:
    """An item is named by the content that it is about, so the same news about other content is news again."""
    change = assessment.change
    if not change.managed or change.abandoned:
        return
    if assessment.complete:
        last = change.receipts.get(change.workflow.last or "", change.receipts)
        done, total = change.ticks()
        yield Item(_id(last), change.id, "finished", f"complete, with {done} of {total} tasks ticked")
    for target in stuck(assessment):
        standing = assessment[target.id]
        status, report = "blocked" if standing.status == "waiting" else "failed", "; ".join(standing.reasons)
        yield Item(
            _id([target.id, assessment.key(target), report]), change.id, status, report, target.id, standing.next
        )


def _as_item(change: str, pushed: Pushed) -> Item:
    return Item(_id(pushed), change, pushed.status, pushed.report, by=pushed.by)


def _id(content: object) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(content))
