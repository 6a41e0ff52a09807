"""Archiving and reopening a change as trees, so that a branch has all of the move or none of it."""

from dodo_flow.base.errors import WaitingError
from dodo_flow.engine.landing.checkout import writing
from dodo_flow.engine.session import Session
from dodo_flow.queue.options import Archiver, Mover
from dodo_flow.queue.worktree import Worktree
from dodo_flow.queue.worktree_build import make_commit
from dodo_flow.workspace import index
from dodo_flow.workspace.git import REGULAR


def reopen_on_its_branch(worktree: Worktree, archiver: Archiver) -> None:
    """Take the change out of the archive on its branch, in one commit."""
    project = worktree.project()
    with writing(project, worktree.change):
        session = Session(project, worktree.change)
        if session.repository.operation() or session.repository.uncommitted():
            raise WaitingError(f"{worktree.root} has uncommitted work", "Commit it or remove it, and run again.")
        worktree.move_to(make_commit(session, moved(session, archiver.reopen), worktree.tip, "reopen"))


def moved(session: Session, mover: Mover) -> str:
    """HEAD's tree after the mover's edits, and then its move."""
    repository, prefix = session.repository, session.repository.prefix
    edits, move = mover(session.project.reread(), session.change)
    head, source = repository.head(), prefix + move.source
    entries = repository.tree_entries(head, [source]) | {
        prefix + each.path: repository.store(each.after, mode=REGULAR, path=prefix + each.path) for each in edits
    }
    for path in [path for path in entries if path.startswith(f"{source}/")]:
        entries |= {path: "", prefix + move.destination + path.removeprefix(source): entries[path]}
    return index.tree_with(repository, head, entries)
