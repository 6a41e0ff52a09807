"""Committing on the user's branch, without touching anything else that they have staged or changed."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import CHANGES, IMPORTED, RECORDS
from dodo_flow.base.secrets import redact
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.documents.openspec.yaml_files import read_metadata
from dodo_flow.documents.tasks.task import is_protected
from dodo_flow.engine.landing.checkout import Rewrite, finish, landing
from dodo_flow.engine.landing.commit_plan import in_the_way, places_holding, plan_commit
from dodo_flow.engine.landing.formatting import formatted_by_hook, with_formatting
from dodo_flow.engine.landing.messages import CommitType, from_template
from dodo_flow.engine.session import DelayedError, Session
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import Target
from dodo_flow.store.journal import WritePlan, content_of
from dodo_flow.workspace import index
from dodo_flow.workspace.git import GitError
from dodo_flow.workspace.hooks import check_message, has_file_hook, has_message_hooks, run_hooks
from dodo_flow.workspace.secret_guard import refuse_added_secrets
from dodo_flow.workspace.workspace import Workspace


class ConflictError(FlowError):
    def __init__(self) -> None:
        super().__init__("The patch conflicts with commits made since")


class Code(Struct):
    """A patch that has passed the hooks and its checks on the commit `proven_on`."""

    patch: bytes
    proven_on: str
    prove_again: Callable[[str, str], None]
    """Given the patched tree and the commit below it; raises if the checks fail there."""


def message_for(
    session: Session, target: Target | Subject, summary: str, kind: CommitType = "chore", remark: str = ""
) -> str:
    return from_template(session.settings.git.message, session.change, target.id, summary, kind, remark)


def try_message(session: Session, workspace: Workspace, message: str) -> None:
    """Raise now if the hooks would refuse a message, before the work for that commit is paid for."""
    head = session.repository.head()
    _hooked_message(session, workspace, head, head, message)


def plan_files(assessment: Assessment) -> list[str]:
    """The files that the change's receipts speak of. With these committed, a clone is as fresh as this checkout."""
    change = assessment.change
    specs = change.workflow.targets.values()
    read = [change.path(each.partition("#")[0]) for spec in specs for each in as_list(spec.inputs)]
    written = [change.path(each) for spec in specs for each in as_list(spec.outputs)]
    own = [pattern for pattern in read if pattern.startswith(f"{change.dir}/")]
    return [*own, *written, *map(change.path, RECORDS)]


def refuse_if_in_the_way(session: Session, paths: Iterable[str]) -> None:
    """Refuse to go on while a commit could not be made, or while the user has work in progress on these paths."""
    repository, wanted = session.repository, list(paths)
    assert session.committer
    if operation := repository.operation():
        raise DelayedError(f"A git {operation} is under way", "Finish it or abort it.")
    if repository.branch() != session.branch:
        fix = f"Go back to {session.branch.removeprefix('refs/heads/')}."
        raise DelayedError("The branch changed while flow was working", fix)
    uncommitted = map(repository.to_project, repository.uncommitted(places_holding(session, wanted))) if wanted else []
    overlap = [path for path in uncommitted if patterns.allows(path, wanted) and not _is_plan(session, path)]
    if overlap:
        raise in_the_way(overlap)


def _is_plan(session: Session, path: str) -> bool:
    """Whether `path` is the plan or the file it was imported from. Wide `writes` match both, but neither is work."""
    root, folder = session.project.root, f"{CHANGES}/{session.change}"
    if is_protected(path) or path == read_metadata(session.project.tree, folder).imported_from:
        return True
    copy = content_of(root / folder / IMPORTED / path.rpartition("/")[2])
    return copy is not None and copy == content_of(root / path)


def commit(
    session: Session,
    target: Target | Subject,
    message: str,
    rewrites: Mapping[str, Rewrite],
    *,
    whole: Sequence[str] = (),
    code: Code | None = None,
) -> None:
    """Make one commit, and update just its paths in the index and the checkout.

    `rewrites` are applied to each copy of a file separately, so edits that the user has not committed stay so.
    Files that match `whole` are committed as they are in the checkout, once the user's hook has formatted them.
    """
    repository, to_format = session.repository, whole
    with landing(session.project) as journal:
        while True:
            refuse_if_in_the_way(session, [])
            session.require_approval(target)
            head = repository.head()
            tree = index.patched(repository, head, code.patch if code else b"")
            if tree is None:
                raise ConflictError
            if code and _code_moved(session, code.proven_on, head):
                code.prove_again(tree, head)
                code.proven_on = head
                continue
            plan, entries = plan_commit(session, head, repository.differences(head, tree), rewrites, whole)
            tree = index.tree_with(repository, tree, entries)
            if changed := {each.path for each in repository.differences(head, tree)}:
                hooks_saw_it = code and not any(patterns.matches(repository.to_project(p), whole) for p in changed)
                assert plan.commit is not None
                with session.workspace() as workspace:
                    if not hooks_saw_it and has_file_hook(workspace):
                        workspace.load(tree, head=head)
                        if reformatted := formatted_by_hook(session, workspace, to_format):
                            rewrites, to_format = with_formatting(rewrites, reformatted), ()
                            continue
                    said = _hooked_message(session, workspace, tree, head, message)
                plan.commit.id = _stored(session, tree, head, said)
            # The journal goes first: once the branch has moved, a crash must not leave the checkout behind it.
            journal.begin(plan)
            if not changed or _move_branch(session, head, plan, message):
                finish(session.project, journal, plan)
                return
            journal.discard()


def create(
    session: Session, tree: str, parent: str, message: str, *, branch: str | None = None, merging: str | None = None
) -> str:
    """Make a commit for `branch` as `git commit` or `git merge` would, and return its id. No branch moves."""
    with session.workspace() as workspace:
        if has_file_hook(workspace, merging) or has_message_hooks(workspace):
            workspace.load(tree, head=parent)
            message = run_hooks(workspace, message, branch=branch or session.branch, merging=merging)
    return _stored(session, tree, parent, message, merging)


def _hooked_message(session: Session, workspace: Workspace, tree: str, parent: str, message: str) -> str:
    if not has_message_hooks(workspace):
        return message
    if workspace.loaded != (tree, parent):
        workspace.load(tree, head=parent)
    return check_message(workspace, message, session.branch)


def _stored(session: Session, tree: str, parent: str, message: str, merging: str | None = None) -> str:
    refuse_added_secrets(session.repository, parent, tree, merging=merging)
    return session.repository.create_commit(tree, parent, redact(message), merging=merging)


def _code_moved(session: Session, old: str, new: str) -> bool:
    """Whether two commits differ in more than the changes of this root or another."""
    moved = [] if old == new else session.repository.differences(old, new)
    return any(f"/{CHANGES}/" not in f"/{each.path}" for each in moved)


def _move_branch(session: Session, head: str, plan: WritePlan, message: str) -> bool:
    """Move the branch from `head` to the plan's commit. False if someone else moved the branch first."""
    assert plan.commit is not None
    reason = f"flow: {message.splitlines()[0]}"
    if session.repository.branch() != session.branch:
        return False
    try:
        session.repository.git("update-ref", "-m", reason, session.branch, plan.commit.id, head)
    except GitError:
        if session.repository.head() == head:
            raise
        return False
    return True
