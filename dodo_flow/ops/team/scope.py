"""The changes that a team command looks at."""

from dodo_flow.base.tree import Checkout
from dodo_flow.graph.change import WHOLE_PROJECT, Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.run_worktree import worktree_ahead


def names_in(project: Project, change: str | None) -> list[str]:
    """The named change, or else the project itself and every active one."""
    return [project.change(change).id] if change else [WHOLE_PROJECT, *project.change_ids()]


def furthest(change: Change) -> Change:
    """The copy in the change's worktree, where `flow run` has taken it further than the checkout has."""
    if not change.is_whole_project and (root := worktree_ahead(change)):
        there = Project(root, Checkout(root))
        if change.id in there.change_ids():
            return there.change(change.id)
    return change
