"""Finding files and tests that are no longer where a proof says. Only this asks git, and only once one is missed."""

import re
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dodo_flow.base.commands import Check
from dodo_flow.base.tree import Tree

if TYPE_CHECKING:
    from dodo_flow.workspace.git import Repository

_RENAMES = ("--find-renames", "--diff-filter=R", "--name-status", "-z", "--no-relative")
_MOST_MOVES = 20


class Moves:
    def __init__(self, tree: Tree, repository: "Callable[[], Repository | None]") -> None:
        self._tree = tree
        self._find_repository = repository
        self.has_asked_git = False
        """Whether an answer has come from anything but the tree."""
        self._renames_in = cache(self._renames_of_commit)
        self.place_of = cache(self._place_of)
        """Where a file is now. One that is gone keeps its path."""

    def files_with(self, word: str) -> list[str]:
        """The project's files that hold `word`, untracked ones included."""
        if (repository := self._repository()) is None:
            return []
        search = ("grep", "-lIzF", "--untracked", "--full-name", "-e", word, "--", repository.prefix or ".")
        return [repository.to_project(path) for path in (repository.git.maybe(*search) or "").split("\0")[:-1]]

    def _repository(self) -> "Repository | None":
        self.has_asked_git = True
        return self._find_repository()

    def _place_of(self, path: str) -> str:
        place: str | None = path
        for _ in range(_MOST_MOVES):
            if place is None or self._exists(place):
                return place or path
            place = self._uncommitted.get(place) or self._committed_move(place)
        return path

    def _exists(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in self._tree.listing(folder)

    @cached_property
    def _uncommitted(self) -> dict[str, str]:
        return self._renames("diff", *_RENAMES, "HEAD", "--")

    def _committed_move(self, path: str) -> str | None:
        if (repository := self._repository()) is None:
            return None
        deleting = ("log", "-1", "--format=%H", "--no-renames", "--no-follow", "--diff-filter=D", "HEAD", "--")
        commit = repository.git.maybe(*deleting, f":(literal){repository.prefix}{path}")
        return self._renames_in(commit).get(path) if commit else None

    def _renames_of_commit(self, commit: str) -> dict[str, str]:
        return self._renames("diff-tree", "-r", "--no-commit-id", *_RENAMES, commit)

    def _renames(self, *command: str) -> dict[str, str]:
        if (repository := self._repository()) is None:
            return {}
        fields = (repository.git.maybe(*command) or "").split("\0")[:-1]
        pairs = zip(fields[1::3], fields[2::3], strict=True)
        return {repository.to_project(old): repository.to_project(new) for old, new in pairs}


def redirected(check: Check, moves: Mapping[str, str]) -> Check:
    """The check with each moved file's new path, or module name. A path that a shell would interpret is not put in."""
    run, inside = check.run, "" if check.cwd == "." else f"{check.cwd.rstrip('/')}/"
    for paths in moves.items():
        old, new = (path.removeprefix(inside) for path in paths)
        if re.fullmatch(r"\w[\w./-]*", new):
            run = re.sub(rf"(?<![\w/.-])(\./)?{re.escape(old)}(?![\w/.-])", rf"\g<1>{new}", run)
            if old.endswith(".py"):
                old, new = (path.removesuffix(".py").replace("/", ".") for path in (old, new))
                run = re.sub(rf"(?<![\w/.-]){re.escape(old)}(?![\w/-]|\.py\b)", new, run)
    return replace(check, run=run)
