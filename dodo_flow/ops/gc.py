"""Bounding the local folder. What goes can be made again, though perhaps for a call; a person's text never goes."""

import contextlib
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from dodo_flow.base import mutex
from dodo_flow.base.layout import CHANGES, LOCK, OPENSPEC
from dodo_flow.graph.project import Project
from dodo_flow.store.history import History
from dodo_flow.store.notes import Candidate, CheckRun, Versions
from dodo_flow.workspace import inventory
from dodo_flow.workspace.workspace import pool_folder

_HASH = re.compile(rb"[0-9a-f]{32,64}")
_DAY = 24 * 60 * 60
# A running build stores content a moment before it stores what refers to it.
_GRACE_SECONDS = 60 * 60


class Freed(Struct):
    """In bytes."""

    transcripts: int
    notes: int
    content: int
    workspaces: int


def collect(project: Project, *, days: float, transcript_bytes: int, dry_run: bool) -> Freed:
    local, before = project.local, time.time() - days * _DAY
    active = project.change_ids()
    notes = list(local.notes_folder.glob("*/*/*.json"))
    spent = {file for file in notes if file.stat().st_mtime < before and _is_dispensable(file, active)}
    locks = (project.tree.read(f"{folder}/{LOCK}") for folder in (OPENSPEC, *(f"{CHANGES}/{name}" for name in active)))
    referring = [*filter(None, locks), *(file.read_bytes() for file in notes if file not in spent)]
    referred = {key.decode() for data in referring for key in _HASH.findall(data)}
    settled = min(before, time.time() - _GRACE_SECONDS)
    loose = [
        file for file in local.content.folder.glob("*") if file.name not in referred and file.stat().st_mtime < settled
    ]
    return Freed(
        History(local.path).prune(before=before, keep_bytes=transcript_bytes, dry_run=dry_run),
        _remove(spent, dry_run),
        _remove(loose, dry_run),
        sum(_remove([slot], dry_run) for slot in _idle_workspaces(project)),
    )


def _is_dispensable(note: Path, active: list[str]) -> bool:
    """The versions that flow replaced may be the only copy of what a person wrote, and a candidate builds on it."""
    kind, change = note.name.partition("-")[0], note.parent.parent.name
    return kind == CheckRun.__name__ or (change not in active and kind not in (Versions.__name__, Candidate.__name__))


def _idle_workspaces(project: Project) -> Iterator[Path]:
    """Each is locked while it is yielded."""
    for slot in pool_folder(project.repository).glob("[0-9]*/") if project.repository else []:
        if slot.is_dir() and slot.name.isdecimal():
            with contextlib.suppress(BlockingIOError), mutex.held(slot.with_suffix(".lock"), wait=False):
                yield slot


def _remove(paths: Iterable[Path], dry_run: bool) -> int:
    size = 0
    for path in paths:
        size += sum(file.lstat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))
        if not dry_run:
            inventory.remove(path)
    return size
