"""Committing on the user's branch, without touching anything else that they have staged or changed."""

import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import CHANGES, DECISIONS, FEEDBACK, IMPORTED, METADATA
from dodo_flow.base.workflow_language import as_list
from dodo_flow.documents.task import is_protected
from dodo_flow.engine.landing import Rewrite, edits_for, finish, landing
from dodo_flow.engine.session import DelayedError, Session
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.targets import Target
from dodo_flow.store.journal import Commit, Edit, FileKind, Plan, content_of
from dodo_flow.store.notes import Versions
from dodo_flow.workspace import index
from dodo_flow.workspace.git import EXECUTABLE, REGULAR, SYMLINK, Difference, GitError, folders_above, literal
from dodo_flow.workspace.hooks import has_hooks, run_hooks

_KINDS: dict[str, FileKind] = {REGULAR: "file", EXECUTABLE: "executable", SYMLINK: "symlink"}
_SUMMARY_LENGTH = 72


class ConflictError(FlowError):
    def __init__(self) -> None:
        super().__init__("The patch conflicts with commits made since")


class Code(Struct):
    """A patch that has passed the hooks and its checks on the commit `proven_on`."""

    patch: bytes
    proven_on: str
    prove_again: Callable[[str, str], None]
    """Given the patched tree and the commit below it; raises if the checks fail there."""


def message_for(session: Session, target: Target, summary: str) -> str:
    summary = " ".join(summary.split())
    summary = summary if len(summary) <= _SUMMARY_LENGTH else f"{summary[: _SUMMARY_LENGTH - 3].rstrip()}..."
    return session.settings.git.message.format(change=session.change, target=target.id, summary=summary).rstrip() + "\n"


def plan_files(assessment: Assessment) -> list[str]:
    """The files that the change's receipts speak of. With these committed, a clone is as fresh as this checkout."""
    change = assessment.change
    specs = change.workflow.targets.values()
    read = [change.path(each.partition("#")[0]) for spec in specs for each in as_list(spec.inputs)]
    written = [change.path(each) for spec in specs for each in as_list(spec.outputs)]
    own = [pattern for pattern in read if pattern.startswith(f"{change.dir}/")]
    return [*own, *written, change.lock_path, change.path(FEEDBACK), change.path(DECISIONS), change.path(METADATA)]


def refuse_if_in_the_way(session: Session, paths: Iterable[str]) -> None:
    """Refuse to go on while a commit could not be made, or while the user has work in progress on these paths."""
    repository, wanted = session.repository, list(paths)
    assert session.committer
    if operation := repository.operation():
        raise DelayedError(f"A git {operation} is under way", "Finish it or abort it.")
    if repository.branch() != session.branch:
        raise DelayedError("The branch changed while flow was working", f"Go back to {_short(session.branch)}.")
    uncommitted = map(repository.to_project, repository.uncommitted(_holding(session, wanted))) if wanted else []
    overlap = [path for path in uncommitted if patterns.matches(path, wanted) and not _is_plan(session, path)]
    if overlap:
        raise _in_the_way(overlap)


def _holding(session: Session, wanted: Iterable[str]) -> set[str]:
    """Files and folders, from the repository's top, that hold every match of these patterns."""
    places = (patterns.fixed_folder(each) if patterns.is_glob(each) else each for each in wanted)
    return {posixpath.normpath(session.repository.prefix + place) for place in places}


def _is_plan(session: Session, path: str) -> bool:
    """Wide `writes` match the plan too, and the file that it was imported from. Neither is work in progress."""
    root = session.project.root
    copy = content_of(root / CHANGES / session.change / IMPORTED / path.rpartition("/")[2])
    return is_protected(path) or (copy is not None and copy == content_of(root / path))


def commit(
    session: Session,
    target: Target,
    message: str,
    rewrites: Mapping[str, Rewrite],
    *,
    whole: Sequence[str] = (),
    code: Code | None = None,
) -> None:
    """Make one commit, and update just its paths in the index and the checkout.

    `rewrites` are applied to each copy of a file separately, so edits that the user has not committed stay so.
    Files that match `whole` are committed as they are in the checkout.
    """
    repository = session.repository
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
            plan, entries = _plan(session, head, repository.differences(head, tree), rewrites, whole)
            tree = index.tree_with(repository, tree, entries)
            if changed := {each.path for each in repository.differences(head, tree)}:
                hooks_saw_it = code and not any(patterns.matches(repository.to_project(p), whole) for p in changed)
                final_message = message if hooks_saw_it else _through_hooks(session, tree, head, message)
                assert plan.commit is not None
                plan.commit.id = repository.create_commit(tree, head, final_message)
            # The journal goes first: once the branch has moved, a crash must not leave the checkout behind it.
            journal.begin(plan)
            if not changed or _move_branch(session, head, plan, message):
                finish(session.project, journal, plan)
                return
            journal.discard()


