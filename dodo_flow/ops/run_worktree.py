"""Work on a change that the checkout lacks, in a worktree or on a remote. Building here would pay for it again."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.base.errors import WaitingError
from dodo_flow.base.layout import LOCK
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.workspace.git import Repository, literal

if TYPE_CHECKING:
    from dodo_flow.queue.pushed import Pushed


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
    root = worktree_ahead(change)
    if pushed := _pushed_beyond_the_worktree(change):
        raise WaitingError(pushed.reason, pushed.next)
    if root:
        problem = f"`flow run` has work on {change.id} that your checkout lacks"
        if not (root / change.dir).is_dir():
            raise WaitingError(problem, Advice("To bring its branch up to date, run: ", command_to_go_on(change)))
        there = FlowCommand(verb, change=change.id, place=str(root))
        advice = Advice("Go on there: ", there, "\nTo start afresh, remove that worktree and its branch.")
        raise WaitingError(problem, advice)


def where_it_is_decided(change: Change, verb: str) -> Change:
    """The change that a person's approval or answer is for: the worktree's, if that has gone further.

    If the checkout's plan was edited too, there are two versions, and only the person can say which is meant.
    """
    root = worktree_ahead(change)
    if root and (root / change.dir).is_dir() and not (is_edited_here(change) or _pushed_beyond_the_worktree(change)):
        return Change.of(Project.at(root), change.id)
    refuse_if_behind(change, verb)
    return change


def is_edited_here(change: Change) -> bool:
    """Whether someone has touched the plan in the checkout since a run took it to the change's branch."""
    from dodo_flow.engine.shipping.branches import branch_of
    from dodo_flow.queue.outcomes import uncommitted_in

    repository, branch = change.project.require_repository(), branch_of(change.project, change.id)
    own = literal([repository.prefix + change.dir])
    committed = repository.git.maybe("rev-list", "-1", f"refs/heads/{branch}..HEAD", "--", *own)
    return bool(committed or uncommitted_in(repository, [change.dir]))


def opened_where_furthest(change: Change, vet: Callable[[Change], object]) -> Change:
    """The change, ready to be written, in its worktree if its branch has gone further.

    An archived one is reopened, unless `vet` raises on seeing it: a refused command must leave the branch as it was.
    """
    pushed = _pushed_beyond_the_worktree(change)
    if not pushed and not worktree_ahead(change):
        return change
    from dodo_flow.graph.status.on_record import archived_change
    from dodo_flow.ops.run import ARCHIVER
    from dodo_flow.queue.merging.moving import reopen_on_its_branch
    from dodo_flow.queue.worktree import Worktree
    from dodo_flow.workspace.code_host import CodeHost

    worktree = Worktree(change.project, change.id)
    if pushed and not pushed.next.commands:  # No run goes on with it.
        raise WaitingError(pushed.reason, pushed.next)
    if pushed:
        worktree.take_up(CodeHost(change.project.require_repository()).remote, pushed.commit)
    there = worktree.project()
    if change.id not in there.change_ids() and (archived := archived_change(there, change.id)):
        vet(archived)
        reopen_on_its_branch(worktree, ARCHIVER)
    return Change.of(worktree.project(), change.id)


def command_to_go_on(change: Change) -> FlowCommand:
    """The run that takes a change with a worktree further, to the ending that it had."""
    from dodo_flow.engine.shipping.branches import branch_of
    from dodo_flow.queue.pushed import ending_of, run_command

    project = change.project
    ending = ending_of(project, f"refs/heads/{branch_of(project, change.id)}")
    return run_command(project, change.id, ending or project.settings.run.end)


def _pushed_beyond_the_worktree(change: Change) -> "Pushed | None":
    repository = change.project.repository
    if repository is None or change.is_whole_project or not _may_have_remotes(repository):
        return None
    from dodo_flow.engine.shipping.branches import branch_of
    from dodo_flow.queue.pushed import pushed_changes

    if (pushed := pushed_changes(change.project, [change.id]).get(change.id)) is None or not worktree_ahead(change):
        return pushed
    own = f"refs/heads/{branch_of(change.project, change.id)}"
    return pushed if repository.git.maybe("merge-base", "--is-ancestor", pushed.commit, own) is None else None


def _may_have_remotes(repository: Repository) -> bool:
    """Asking git would add a process to each build that has nothing to do."""
    return any((repository.common_dir / name).exists() for name in ("refs/remotes", "packed-refs", "reftable"))
