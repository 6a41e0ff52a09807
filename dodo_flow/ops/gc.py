"""Bounding the local folder. What goes can be made again, though perhaps for a call; a person's text never goes."""

import contextlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from dodo_flow.base import mutex
from dodo_flow.base.layout import CHANGES, LOCK, OPENSPEC
from dodo_flow.graph.change import WHOLE_PROJECT
from dodo_flow.graph.project import Project
from dodo_flow.store.history import History
from dodo_flow.store.notes import Candidate, CheckRun, Drained, Pushed, Versions
from dodo_flow.workspace import inventory
from dodo_flow.workspace.workspace import pool_folder

_HASH = re.compile(rb"[0-9a-f]{32,64}")
_DAY = 24 * 60 * 60
# A running build stores content a moment before it stores what refers to it.
_GRACE_SECONDS = 60 * 60
# A replaced version or a report may be the only copy of what a person wrote. The others build on those.
_ALWAYS_KEPT = {kind.__name__ for kind in (Versions, Candidate, Pushed, Drained)}


class Freed(Struct):
    """The bytes that were freed, by kind."""

    transcripts: int
    notes: int
    content: int
    workspaces: int


def collect(project: Project, *, days: float, transcript_bytes: int, dry_run: bool) -> Freed:
    project.refuse_if_git_fails()
    local, before = project.local, time.time() - days * _DAY
    transcripts = History(local.path).prune(before=before, keep_bytes=transcript_bytes, dry_run=dry_run)
    notes, content = _collect_notes_and_content(project, before, dry_run) if local.path.exists() else (0, 0)
    return Freed(transcripts, notes, content, _remove(_idle_workspaces(project), dry_run))


def _collect_notes_and_content(project: Project, before: float, dry_run: bool) -> tuple[int, int]:
    local, active = project.local, project.change_ids()
    locks = (project.tree.read(f"{folder}/{LOCK}") for folder in (OPENSPEC, *(f"{CHANGES}/{name}" for name in active)))
    referring, spent = list(filter(None, locks)), []
    for note in local.notes_folder.glob("*/*/*.json"):
        with contextlib.suppress(FileNotFoundError):  # A build forgets notes as it goes.
            if note.stat().st_mtime < before and _is_dispensable(note, [WHOLE_PROJECT, *active]):
                spent.append(note)
            else:
                referring.append(note.read_bytes())
    referred = {key.decode() for data in referring for key in _HASH.findall(data)}
    settled = min(before, time.time() - _GRACE_SECONDS)
    with local.content.locked():
        loose = (file for file in local.content.folder.glob("*") if file.name not in referred)
        return _remove(spent, dry_run), _remove((file for file in loose if file.stat().st_mtime < settled), dry_run)


def _is_dispensable(note: Path, active: list[str]) -> bool:
    kind, change = note.name.partition("-")[0], note.parent.parent.name
    return kind == CheckRun.__name__ or (change not in active and kind not in _ALWAYS_KEPT)


def _idle_workspaces(project: Project) -> Iterator[Path]:
    """Yield each workspace that no build is using, and hold its lock meanwhile."""
    for slot in pool_folder(project.repository).glob("[0-9]*/") if project.repository else []:
        if slot.is_dir() and slot.name.isdecimal():
            with contextlib.suppress(BlockingIOError), mutex.held(slot.with_suffix(".lock"), wait=False):
                yield slot


def _remove(paths: Iterable[Path], dry_run: bool) -> int:
    size = 0
    for path in paths:
        size += _size(path)
        if not dry_run:
            inventory.remove(path)
    return size


def _size(path: Path) -> int:
    below = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    return sum(os.lstat(file).st_size for file in (below if path.is_dir() else [str(path)]))
