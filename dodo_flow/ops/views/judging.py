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
from dodo_flow.ops.openspec.items import has_lock
from dodo_flow.store.results import OWN_FOLDERS, Results

if TYPE_CHECKING:
    from dodo_flow.graph.checkout_keys import CheckoutKeys
    from dodo_flow.graph.project import Project

T = TypeVar("T")


class Judging(Results):
    def __init__(self, root: Path, command: str, own: tuple[str, ...] = OWN_FOLDERS) -> None:
        self._root = root
        self._files = Checkout(root)
        super().__init__(root, self._files, command, own)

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
        """`judge`'s result for each change, or for those in `among`. Call this after every other question.

        Managed changes are judged last, since they ask git, and nothing is kept after that.
        A failure is never kept, as its cause may be in no file: git may be missing, say.
        """
        ids = among or self.change_ids()

        def of(name: str) -> T:
            try:
                return self.of_project(f"change/{name}", shape, lambda project: judge(project, name))
            except FlowError as error:
                if on_failure is None:
                    raise
                return on_failure(name, error)

        found = {name: of(name) for name in sorted(ids, key=lambda name: has_lock(self._files, f"{CHANGES}/{name}"))}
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

        return Project(self._root, self.tree)

    @cached_property
    def checkout(self) -> "CheckoutKeys":
        from dodo_flow.graph.checkout_keys import CheckoutKeys

        return CheckoutKeys(self.project)
