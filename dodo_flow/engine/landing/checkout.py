"""Writing to the user's checkout: one landing at a time, journalled, and finished by the next run after a crash."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from threading import Event

from msgspec.structs import replace

from dodo_flow.base import mutex
from dodo_flow.base.errors import CancelledError, FlowError
from dodo_flow.graph.project import Project
from dodo_flow.store.journal import Edit, Journal, Move, PlannedCommit, WritePlan, content_of

Rewrite = Callable[[bytes | None], bytes | None]
"""From a file's content to its next, where None is no file. One rewrite can serve HEAD, index and checkout."""

_PATIENCE_SECONDS = 10.0


class ChangedMeanwhileError(FlowError):
    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__(f"{', '.join(paths)} changed while flow was working", "Nothing was written. Try again.")


class BusyError(FlowError):
    pass


@contextmanager
def writing(
    project: Project, change: str, *, patience: float = _PATIENCE_SECONDS, cancel: Event | None = None
) -> Iterator[None]:
    """Be the change's only writer. Files may have changed during the wait, so read them again inside."""
    project.refuse_if_git_fails()
    project.local.create()
    deadline = time.monotonic() + patience
    with ExitStack() as stack:
        while True:
            try:
                stack.enter_context(mutex.held(project.local.writer_lock(change), wait=False))
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    fix = "Wait for it to finish. `flow status` works meanwhile."
                    raise BusyError(f"Another flow is working on {change}", fix) from None
                if (cancel or Event()).wait(0.05):
                    raise CancelledError from None
        if project.local.journal_file.exists():
            with landing(project):
                pass
        _learn_secrets(project)
        if project.repository:
            from dodo_flow.workspace.merge_driver import register_merge_driver

            register_merge_driver(project.repository)
        yield


def _learn_secrets(project: Project) -> None:
    """Learn the provided files' secrets now, since a writer may log or write text before it has any workspace."""
    from dodo_flow.workspace.provided import learn_secrets, provided_paths

    if repository := project.repository:
        learn_secrets(repository, provided_paths(repository, project.settings.workspace))


@contextmanager
def landing(project: Project) -> Iterator[Journal]:
    project.refuse_if_git_fails()
    project.local.create()
    with mutex.held(project.local.landing_lock):
        journal = Journal(project.local.journal_file, project.root)
        if interrupted := journal.pending():
            finish(project, journal, interrupted)
        yield journal


def write_files(project: Project, edits: Sequence[Edit], moves: Sequence[Move] = ()) -> None:
    """Make all of the edits and moves, or none."""
    with landing(project) as journal:
        carry_out(project, journal, WritePlan([_through_link(project, edit) for edit in edits], list(moves)))


def rewrite_files(project: Project, rewrites: Mapping[str, Rewrite]) -> None:
    with landing(project) as journal:
        carry_out(project, journal, WritePlan(edits_for(project, rewrites)))


def replacing(path: str, expected: bytes | None, following: bytes | None) -> Rewrite:
    def rewrite(current: bytes | None) -> bytes | None:
        if current != expected:
            raise ChangedMeanwhileError([path])
        return following

    return rewrite


def edits_for(project: Project, rewrites: Mapping[str, Rewrite]) -> list[Edit]:
    edits = []
    for path, rewrite in rewrites.items():
        before = content_of((project.root / path).resolve())
        if (after := rewrite(before)) != before:
            edits.append(_through_link(project, Edit(path, before, after)))
    return edits


def finish(project: Project, journal: Journal, plan: WritePlan) -> list[str]:
    """Bring the index and the checkout up to a plan that is in the journal."""
    if plan.commit and not _update_index(project, plan.commit):
        journal.discard()
        return []
    return journal.complete(plan)


def carry_out(project: Project, journal: Journal, plan: WritePlan) -> None:
    if not plan.edits and not plan.moves:
        return
    if not (changed := journal.outdated(plan.edits)):
        journal.begin(plan)
        changed = finish(project, journal, plan)
    if changed:
        raise ChangedMeanwhileError(changed)


def _update_index(project: Project, commit: PlannedCommit) -> bool:
    """Bring the index up to `commit`. False if the branch never reached the commit, or has since changed its paths."""
    from dodo_flow.workspace.index import Index

    repository = project.require_repository()
    if (head := repository.head()) != commit.id:
        is_landed = repository.git.maybe("merge-base", "--is-ancestor", commit.id, head) is not None
        if not is_landed or any(each.path in commit.index for each in repository.differences(commit.id, head)):
            return False
    index = Index(repository.git)
    staged = index.entries(commit.index)
    index.set({path: after for path, (before, after) in commit.index.items() if staged.get(path, "") == before})
    return True


def _through_link(project: Project, edit: Edit) -> Edit:
    """The edit, redirected to the target if its path is a symbolic link, so that the link stays a link."""
    file = project.root / edit.path
    if not file.is_symlink():
        return edit
    if edit.after is None:
        return replace(edit, before=content_of(file))
    if not file.resolve().is_relative_to(project.root):
        raise FlowError(f"{edit.path} is a link to a file outside the project", "Replace it with a copy.")
    return replace(edit, path=file.resolve().relative_to(project.root).as_posix())
