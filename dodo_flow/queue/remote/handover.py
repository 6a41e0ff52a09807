"""A change's branch going to and from a remote. Receipts are in its commits, so nothing else has to travel."""

from dodo_flow.base.errors import WaitingError
from dodo_flow.base.layout import REQUEST
from dodo_flow.base.settings.run import Ending
from dodo_flow.documents.markdown.front_matter import without_front_matter
from dodo_flow.documents.openspec.dependencies import change_folders
from dodo_flow.graph.project import Project
from dodo_flow.queue.base_branch import Base
from dodo_flow.queue.outcomes import RECORDS
from dodo_flow.queue.worktree import Worktree
from dodo_flow.workspace.code_host import CodeHost
from dodo_flow.workspace.git import Repository


def take_up(worktree: Worktree, repository: Repository, start: str) -> Project:
    """Open the worktree, with whatever the remote's copy of its branch has gained."""
    remote = CodeHost(repository).remote
    theirs = worktree.fetch(remote)
    worktree.open(theirs or start)
    if theirs and not worktree.contains(theirs):
        if not worktree.contains(worktree.tip, within=theirs):
            fix = f"In {worktree.root}, run: git merge {theirs}"
            raise WaitingError(f"{worktree.branch} has commits both here and on {remote}", fix)
        worktree.move_to(theirs)
    return worktree.project()


def push_outcome(repository: Repository, change: str) -> None:
    """Push the change's outcome by force: the ref is flow's own, and each outcome replaces the last."""
    ref = f"{RECORDS}/{change}"
    repository.git("push", "--quiet", "--", CodeHost(repository).remote, f"+{ref}:{ref}", terminal=True)


def handed_over(repository: Repository) -> set[str]:
    """The changes of which a job has pushed an outcome."""
    listed = repository.git("ls-remote", "--", CodeHost(repository).remote, f"{RECORDS}/*", terminal=True).decode()
    return {row.partition(f"{RECORDS}/")[2] for row in listed.splitlines()}


def publish(worktree: Worktree, project: Project, base: Base, ending: Ending) -> str:
    """Push a branch that is proven and archived, and say where it went."""
    host = CodeHost(project.require_repository())
    if ending == "push":
        host.push(worktree.tip, worktree.branch)
        return f"{host.remote}/{worktree.branch}"
    tree = worktree.project().tree
    folder = change_folders(tree)[worktree.change]
    request, *rest = (tree.text(f"{folder}/{name}") or "" for name in (REQUEST, "proposal.md", "VERIFICATION.md"))
    title = request.strip().partition("\n")[0].lstrip("# ") or worktree.change
    body = "\n".join(map(without_front_matter, rest)).strip() or request
    into = None if base.ref == "HEAD" else base.name
    return host.publish(worktree.tip, worktree.branch, title=title, body=body, base=into).url
