"""`flow check --since`: judging what some commits touch, the changes that they archived included."""

from msgspec.structs import replace

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import ARCHIVE, CHANGES, undated
from dodo_flow.base.tree import Tree
from dodo_flow.graph.project import Project
from dodo_flow.ops.check.archived import judge_archived, judge_cycle
from dodo_flow.ops.check.branch_work import is_ahead_in, only_planned
from dodo_flow.ops.check.changes import check_touched, folders_in, refuse_unknown
from dodo_flow.ops.check.results import CheckRequest, Judged
from dodo_flow.ops.check.staged import CHANGED_PATHS, repository_of
from dodo_flow.ops.openspec.items import has_lock
from dodo_flow.workspace.git_tree import GitTree


def touched_since(project: Project, ref: str) -> tuple[Tree, list[str]]:
    """The files as they were where this branch left `ref`, and the paths that differ now, committed or not."""
    return _compared_with(project, ref)[:2]


def _compared_with(project: Project, ref: str) -> tuple[Tree, list[str], bool]:
    """`touched_since`, and whether the merge base was found."""
    repository = repository_of(project.root)
    commit = repository.git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if commit is None:
        fix = "Check the name. If it is not fetched: `git fetch --depth=1 origin BRANCH`, then --since FETCH_HEAD."
        raise UsageError(f"There is no commit '{ref}' here", fix)
    # A shallow clone may lack the merge base. Comparing with the commit itself then judges more, never less.
    merge_base = repository.git.maybe("merge-base", commit, "HEAD")
    base = merge_base or commit
    changed = repository.git.fields(*CHANGED_PATHS, base, "HEAD", "--")
    paths = [repository.to_project(path) for path in (*changed, *repository.uncommitted())]
    return GitTree.of_commit(repository, base), paths, merge_base is not None


def check_since(project: Project, ref: str, request: CheckRequest) -> list[Judged]:
    before, paths, is_merge_base = _compared_with(project, ref)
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
    theirs = [] if is_merge_base else [name for name in touched if is_ahead_in(before, project, name)]
    paths = [path for path in paths if not path.startswith(tuple(f"{CHANGES}/{name}/" for name in theirs))]
    planned = only_planned(project, before, paths, touched) if request.targets else []
    judged = check_touched(project, paths, replace(request, only_planned=planned))
    for each in (each for each in judged if each.type == "change" and each.id in planned):
        if (findings := judge_cycle(project, each.id, paths, request)) is not None:
            each.findings = [it for it in each.findings if it.level != "INFO"] + findings
    return archived + judged


def _is_newly_archived(tree: Tree, name: str, before: Tree) -> bool:
    """Whether a managed change was archived after `before`. It counts even if its lock was dropped on the way."""
    folder = f"{ARCHIVE}/{name}"
    is_managed = has_lock(tree, folder) or has_lock(before, f"{CHANGES}/{undated(name)}")
    return is_managed and bool(tree.files(folder)) and not before.files(folder)
