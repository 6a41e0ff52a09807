"""Making receipts, and the rewrites that put them in the lock and the checklist."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any

from dodo_flow.base.layout import DECISIONS
from dodo_flow.documents.decisions import DecisionKind, DecisionRecord, with_decision
from dodo_flow.documents.tasks.task_list import with_ticks
from dodo_flow.engine.landing.checkout import Rewrite
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source, Sources, Stamps, content_key, key_of, sha256, stamp, stamps
from dodo_flow.graph.inputs import TASK_TEXT
from dodo_flow.graph.status.change_graph import results_for
from dodo_flow.graph.targets import TASK_PREFIX, Target
from dodo_flow.store import lock
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Built, Files


def stamp_and_store(change: Change, sources: Sources, *, for_approval: bool = False) -> Stamps:
    """Stamp `sources`, and keep their content so that a later build can show what changed."""
    taken = stamps(sources, sha256) if for_approval else stamps(sources)
    for name, source in sources.items():
        change.project.local.content.put(source.data, content_key(taken[name]))
    return taken


def store_files(change: Change, contents: Mapping[str, bytes]) -> Files:
    return {change.name(path): change.project.local.content.put(data) for path, data in contents.items()}


def fetch_files(change: Change, files: Files) -> dict[str, bytes] | None:
    """The content of stored files by their paths, or None if any has been cleared from the store."""
    found = {change.path(name): change.project.local.content.get(key) for name, key in files.items()}
    return None if None in found.values() else {path: data or b"" for path, data in found.items()}


def save_result(change: Change, target: Target, receipt: Receipt | None, files: Files | None = None) -> None:
    if receipt and not receipt.lost:
        key = key_of(receipt.inputs) + key_of(receipt.outputs)
        results_for(change, target, receipt.inputs.get(TASK_TEXT, "")).put(Built(receipt, files or {}), key)


def in_lock(change: Change, entries: Mapping[str, Receipt | None]) -> dict[str, Rewrite]:
    """A rewrite of the lock that sets these entries, or removes those given as None. An equal lock keeps its bytes."""

    from dodo_flow.graph.migration import receipts_in

    @cache  # The checkout and HEAD mostly hold the same lock.
    def rewrite(data: bytes | None) -> bytes | None:
        before = {} if data is None else receipts_in(change, data)
        after = {key: receipt for key, receipt in {**before, **entries}.items() if receipt is not None}
        places = [TASK_PREFIX + task.id for task in change.tasks]
        return data if data is not None and after == before else lock.render(after, places=places)

    return {change.lock_path: rewrite}


def in_checklist(change: Change, ticks: Mapping[str, bool]) -> dict[str, Rewrite]:
    spec = change.workflow.task_spec
    if not ticks or spec is None or not spec.checklist:
        return {}

    def rewrite(path: str, own: Mapping[str, bool]) -> Rewrite:
        return lambda data: data and with_ticks(path, data, own)

    return {path: rewrite(path, own) for path, own in change.ticks_by_file(ticks).items()}


def as_done(change: Change, target: Target, receipt: Receipt) -> dict[str, Rewrite]:
    """The rewrites that record the target's receipt and, for a task, its tick."""
    return in_lock(change, {target.id: receipt}) | in_checklist(change, {target.task.id: True} if target.task else {})


def append_decision(
    change: Change, by: str, kind: DecisionKind, target: Target | None, **details: Any
) -> dict[str, Rewrite]:
    task = stamp(Source(target.task.text.encode())) if target and target.task else ""
    decision = DecisionRecord(at=now(), by=by, kind=kind, target=target.id if target else "", task=task, **details)
    return {change.path(DECISIONS): lambda data: with_decision(data, decision)}


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
