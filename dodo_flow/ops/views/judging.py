"""Judging every change of a project, and sparing the work for those whose files are as they were the last time.

The graph is imported only when something has to be worked out, since that takes longer than all the rest.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import CHANGES
from dodo_flow.base.tree import Checkout
from dodo_flow.graph.machine import Machine
from dodo_flow.graph.project_folder import ProjectFolder
from dodo_flow.ops.openspec.items import has_lock
from dodo_flow.store.results import OWN_FOLDERS, Results

if TYPE_CHECKING:
    from dodo_flow.graph.project import Project

T = TypeVar("T")


class Judging(Results):
    def __init__(self, root: Path, command: str, own: tuple[str, ...] = OWN_FOLDERS) -> None:
        self._root = root
        self._command = command
        self._files = Checkout(root)
        # The machine has a folder of its own, so that the project's tells whether git was asked off the record.
        super().__init__(root, self._files, command, own, Machine(ProjectFolder(root)))

    def change_ids(self) -> list[str]:
        """The ids of the active changes. Asking the project for them is also what refuses faulty settings."""
        return self.of_project("changes", list[str], lambda project: project.change_ids())

    def of_changes(
        self,
        shape: Any,
        judge: "Callable[[Project, str], T]",
        on_failure: Callable[[str, FlowError], T] | None = None,
        among: list[str] | None = None,
    ) -> dict[str, T]:
        """`judge`'s result for each change, or for those in `among`.

        Managed changes are kept in a file of their own. They depend on the code, and an edit to it should not
        outdate the others. A failure is never kept, as its cause may be in no file: git may be missing, say.
        """

        def of(judging: Judging, name: str) -> T:
            try:
                return judging.of_project(f"change/{name}", shape, lambda project: judge(project, name))
            except FlowError as error:
                if on_failure is None:
                    raise
                return on_failure(name, error)

        ids = among or self.change_ids()
        found = {name: of(self, name) for name in ids if not has_lock(self._files, f"{CHANGES}/{name}")}
        if managed := [name for name in ids if name not in found]:
            with Judging(self._root, f"{self._command}-managed") as apart:
                found |= {name: of(apart, name) for name in managed}
        return {name: found[name] for name in ids}

    def of_project(self, key: str, shape: Any, work: "Callable[[Project], T]") -> T:
        def worked_out() -> T:
            result = work(self.project)
            if self.project.has_asked_git:
                self.stop_keeping()
            return result

        return self.get(key, shape, worked_out)

    @cached_property
    def project(self) -> "Project":
        from dodo_flow.graph.project import Project

        return Project(self._root, self.tree, self.machine.as_a(Machine))
