"""The changes that a run could take: those in the checkout, and those that `git.branch` has put on their own branch."""

from dodo_flow.base.files import is_utf8
from dodo_flow.base.layout import CHANGES
from dodo_flow.documents.openspec.dependencies import change_folders
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.queue.outcomes import branch_of, tip_of
from dodo_flow.workspace.git_tree import GitTree


def change_names(project: Project) -> list[str]:
    """The changes' names, without any that is not UTF-8: one such row would keep every client from the state."""
    project = project.reread()
    return sorted(filter(is_utf8, [*project.change_ids(), *_only_on_a_branch(project)]))


def read_change(project: Project, name: str) -> Change:
    project, repository = project.reread(), project.require_repository()
    if project.tree.files(f"{CHANGES}/{name}"):
        return Change(project, name)
    if tip := tip_of(repository, f"refs/heads/{branch_of(project, name)}"):
        project = project.seen_through(GitTree.of_commit(repository, tip))
    return Change.of(project, name)


def _only_on_a_branch(project: Project) -> list[str]:
    before, found, after = (project.settings.git.branch or "").partition("{change}")
    if not found:
        return []
    repository, known = project.require_repository(), change_folders(project.tree)
    branches = repository.git.line("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    named = {each: each.removeprefix(before).removesuffix(after) for each in branches}
    return [
        name
        for branch, name in named.items()
        if name not in known
        and branch == before + name + after
        and repository.git.maybe("cat-file", "-e", f"refs/heads/{branch}:{repository.prefix}{CHANGES}/{name}")
        is not None
    ]
