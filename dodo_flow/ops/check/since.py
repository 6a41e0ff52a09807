"""`flow check --since`: judging what some commits touch, the changes that they archived included."""

from dodo_flow.base.errors import Finding, FlowError, UsageError
from dodo_flow.base.layout import ARCHIVE, CHANGES, LOCK, SPECS, undated
from dodo_flow.base.tree import Tree
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.archive.archived import as_if_active
from dodo_flow.ops.check.changes import check_touched, folders_in, refuse_unknown
from dodo_flow.ops.check.results import CheckRequest, Judged
from dodo_flow.ops.check.staged import CHANGED_PATHS, repository_of
from dodo_flow.ops.openspec.items import has_lock
from dodo_flow.workspace.git_tree import GitTree


def touched_since(project: Project, ref: str) -> tuple[Tree, list[str]]:
    """The files as they were where this branch left `ref`, and the paths that differ now, committed or not."""
    repository = repository_of(project.root)
    commit = repository.git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if commit is None:
        fix = "Check the name. If it is not fetched: `git fetch --depth=1 origin BRANCH`, then --since FETCH_HEAD."
        raise UsageError(f"There is no commit '{ref}' here", fix)
    # A shallow clone may lack the merge base. Comparing with the commit itself then judges more, never less.
    base = repository.git.maybe("merge-base", commit, "HEAD") or commit
    changed = repository.git.fields(*CHANGED_PATHS, base, "HEAD", "--")
    paths = [repository.to_project(path) for path in (*changed, *repository.uncommitted())]
    return GitTree.of_commit(repository, base), paths


def check_since(project: Project, ref: str, request: CheckRequest) -> list[Judged]:
    before, paths = touched_since(project, ref)
    archived = [
        _judge_archived(project, name, before)
        for name in folders_in(ARCHIVE, paths)
        if _is_newly_archived(project.tree, name, before) and request.change in (None, undated(name))
    ]
    if archived and request.change:
        refuse_unknown(project, [], request.targets)
        return archived
    return archived + check_touched(project, paths, request)


def _is_newly_archived(tree: Tree, name: str, before: Tree) -> bool:
    """Whether a managed change was archived after `before`. It counts even if its lock was dropped on the way."""
    folder = f"{ARCHIVE}/{name}"
    is_managed = has_lock(tree, folder) or has_lock(before, f"{CHANGES}/{undated(name)}")
    return is_managed and bool(tree.files(folder)) and not before.files(folder)


def _judge_archived(project: Project, name: str, before: Tree) -> Judged:
    """Judge whether an archived change was complete, by the new main specs or else by the old ones."""
    folder = f"{ARCHIVE}/{name}"
    if why := _shortfall(project, name, {}):
        old_specs = {path: before.read(path) for path in before.files(SPECS)}
        why = _shortfall(project, name, dict.fromkeys(project.tree.files(SPECS)) | old_specs)
    message = f"this change was archived before it was complete: {why}"
    remedy = "Revert the archiving, and finish it with `flow build`."
    return Judged(name, "archived", [Finding(f"{folder}/{LOCK}", 1, message, remedy)] if why else [])


def _shortfall(project: Project, name: str, specs: dict[str, bytes | None]) -> str:
    try:
        if project.tree.read(f"{ARCHIVE}/{name}/{LOCK}") is None:
            return "its lock is gone"
        assessment = Assessment(as_if_active(project, name, specs))
        target = assessment.first_unsettled
    except FlowError as error:
        return error.message
    return f"{target.id} was {assessment[target.id].status}" if target else ""
