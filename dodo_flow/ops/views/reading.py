"""Finding the copy of a change that a view should show, which is not always the one in the user's checkout."""

from pathlib import Path

from dodo_flow.graph.change import Change
from dodo_flow.graph.commands import is_run_worktree
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.activity import under_way
from dodo_flow.graph.status.on_record import ChangeOnRecord, archived_change
from dodo_flow.ops.run_worktree import command_to_go_on, is_edited_here, worktree_ahead
from dodo_flow.queue.pushed import pushed_changes
from dodo_flow.queue.worktree import Worktree
from dodo_flow.store.glance import named_on_remotes
from dodo_flow.workspace.git_tree import GitTree


def as_it_stands(change: Change, *, may_be_pushed: bool = True) -> Change:
    """The change where it has gone furthest: in the checkout, in a worktree of `flow run`, or on a remote."""
    if change.is_whole_project or change.abandoned:
        return change
    if root := _at_work_in(change):
        return _in_worktree(change, root)
    root = worktree_ahead(change) or _left_to_the_run(change)
    return (_on_a_remote(change, root) if may_be_pushed else None) or (_in_worktree(change, root) if root else change)


def active_or_archived(project: Project, name: str) -> Change:
    archived = None if name in project.change_ids() else archived_change(project, name)
    return archived or as_it_stands(Change.of(project, name))


def _in_worktree(change: Change, root: Path) -> Change:
    there = Project.at(root)
    if change.id in there.change_ids():
        return Change(there, change.id)
    if archived := archived_change(there, change.id):
        archived.branch = Worktree(change.project, change.id).branch
        archived.way_on = f"It is archived on {archived.branch}. To take it further, run: {command_to_go_on(change)}"
    return archived or change


def _on_a_remote(change: Change, worktree: Path | None) -> ChangeOnRecord | None:
    """The remote's copy, unless the worktree has all of that and the change is still active there."""
    project = change.project
    if not (pushed := pushed_changes(project, named_on_remotes(project.root, [change.id])).get(change.id)):
        return None
    if worktree and (worktree / change.dir).is_dir() and Worktree(project, change.id).contains(pushed.commit):
        return None
    there = project.seen_through(GitTree.of_commit(project.require_repository(), pushed.commit))
    found = archived_change(there, change.id) if pushed.is_archived else ChangeOnRecord(there, change.dir)
    if found:
        found.way_on, found.branch = f"{pushed.reason}. {pushed.next}", pushed.branch
    return found


def _at_work_in(change: Change) -> Path | None:
    build = under_way(change.project, change.id)
    return Path(build.root) if build and is_run_worktree(Path(build.root)) else None


def _left_to_the_run(change: Change) -> Path | None:
    """The change's worktree, if nobody has touched the plan in the checkout since a run took it there."""
    if change.project.repository is None or not (worktree := Worktree(change.project, change.id)).exists:
        return None
    return None if is_edited_here(change) else worktree.root
