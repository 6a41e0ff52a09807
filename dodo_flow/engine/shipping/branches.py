"""Where a change's work goes: its branch, its worktree and its pull request."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from dodo_flow.base.layout import ARCHIVE, CHANGES
from dodo_flow.base.user_folders import cache_folder
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.store.lock import Receipts
from dodo_flow.workspace.git import Repository

_ADDRESS = re.compile(r"https?://\S+/(?:pull|merge_requests)/\d+")
_LONG_LIVED = re.compile(r"HEAD|main|master|trunk|dev|develop|development|next|staging|production|release([/-].*)?")


def branch_of(project: Project, change: str) -> str:
    return _template(project).format(change=_ref_name(project, change))


def _ref_name(project: Project, change: str) -> str:
    """What stands for the change in its branch's name. Roots share their branches, so one below the top adds its path.

    A change that was begun on a branch with its bare name stays on that branch.
    """
    if not (repository := project.repository) or not repository.prefix:
        return change
    with_root = change + root_suffix(repository)
    if _refs_of(repository, _template(project).format(change=with_root)):
        return with_root
    bare = _refs_of(repository, _template(project).format(change=change))
    return change if any(_holds_work(project, change, *each) for each in bare) else with_root


def root_suffix(repository: Repository) -> str:
    return repository.prefix and "@" + (re.sub(r"[^\w-]+", ".", repository.prefix).strip(".") or "-")


def is_another_roots(project: Project, change: str) -> bool:
    """Whether the branch of this change at the top holds its namesake from a root below, begun with the bare name."""
    repository = project.require_repository()
    refs = [] if repository.prefix else [ref for ref, _ in _refs_of(repository, branch_of(project, change))]
    below = f":(glob)*/**/{CHANGES}/{change}/**"
    return bool(refs and repository.git.maybe("rev-list", "-1", "--first-parent", *refs, "--not", "HEAD", "--", below))


def own_branch(change: Change) -> str | None:
    """The branch to which an approval switches the checkout, if `git.branch` asks for one."""
    is_wanted = change.project.settings.git.branch and not change.is_whole_project
    return branch_of(change.project, change.id) if is_wanted else None


def shipping_branch(change: Change) -> str:
    """The branch to push from the checkout: the feature branch that it is on, or else the change's own."""
    if own := own_branch(change):
        return own
    usual = cycle_branch(change)
    if (repository := change.project.repository) is None or _refs_of(repository, usual):
        return usual
    current = repository.branch().removeprefix("refs/heads/")
    return current if _is_feature_branch(repository, current) else usual


def cycle_branch(change: Change, cycle: int | None = None) -> str:
    """The change's own branch for this cycle, or else for its present one."""
    cycle = cycle or max(change.finished_cycles, default=0) + 1
    return own_branch(change) or branch_of(change.project, change.id) + (f"-cycle-{cycle}" if cycle > 1 else "")


def worktrees_folder(project: Project) -> Path:
    checkout = project.require_repository().checkout
    return cache_folder(checkout.git_dir / checkout.prefix) / "worktrees"


def remote_branches(project: Project, changes: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """Yield each change that has commits on a remote which HEAD lacks, with that remote's branch and its tip."""
    repository, template = project.require_repository(), _template(project)
    options = ("--no-merged=HEAD", "--format=%(refname:lstrip=2) %(objectname)")
    listed = repository.git.maybe("for-each-ref", *options, f"refs/remotes/*/{template.format(change='*')}") or ""
    spellings = {
        template.format(change=name + suffix): name for name in changes for suffix in ("", root_suffix(repository))
    }
    for branch, tip in map(str.split, listed.splitlines()):
        bare = branch.partition("/")[2]
        if bare in spellings and bare == branch_of(project, spellings[bare]):
            yield spellings[bare], branch, tip


def shipped_as(receipts: Receipts) -> str:
    """The address of the pull request that shipping opened, or ""."""
    return next((each.answer for each in receipts.values() if is_pull_request(each.answer)), "")


def is_pull_request(address: str) -> bool:
    return bool(_ADDRESS.fullmatch(address))


def _template(project: Project) -> str:
    return project.settings.git.branch or "flow/{change}"


def _refs_of(repository: Repository, branch: str) -> list[list[str]]:
    """The branch's refs, here and on remotes, each with the folder in which it is checked out, or ""."""
    patterns = (f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    listed = repository.git.line("for-each-ref", "--format=%(refname) %(worktreepath)", *patterns)
    return [row.split(" ", 1) for row in listed.split("\n") if row]


def _holds_work(project: Project, change: str, ref: str, checked_out_in: str) -> bool:
    """Whether this branch is that of this root's change, and not of its namesake in another root."""
    repository = project.require_repository()
    if checked_out_in and Path(checked_out_in).is_relative_to(worktrees_folder(project).resolve()):
        return True
    folders = (
        f":(literal){repository.prefix}{CHANGES}/{change}",
        f"{repository.prefix}{ARCHIVE}/????-??-??-{change}/*",
    )
    # Where the branch is the one checked out, its own commits are those that no other local branch has.
    others = ("--exclude", ref.removeprefix("refs/heads/"), "--branches") if repository.branch() == ref else ("HEAD",)
    return bool(repository.git.maybe("rev-list", "-1", "--first-parent", ref, "--not", *others, "--", *folders))


def _is_feature_branch(repository: Repository, branch: str) -> bool:
    """Whether the user began this branch for a piece of work. A branch that a team shares is never pushed to."""
    defaults = [f"refs/remotes/*/{name}" for name in ("HEAD", "main", "master")]
    trunks = repository.git.line(
        "for-each-ref", "--format=%(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)", *defaults
    ).split()
    if _LONG_LIVED.fullmatch(branch) or any(each.split("/", 3)[-1] == branch for each in trunks):
        return False
    if not (pushed := [ref for ref, _ in _refs_of(repository, branch) if ref.startswith("refs/remotes/")]):
        return True
    authors = (
        trunks and repository.git.line("log", "--first-parent", "--format=%ae", pushed[0], "--not", *trunks).split()
    )
    return bool(authors) and f"<{authors[-1]}>" in repository.identity()
