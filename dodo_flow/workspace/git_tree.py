"""The index and commits as read-only trees, so that they are judged by the same code as the checkout."""

import os
from bisect import bisect_left

from dodo_flow.base.layout import CHANGES
from dodo_flow.base.tree import Tree
from dodo_flow.workspace.git import SUBMODULE, Git, Repository
from dodo_flow.workspace.index import Index


class GitTree(Tree):
    def __init__(self, repository: Repository, entries: dict[str, str]) -> None:
        self._git = repository.git
        self._ids = {
            path.removeprefix(repository.prefix): entry.split()[1]
            for path, entry in entries.items()
            if not entry.startswith(SUBMODULE)
        }
        self._paths = sorted(self._ids)
        self._contents: dict[str, bytes] = {}

    @classmethod
    def of_commit(cls, repository: Repository, commit: str) -> "GitTree":
        return cls(repository, repository.tree_entries(commit, [repository.prefix or "."]))

    @classmethod
    def of_index(cls, repository: Repository) -> "GitTree":
        return cls(repository, staging_area(repository).entries([repository.prefix or "."]))

    def read(self, path: str) -> bytes | None:
        if path in self._ids and path not in self._contents:
            # Whoever reads one file of a change reads the rest, and one git process can fetch them all.
            change = "/".join(path.split("/")[:3])
            siblings = self.files(change) if path.startswith(f"{CHANGES}/") else []
            self._fetch([path, *(sibling for sibling in siblings if sibling.endswith((".md", ".lock", ".yaml")))])
        return self._contents.get(path)

    def files(self, folder: str) -> list[str]:
        if not folder:
            return self._paths
        # "0" is the character after "/".
        return self._paths[bisect_left(self._paths, f"{folder}/") : bisect_left(self._paths, f"{folder}0")]

    def _fetch(self, paths: list[str]) -> None:
        output = self._git("cat-file", "--batch", stdin="".join(f"{self._ids[path]}\n" for path in paths).encode())
        position = 0
        for path in paths:
            start = output.index(b"\n", position) + 1
            end = start + int(output[position:start].split()[2])
            self._contents[path], position = output[start:end], end + 1


def staging_area(repository: Repository) -> Index:
    """What the next commit would hold. `git commit -a` shows hooks a temporary index, by GIT_INDEX_FILE."""
    named = os.environ.get("GIT_INDEX_FILE")
    return Index(Git(repository.top, {"GIT_INDEX_FILE": named}) if named else repository.git)
