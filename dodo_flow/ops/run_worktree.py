"""Whether `flow run` holds work on a change that the user's checkout lacks. Building here would pay for it again."""

import shlex
from pathlib import Path

from dodo_flow.base.errors import WaitingError
from dodo_flow.base.layout import LOCK
from dodo_flow.graph.change import Change


def worktree_ahead(change: Change) -> Path | None:
    """The project's root in the change's worktree, if its branch has gained more than receipts."""
    repository = change.project.repository
    if repository is None or not (repository.common_dir / "worktrees").is_dir():
        return None
    from dodo_flow.queue.worktree import Worktree

    worktree = Worktree(change.project, change.id)
    if not worktree.exists or not (fork := repository.git.maybe("merge-base", "HEAD", worktree.ref)):
        return None
    gained = (repository.to_project(each.path) for each in repository.differences(fork, worktree.ref))
    return worktree.root if any(path != change.path(LOCK) for path in gained) else None


def refuse_if_behind(change: Change, verb: str) -> None:
    if root := worktree_ahead(change):
        there = shlex.join(["flow", "-C", str(root), verb, "-c", change.id])
        problem = f"`flow run` has work on {change.id} that your checkout lacks"
        raise WaitingError(problem, f"Go on there: {there}\nTo start afresh, remove that worktree and its branch.")
