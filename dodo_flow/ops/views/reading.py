"""Finding the copy of a change that a view should show, which is not always the one in the user's checkout."""

from pathlib import Path

from dodo_flow.graph.change import Change
from dodo_flow.graph.commands import is_run_worktree
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.activity import under_way
from dodo_flow.graph.status.archived import archived_change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.run_worktree import worktree_ahead
from dodo_flow.queue.worktree import Worktree


def as_it_stands(change: Change) -> Change:
    """The change as `flow run` has it in a worktree, if the run is at work there, has gone further or has failed."""
    root = None if change.is_whole_project else _at_work_in(change) or worktree_ahead(change) or _failed_in(change)
    if root is None:
        return change
    there = Project.at(root)
    return Change(there, change.id) if change.id in there.change_ids() else archived_change(there, change.id) or change


def active_or_archived(project: Project, name: str) -> Change:
    archived = None if name in project.change_ids() else archived_change(project, name)
    return archived or as_it_stands(Change.of(project, name))


def _failed_in(change: Change) -> Path | None:
    """A change that only a run has begun has no lock in the checkout, where nothing is known of its failures."""
    if change.managed or change.project.repository is None:
        return None
    worktree = Worktree(change.project, change.id)
    if not worktree.exists or change.id not in (there := worktree.project()).change_ids():
        return None
    assessment = Assessment(Change(there, change.id))
    return worktree.root if (focus := assessment.focus) and assessment[focus.id].failure else None


def _at_work_in(change: Change) -> Path | None:
    build = under_way(change.project, change.id)
    return Path(build.root) if build and is_run_worktree(Path(build.root)) else None