def _plan(
    session: Session, head: str, code: list[Difference], rewrites: Mapping[str, Rewrite], whole: Sequence[str]
) -> tuple[Plan, dict[str, str]]:
    """What must happen to the checkout and the index, and the commit's entries besides the code."""
    repository, project = session.repository, session.project
    edits = edits_for(project, rewrites)
    taken = _files_matching(session, whole, edits)
    paths = [repository.prefix + path for path in {*rewrites, *taken}]
    committed, staged = repository.tree_entries(head, paths), index.Index(repository.git).entries(paths)

    def rewritten(path: str, entry: str) -> str:
        data = rewrites[repository.to_project(path)](repository.blob(entry))
        return repository.store(data, mode=entry.partition(" ")[0] or REGULAR)

    entries, in_index = {}, {each.path: (each.before, each.after) for each in code}
    for path in paths:
        if (own := repository.to_project(path)) in taken:
            entries[path] = next_staged = taken[own]
            if staged.get(path, "") not in ("", committed.get(path), next_staged) and own not in rewrites:
                _keep_staged_version(session, own, staged[path])
        else:
            entries[path] = next_staged = rewritten(path, committed.get(path, ""))
            if staged.get(path) != committed.get(path):
                next_staged = rewritten(path, staged.get(path, ""))
        in_index[path] = (staged.get(path, ""), next_staged)
    return Plan([*_code_edits(session, code), *edits], commit=Commit(head, in_index)), entries


def _keep_staged_version(session: Session, path: str, entry: str) -> None:
    """Committing a file as it is replaces what was staged, as `git commit FILE` does. That may be the only copy."""
    local = session.project.local
    key, notes = local.content.put(session.repository.blob(entry) or b""), local.notes(session.change, "staged")
    notes.put(Versions([*(notes.get(Versions) or Versions()).earlier, {f"/{path}": key}]))
    session.emit("note", path, f"the earlier version that you had staged is kept in {local.content.folder / key}")


def _files_matching(session: Session, whole: Sequence[str], edits: list[Edit]) -> dict[str, str]:
    """An entry for each matching file as it will be in the checkout, and "" for each that was deleted."""
    repository, root = session.repository, session.project.root
    if not whole:
        return {}
    places = _holding(session, whole)
    listed = repository.git.fields(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *literal(places)
    )
    listed += repository.tree_entries("HEAD", places)
    contents = {path: content_of(root / path) for path in map(repository.to_project, listed)}
    contents |= {edit.path: edit.after for edit in edits}
    return {
        path: repository.store(data, mode=_mode_on_disk(session, path), path=repository.prefix + path)
        for path, data in contents.items()
        if patterns.matches(path, whole)
    }


def _mode_on_disk(session: Session, path: str) -> str:
    file = session.project.root / path
    if file.is_symlink():
        return SYMLINK
    is_executable = file.is_file() and file.stat().st_mode & 0o100
    trusted = is_executable and session.repository.git.maybe("config", "--type=bool", "core.fileMode") != "false"
    return EXECUTABLE if trusted else REGULAR


def _code_edits(session: Session, code: list[Difference]) -> list[Edit]:
    repository, edits = session.repository, []
    for each in code:
        path = repository.to_project(each.path)
        after = repository.as_checked_out(each.path, each.after)
        edits.append(Edit(path, content_of(session.project.root / path), after, _KINDS.get(each.after[:6])))
    # Asked after reading, so that an edit which git has not seen is one that the journal will.
    uncommitted = set(repository.uncommitted([each.path for each in code])) if code else set()
    # git status is silent about a file that is ignored, or marked assume-unchanged or skip-worktree.
    overlap = [
        edit.path
        for each, edit in zip(code, edits, strict=True)
        if each.path in uncommitted or _differs(session, edit.before, each)
    ]
    if overlap := overlap or _obstacles(session.project.root, edits):
        raise _in_the_way(overlap)
    return edits


def _obstacles(root: Path, edits: list[Edit]) -> list[str]:
    """Files, ignored or not, that are where a folder must go, or in a folder that a file must replace."""
    found = []
    for path in (edit.path for edit in edits if edit.after is not None):
        found += folders_above(path)
        if not (root / path).is_symlink():
            found += (each.relative_to(root).as_posix() for each in (root / path).rglob("*"))
    deleted = {edit.path for edit in edits if edit.after is None}
    return [path for path in dict.fromkeys(found) if path not in deleted and content_of(root / path) is not None]


def _differs(session: Session, data: bytes | None, each: Difference) -> bool:
    if data is None or not each.before:
        return data is not None
    repository = session.repository
    return data != repository.blob(each.before) and (
        repository.store(data, mode=each.before[:6], path=each.path) != each.before
    )


def _code_moved(session: Session, old: str, new: str) -> bool:
    moved = [] if old == new else session.repository.differences(old, new)
    return any(not each.path.startswith(f"{session.repository.prefix}{CHANGES}/") for each in moved)


def _through_hooks(session: Session, tree: str, head: str, message: str) -> str:
    with session.workspace() as workspace:
        if not has_hooks(workspace):
            return message
        workspace.load(tree, head=head)
        return run_hooks(workspace, message)


def _move_branch(session: Session, head: str, plan: Plan, message: str) -> bool:
    """Compare and swap. False if someone else moved it first."""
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


def _in_the_way(paths: list[str]) -> DelayedError:
    listed = ", ".join(paths[:5]) + (", ..." if len(paths) > 5 else "")
    return DelayedError(f"You have uncommitted work where this writes: {listed}", "Commit it or stash it.")


def _short(ref: str) -> str:
    return ref.removeprefix("refs/heads/")
