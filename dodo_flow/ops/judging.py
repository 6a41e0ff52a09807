"""Judging every change of a project, and sparing the work for those that are as they were the last time.

A managed change is always judged afresh: its verdict also depends on the code and on the checks that were run.
The graph is imported only when something has to be worked out, since that takes longer than all the rest.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.layout import CHANGES, LOCK
from dodo_flow.base.tree import Checkout, Tree
from dodo_flow.store.results import Results

if TYPE_CHECKING:
    from dodo_flow.graph.project import Project

T = TypeVar("T")


class Judging:
    def __init__(self, root: Path, command: str) -> None:
        self._root = root
        self.files = Checkout(root)
        self._results = Results(root, self.files, command)
        self._follows_from_files = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._follows_from_files:
            self._results.save()

    def of_files(self, key: str, shape: Any, work: Callable[[Tree], T]) -> T:
        """What `work` gives, which must be of the type `shape`."""
        return self._results.get(key, shape, lambda: work(self._results.tree))

    def of_project(self, key: str, shape: Any, work: "Callable[[Project], T]") -> T:
        def worked_out(tree: Tree) -> T:
            result = work(self._recorded)
            self._follows_from_files = not self._recorded.has_asked_git
            return result

        return self.of_files(key, shape, worked_out)

    def of_change(self, name: str, shape: Any, work: "Callable[[Project], T]") -> T:
        return work(self._unrecorded) if self._is_managed(name) else self.of_project(f"change/{name}", shape, work)

    def change_ids(self) -> list[str]:
        """Asking the project for them is also what refuses faulty settings."""
        return self.of_project("changes", list[str], lambda project: project.change_ids())

    def _is_managed(self, name: str) -> bool:
        try:
            return self.files.read(f"{CHANGES}/{name}/{LOCK}") is not None
        except UnreadableError:
            return True

    @cached_property
    def _recorded(self) -> "Project":
        return self._project(self._results.tree)

    @cached_property
    def _unrecorded(self) -> "Project":
        return self._project(self.files)

    def _project(self, tree: Tree) -> "Project":
        from dodo_flow.graph.project import Project

        return Project(self._root, tree)
