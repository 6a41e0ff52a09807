"""`flow check --since`: judging what some commits touch, the changes that they archived included."""

from typing import NamedTuple

from msgspec.structs import replace

from dodo_flow.base.errors import Finding, UsageError, errors_in
from dodo_flow.base.layout import ARCHIVE, CHANGES, SPECS, undated
from dodo_flow.base.tree import Tree
from dodo_flow.graph.project import Project
from dodo_flow.ops.check.archived import judge_archived, judge_cycle
from dodo_flow.ops.check.branch_work import is_ahead_in, only_planned
from dodo_flow.ops.check.changes import check_touched, folders_in, judge_change, refuse_unknown
from dodo_flow.ops.check.results import CheckRequest, Judged
from dodo_flow.ops.check.staged import CHANGED_PATHS, repository_of
from dodo_flow.ops.openspec.items import has_lock
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.git_tree import GitTree


class _Comparison(NamedTuple):
    before: Tree
    paths: list[str]
    unsure_since: str | None
    """The commit that stands in for a merge base that was not found. Its side's edits then look like this branch's."""


def touched_since(project: Project, ref: str) -> tuple[Tree, list[str]]:
    """The files as they were where this branch left `ref`, and the paths that differ now, committed or not."""
    return _compared_with(project, ref)[:2]


def _compared_with(project: Project, ref: str) -> _Comparison:
    repository = repository_of(project.root)
    commit = repository.git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if commit is None:
        fix = "Check the name. If it is not fetched: `git fetch --depth=1 origin BRANCH`, then --since FETCH_HEAD."
        raise UsageError(f"There is no commit '{ref}' here", fix)
    merge_base = repository.git.maybe("merge-base", commit, "HEAD")
    base = merge_base or commit
    changed = repository.git.fields(*CHANGED_PATHS, base, "HEAD", "--")
    paths = [repository.to_project(path) for path in (*changed, *repository.uncommitted())]
    is_sure = merge_base or _is_parent(repository, commit)
    return _Comparison(GitTree.of_commit(repository, base), paths, None if is_sure else commit)


def _is_parent(repository: Repository, commit: str) -> bool:
    """A shallow clone hides HEAD's parents, but the commit's own text names them. A pull request's merge is such."""
    headers = repository.git("cat-file", "commit", "HEAD").partition(b"\n\n")[0]
    return f"parent {commit}".encode() in headers.split(b"\n")


def check_since(project: Project, ref: str, request: CheckRequest) -> list[Judged]:
    before, paths, unsure_since = _compared_with(project, ref)
    put_away = [name for name in folders_in(ARCHIVE, paths) if _is_newly_archived(project.tree, name, before)]
    archived = [
        judge_archived(project, name, before, request, [other for other in put_away if other != name])
        for name in put_away
        if request.change in (None, undated(name))
    ]
    if archived and request.change:
        refuse_unknown(project, [], request.targets)
        return archived
    touched = [] if request.change else [name for name in folders_in(CHANGES, paths) if name in project.change_ids()]
    # With no merge base, a colleague's progress on `ref` looks like an edit of this branch.
    theirs = [name for name in touched if unsure_since and is_ahead_in(before, project, name)]
    paths = [path for path in paths if not path.startswith(tuple(f"{CHANGES}/{name}/" for name in theirs))]
    planned = only_planned(project, before, paths, touched) if request.targets else []
    judged = check_touched(project, paths, replace(request, only_planned=planned))
    for each in (each for each in judged if each.type == "change" and each.id in planned):
        if (findings := judge_cycle(project, each.id, paths, request)) is not None:
            each.findings = [it for it in each.findings if it.level != "INFO"] + findings
    # The branch need not build those, but it may have edited their plans.
    plans = (judge_change(project, name, replace(request, targets=())) for name in theirs)
    judged += [each for each in plans if errors_in(each.findings)]
    return archived + [_with_doubt(each, before, unsure_since) if unsure_since else each for each in judged]


def _with_doubt(judged: Judged, other: Tree, commit: str) -> Judged:
    """A change or a spec that both sides have may fail here only because the other side has edited it since."""
    folder = f"{CHANGES if judged.type == 'change' else SPECS}/{judged.id}"
    is_shared = other.files(folder) or judged.id in map(undated, other.folders(ARCHIVE))
    if not (is_shared and (errors := errors_in(judged.findings))):
        return judged
    message = f"this clone lacks the merge base, so flow cannot tell whether this branch touched {judged.id}"
    remedy = f"If it did not, run `git fetch --unshallow`, and check again with --since {commit}"
    return replace(judged, findings=[*judged.findings, Finding(errors[0].path, 1, message, remedy)])


def _is_newly_archived(tree: Tree, name: str, before: Tree) -> bool:
    """Whether a managed change was archived after `before`. It counts even if its lock was dropped on the way."""
    folder = f"{ARCHIVE}/{name}"
    is_managed = has_lock(tree, folder) or has_lock(before, f"{CHANGES}/{undated(name)}")
    return is_managed and bool(tree.files(folder)) and not before.files(folder)
