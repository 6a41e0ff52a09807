"""Mending a damaged lock. Whatever cannot be shown to match the files ends up stale, never fresh."""

from collections import defaultdict

from msgspec import Struct

from dodo_flow.base.errors import FlowError, UnreadableError
from dodo_flow.base.layout import CHANGES, DECISIONS, LOCK, OPENSPEC, SPECS
from dodo_flow.documents.decisions import without_merge_markers
from dodo_flow.engine.landing.checkout import replacing, rewrite_files, writing
from dodo_flow.graph.change import WHOLE_PROJECT, Change
from dodo_flow.graph.fingerprints import Source, differing
from dodo_flow.graph.inputs import changed_inputs, outputs_of
from dodo_flow.graph.migration import Migration
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target
from dodo_flow.store import lock
from dodo_flow.store.lock import NewerLockError, Receipt, Receipts
from dodo_flow.workspace.git import literal

_LOST = Receipt(lost=True)


class Repair(Struct):
    kept: list[str]
    lost: list[str]
    copy: str
    """Where the damaged file is kept."""


def managed_changes(project: Project) -> list[str]:
    folders = {WHOLE_PROJECT: OPENSPEC} | {name: f"{CHANGES}/{name}" for name in project.change_ids()}
    return [name for name, folder in folders.items() if project.tree.read(f"{folder}/{LOCK}") is not None]


def join_decisions(change: Change) -> bool:
    """Keep both sides of a merge conflict in the decisions, and say whether there was one."""
    path = change.path(DECISIONS)
    if without_merge_markers(data := change.tree.read(path)) == data:
        return False
    with writing(change.project, change.id):
        rewrite_files(change.project, {path: without_merge_markers})
    return True


def repair(change: Change) -> Repair | None:
    """Mend the lock, or return None if it is sound. Either way, a landing that a crash cut short is finished."""
    with writing(change.project, change.id):
        change = change.reread()
        if not _is_damaged(change):
            return None
        _refuse_while_documents_conflict(change)
        damaged = change.tree.read(change.lock_path) or b""
        readable: dict[str, list[Receipt]] = defaultdict(list)
        for key, receipt in _salvaged(change, damaged):
            readable[key] += [receipt] if receipt not in readable[key] else []
        mended = _choose(change, readable)
        content = change.project.local.content
        copy = content.folder / content.put(damaged)
        rewrite_files(change.project, {change.lock_path: replacing(change.lock_path, damaged, lock.render(mended))})
    lost = [key for key, receipt in mended.items() if receipt.lost]
    return Repair([key for key in mended if key not in lost], lost, str(copy))


def _salvaged(change: Change, damaged: bytes) -> list[tuple[str, Receipt]]:
    entries = list(lock.salvage(Source(damaged).text))
    if not lock.is_first_version(damaged):
        return entries
    migration = Migration(change, dict(entries))
    return [(key, migration.receipt(receipt)) for key, receipt in entries]


def _is_damaged(change: Change) -> bool:
    try:
        _ = change.receipts
    except NewerLockError:
        raise
    except UnreadableError:
        return True
    return False


def _refuse_while_documents_conflict(change: Change) -> None:
    """Refuse while a document has merge markers: no receipt would match it, and a dropped one is paid for again."""
    if (repository := change.project.repository) is None:
        return
    places = literal(repository.prefix + folder for folder in (change.dir, SPECS))
    unmerged = repository.git.fields("diff-files", "--name-only", "-z", "--diff-filter=U", "--", *places)
    documents = (
        path for path in map(repository.to_project, unmerged) if path.rpartition("/")[2] not in (LOCK, DECISIONS)
    )
    if left := [path for path in documents if b"\n>>>>>>> " in (change.tree.read(path) or b"")]:
        raise FlowError(f"There are still merge markers in {', '.join(left)}", "Resolve those, then run: flow repair")


def _choose(change: Change, readable: dict[str, list[Receipt]]) -> Receipts:
    def assessed(receipts: Receipts) -> Assessment:
        return Assessment(change.with_files({change.lock_path: lock.render(receipts)}))

    bare = assessed({})
    mended = {
        key: max(each, key=lambda receipt: len(receipt.patches))
        for key, each in readable.items()
        if key not in bare.targets
    }
    for target in bare.targets.values():
        # A verdict's inputs are the receipts of the tasks before it.
        assessment = assessed(mended) if target.kind in ("verdict", "action") else bare
        if receipt := _best(assessment, target, readable.get(target.id, [])):
            mended[target.id] = receipt
    return mended


def _best(assessment: Assessment, target: Target, entries: list[Receipt]) -> Receipt | None:
    inputs, outputs = assessment.inputs(target), outputs_of(assessment.change, target)
    describing = [each for each in entries if not differing(each.outputs, outputs)]
    if matching := [each for each in describing if not differing(each.inputs, inputs)]:
        return min(matching, key=lambda each: each.verdict == "pass")
    if stale := [each for each in describing or entries if changed_inputs(each.inputs, inputs)]:
        return stale[0]
    if len(entries) == 1 and not differing(entries[0].inputs, inputs):
        return entries[0]
    would_be_adopted = (target.kind == "document" and outputs) or (target.task and target.task.ticked)
    return _LOST if entries or would_be_adopted else None
