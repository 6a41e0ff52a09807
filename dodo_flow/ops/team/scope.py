"""The changes that a team command looks at."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.change import WHOLE_PROJECT, Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.run_worktree import worktree_ahead

T = TypeVar("T")


def names_in(project: Project, change: str | None) -> list[str]:
    """The named change, or else the project itself and every active one."""
    return [Change.of(project, change).id] if change else [WHOLE_PROJECT, *project.change_ids()]


def of_each(
    project: Project, names: Iterable[str], read: Callable[[Change], T], unreadable: list[str] | None
) -> Iterator[T]:
    """Yield `read` of each change. Given the list `unreadable`, a failure is added there and hides no other change."""
    for name in names:
        try:
            yield read(Change(project, name))
        except FlowError as error:
            if unreadable is None:
                raise
            unreadable.append(f"{name}: {error}")


def furthest(change: Change) -> Change:
    """The change as its worktree has it, if `flow run` has taken it further there, or else `change` itself."""
    if not change.is_whole_project and (root := worktree_ahead(change)):
        there = Project.at(root)
        if change.id in there.change_ids():
            return Change.of(there, change.id)
    return change
