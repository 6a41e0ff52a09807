"""The index and commits as read-only trees, so that they are judged by the same code as the checkout."""

import os
import posixpath
from bisect import bisect_left
from collections.abc import Callable
from functools import partial

from dodo_flow.base import patterns
from dodo_flow.base.layout import ARCHIVE, CHANGES
from dodo_flow.base.tree import Tree, refuse_if_too_large
from dodo_flow.workspace.git import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, GitProgram, Repository, literal
from dodo_flow.workspace.index import Index

_FETCHES_BEFORE_ALL = 8
_LINKS_FOLLOWED = 8


class GitTree(Tree):
    def __init__(
        self, repository: Repository, entries: dict[str, str], look_up: Callable[[list[str]], dict[str, str]]
    ) -> None:
        """`entries` are the root's own. `look_up` gives those of paths outside the root, which few callers ask for."""
        self._prefix, self._look_up = repository.prefix, look_up
        self._looked_up: set[str] = set()
        self._git = repository.git
        self._entries = {
            path.removeprefix(self._prefix): entry for path, entry in entries.items() if not entry.startswith(SUBMODULE)
        }
        self._paths = sorted(self._entries)
        self._contents: dict[str, bytes] = {}
        self._fetches = 0

    @classmethod
    def of_commit(cls, repository: Repository, commit: str) -> "GitTree":
        return cls(
            repository,
            repository.files_below(commit, [repository.prefix or "."]),
            partial(repository.tree_entries, commit),
        )

    @classmethod
    def of_index(cls, repository: Repository) -> "GitTree":
        index = staging_area(repository)
        entries = index.entries([repository.prefix or "."])
        # What `git add -N` announced is in the index, but will not be in the commit.
        announced = ("diff-files", "--name-only", "-z", "--diff-filter=A", "--")
        for path in index.git.fields(*announced, *literal([f"{repository.prefix}openspec"])):
            del entries[path]
        return cls(repository, entries, index.entries)

    @property
    def prefix(self) -> str:
        return self._prefix

    def read(self, path: str) -> bytes | None:
        """A file's bytes, or None. As on disk, a link to a file gives that file's bytes."""
        for _ in range(_LINKS_FOLLOWED):
            data = self._blob(path)
            refuse_if_too_large(path, len(data or b""))
            if data is None or not self._entries[path].startswith(SYMLINK):
                return data
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(data)))
        return None

    def files(self, folder: str) -> list[str]:
        if not folder:
            return self._paths
        # "0" is the character after "/".
        return self._paths[bisect_left(self._paths, f"{folder}/") : bisect_left(self._paths, f"{folder}0")]

    def listing(self, folder: str) -> list[str]:
        """Steps over what lies deeper, so that the top of a large tree costs little."""
        below, start = self.files(folder), len(folder) + 1 if folder else 0
        names, at = [], 0
        while at < len(below):
            name, slash, _ = below[at][start:].partition("/")
            names.append(name + slash)
            at = bisect_left(below, f"{below[at][:start]}{name}0", at) if slash else at + 1
        return names

    def _blob(self, path: str) -> bytes | None:
        if 0 < patterns.climb(path) <= self.depth and path not in self._looked_up:
            self._looked_up.add(path)
            from_top = posixpath.normpath(self.prefix + path)
            if (entry := self._look_up([from_top]).get(from_top, "")).startswith((REGULAR, EXECUTABLE)):
                self._entries[path] = entry
        if path in self._entries and path not in self._contents:
            # One git process can fetch many files. Whoever reads one of a change reads the rest, and whoever has
            # read several changes is probably reading them all.
            self._fetches += 1
            near = self.files("/".join(path.split("/")[:3])) if path.startswith(f"{CHANGES}/") else []
            if self._fetches == _FETCHES_BEFORE_ALL:
                near = [each for each in self.files("openspec") if not each.startswith(f"{ARCHIVE}/")]
            self._fetch([path, *(each for each in near if each.endswith((".md", ".lock", ".yaml")))])
        return self._contents.get(path)

    def _fetch(self, paths: list[str]) -> None:
        ids = "".join(f"{self._entries[path].split()[1]}\n" for path in paths)
        output = self._git("cat-file", "--batch", stdin=ids.encode())
        position = 0
        for path in paths:
            start = output.index(b"\n", position) + 1
            end = start + int(output[position:start].split()[2])
            self._contents[path], position = output[start:end], end + 1


def staging_area(repository: Repository) -> Index:
    """What the next commit would hold. `git commit -a` shows hooks a temporary index, by GIT_INDEX_FILE."""
    named = os.environ.get("GIT_INDEX_FILE")
    return Index(GitProgram(repository.top, {"GIT_INDEX_FILE": named}) if named else repository.git)
