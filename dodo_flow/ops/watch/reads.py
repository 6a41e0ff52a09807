"""Which files a verdict rests on.

Nothing here knows what a workflow declares. Whatever was read to judge a change is what gets watched, so the two
cannot disagree.
"""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from msgspec import Struct

from dodo_flow.base.tree import Checkout
from dodo_flow.store.recorded_tree import RecordedTree
from dodo_flow.store.recording import Question


class Reads(Struct, frozen=True):
    """Absolute paths, present or not: files, folders read to any depth, and folders of which only the top was."""

    files: frozenset[str] = frozenset()
    trees: frozenset[str] = frozenset()
    listings: frozenset[str] = frozenset()

    def include(self, path: str) -> bool:
        if path in self.files or os.path.dirname(path) in self.listings:
            return True
        # Wildcards pass over hidden files, which is where editors and flow keep their temporary ones.
        if any(is_within(path, tree) and "/." not in path[len(tree) :] for tree in self.trees):
            return True
        return any(is_within(each, path) for each in (*self.files, *self.trees, *self.listings))


class RecordedCheckout(RecordedTree):
    """A checkout that notes each path asked for, be the answer a file, an absence or an error."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._asked: set[Question] = set()
        super().__init__(Checkout(root), self._asked.add)

    def reads(self) -> Reads:
        def asked_by(*methods: str) -> frozenset[str]:
            return places(f"{self._root}/{path}".rstrip("/") for method, path in self._asked if method in methods)

        return Reads(files=asked_by("read"), trees=asked_by("files"), listings=asked_by("folders", "listing"))


def places(paths: Iterable[str | Path]) -> frozenset[str]:
    """Each path, and where it leads if it passes through a link."""

    @cache
    def resolved(path: str) -> str:
        """As `realpath`, but each folder is looked at only once."""
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or os.path.islink(path):
            return os.path.realpath(path)
        return os.path.join(resolved(folder), name)

    return frozenset(place for path in map(str, paths) for place in (path, resolved(path)))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")
