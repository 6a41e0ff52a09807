"""What a commit means for the user's index and checkout, worked out before anything is changed."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dodo_flow.base import patterns
from dodo_flow.engine.landing.checkout import Rewrite, edits_for
from dodo_flow.engine.session import DelayedError, Session
from dodo_flow.store.journal import Edit, FileKind, PlannedCommit, WritePlan, case_twins, content_as_spelled, content_of
from dodo_flow.store.notes import Versions
from dodo_flow.workspace import index
from dodo_flow.workspace.git import EXECUTABLE, REGULAR, SYMLINK, Difference, folders_above, literal

_KINDS: dict[str, FileKind] = {REGULAR: "file", EXECUTABLE: "executable", SYMLINK: "symlink"}


def plan_commit(
    session: Session, head: str, code: list[Difference], rewrites: Mapping[str, Rewrite], whole: Sequence[str]
) -> tuple[WritePlan, dict[str, str]]:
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
    return WritePlan([*_code_edits(session, code), *edits], commit=PlannedCommit(head, in_index)), entries


def _keep_staged_version(session: Session, path: str, entry: str) -> None:
    """Store a file's staged version, which may be the only copy, before a commit replaces it as `git commit` would."""
    local = session.project.local
    key, notes = local.content.put(session.repository.blob(entry) or b""), local.notes(session.change, "staged")
    notes.put(Versions([*(notes.get(Versions) or Versions()).earlier, {f"/{path}": key}]))
    session.emit("note", path, f"the earlier version that you had staged is kept in {local.content.folder / key}")


def _files_matching(session: Session, whole: Sequence[str], edits: list[Edit]) -> dict[str, str]:
    """An entry for each matching file as it will be in the checkout, and "" for each that was deleted."""
    repository, root = session.repository, session.project.root
    if not whole:
        return {}
    places = places_holding(session, whole)
    listed = repository.git.fields(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *literal(places)
    )
    committed = repository.tree_entries("HEAD", places)
    listed = [path for path in listed if _is_shown(repository.to_project(path), whole)] + list(committed)
    contents = {path: content_of(root / path) for path in map(repository.to_project, listed)}
    contents |= {edit.path: edit.after for edit in edits}
    return {
        path: repository.store(data, mode=_mode_on_disk(session, path), path=repository.prefix + path)
        for path, data in contents.items()
        if patterns.matches(path, whole)
    }


def _is_shown(path: str, wanted: Sequence[str]) -> bool:
    """Whether a pattern matches as it does when documents are read, where a wildcard passes over hidden files."""
    matching = (each for each in wanted if patterns.matches(path, [each]))
    below = (path[len(patterns.fixed_folder(each)) :] if patterns.is_glob(each) else "" for each in matching)
    return any("/." not in f"/{rest}" for rest in below)


def _mode_on_disk(session: Session, path: str) -> str:
    file = session.project.root / path
    if file.is_symlink():
        return SYMLINK
    is_executable = file.is_file() and file.stat().st_mode & 0o100
    trusted = is_executable and session.repository.git.maybe("config", "--type=bool", "core.fileMode") != "false"
    return EXECUTABLE if trusted else REGULAR


def _code_edits(session: Session, code: list[Difference]) -> list[Edit]:
    repository, root, edits = session.repository, session.project.root, []
    twins = case_twins(each.path for each in code)
    for each in code:
        path = repository.to_project(each.path)
        before = content_as_spelled(root, path) if each.path in twins else content_of(root / path)
        edits.append(Edit(path, before, repository.as_checked_out(each.path, each.after), _KINDS.get(each.after[:6])))
    # Asked after reading, so that an edit which git has not seen is one that the journal will.
    uncommitted = set(repository.uncommitted([each.path for each in code])) if code else set()
    # git status is silent about a file that is ignored, or marked assume-unchanged or skip-worktree.
    overlap = [
        edit.path
        for each, edit in zip(code, edits, strict=True)
        if each.path in uncommitted or _differs(session, edit.before, each)
    ]
    if overlap := overlap or _obstacles(root, edits):
        raise in_the_way(overlap)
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


def places_holding(session: Session, wanted: Iterable[str]) -> set[str]:
    """Files and folders, from the repository's top, that hold every match of these patterns."""
    places = (patterns.fixed_folder(each) if patterns.is_glob(each) else each for each in wanted)
    return {posixpath.normpath(session.repository.prefix + place) for place in places}


def in_the_way(paths: list[str]) -> DelayedError:
    listed = ", ".join(paths[:5]) + (", ..." if len(paths) > 5 else "")
    return DelayedError(f"You have uncommitted work where this writes: {listed}", "Commit it or stash it.")
