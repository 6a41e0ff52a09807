"""Changing several files as one step. The plan is on disk first, so that the next run can finish it."""

import contextlib
import os
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError
from dodo_flow.base.files import temporary_beside, write_atomically

FileKind = Literal["file", "executable", "symlink"]


class Edit(Struct):
    """One file's next content. None means absent; with no `kind`, a file keeps its permissions."""

    path: str
    before: bytes | None
    after: bytes | None
    kind: FileKind | None = None


class Move(Struct):
    """A folder to rename once the edits are made."""

    source: str
    destination: str


class PlannedCommit(Struct):
    """The commit that the edits belong to, and the index entries (`mode id`, or "") before and after it."""

    id: str
    index: dict[str, tuple[str, str]]


class WritePlan(Struct):
    edits: list[Edit]
    moves: list[Move] = []
    commit: PlannedCommit | None = None


class Journal:
    """The one unfinished plan for the files below `root`. The caller holds the landing lock."""

    def __init__(self, file: Path, root: Path) -> None:
        self._file = file
        self._root = root

    def pending(self) -> WritePlan | None:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=WritePlan) if self._file.exists() else None
        except msgspec.DecodeError as error:
            fix = "Delete it, and see with `git status` what an interrupted write has left."
            raise FlowError(f"The journal {self._file} is damaged ({error})", fix) from None

    def begin(self, plan: WritePlan) -> None:
        for edit in plan.edits:
            within = self._root / ("../" * patterns.climb(edit.path))
            if not (self._root / edit.path).parent.resolve().is_relative_to(within.resolve()):
                raise FlowError(f"{edit.path} is behind a link that leaves the project", "Replace the link.")
        write_atomically(self._file, msgspec.json.encode(plan))

    def complete(self, plan: WritePlan) -> list[str]:
        """Carry out what remains of `plan`, and return the files that someone else has changed meanwhile.

        Those stay as they are. A commit cannot be taken back, so its other files go ahead; any other plan is undone.
        """
        if plan.moves and not any((self._root / move.source).exists() for move in plan.moves):
            self.discard()
            return []
        twins = case_twins(edit.path for edit in plan.edits)
        foreign = [edit.path for edit in plan.edits if self._content(edit, twins) not in (edit.before, edit.after)]
        if foreign and plan.commit is None:
            plan = WritePlan([Edit(edit.path, edit.after, edit.before) for edit in plan.edits])
        # Deletions go first, as a file may be making way for a folder of the same name.
        for edit in sorted(plan.edits, key=lambda edit: edit.after is not None):
            self._make(edit, self._content(edit, twins))
        for move in plan.moves:
            source, destination = self._root / move.source, self._root / move.destination
            if source.exists() and not destination.exists():
                destination.parent.mkdir(parents=True, exist_ok=True)
                source.rename(destination)
        self.discard()
        return foreign

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)

    def outdated(self, edits: Iterable[Edit]) -> list[str]:
        """The files that no longer hold what the edits were made from."""
        return [edit.path for edit in edits if content_of(self._root / edit.path) != edit.before]

    def _content(self, edit: Edit, twins: Collection[str]) -> bytes | None:
        return content_as_spelled(self._root, edit.path) if edit.path in twins else content_of(self._root / edit.path)

    def _make(self, edit: Edit, current: bytes | None) -> None:
        path = self._root / edit.path
        if current != edit.before:
            return
        if edit.after is not None and not path.is_symlink():
            for empty_folder, _, _ in os.walk(path, topdown=False):
                os.rmdir(empty_folder)
        if edit.after is None:
            if current is not None:
                path.unlink()
            with contextlib.suppress(OSError):
                for folder in Path(edit.path).parents[:-1]:
                    (self._root / folder).rmdir()
        elif edit.kind == "symlink":
            path.parent.mkdir(parents=True, exist_ok=True)
            link = temporary_beside(path)
            link.unlink(missing_ok=True)
            link.symlink_to(os.fsdecode(edit.after))
            link.replace(path)
        else:
            write_atomically(path, edit.after, executable=edit.kind == "executable" if edit.kind else None)


def case_twins(paths: Iterable[str]) -> set[str]:
    """The paths that differ from another only in letter case. On some disks, such as macOS's, both name one file."""
    distinct = set(paths)
    counts = Counter(map(str.casefold, distinct))
    return {path for path in distinct if counts[path.casefold()] > 1}


def content_as_spelled(root: Path, path: str) -> bytes | None:
    """`content_of` the path, but None if the disk has that path in other letter case."""
    content, steps = content_of(root / path), (Path(path), *Path(path).parents[: -1 - patterns.climb(path)])
    return content if content is None or all(step.name in os.listdir(root / step.parent) for step in steps) else None


def content_of(path: Path) -> bytes | None:
    """What git would store: a file's bytes, or a link's target."""
    if path.is_symlink():
        return os.fsencode(os.readlink(path))
    return path.read_bytes() if path.is_file() else None
