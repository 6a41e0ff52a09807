"""Work on a change that a remote has and the checkout lacks, as of the last fetch. Building here would pay again."""

from collections.abc import Collection

from msgspec import Struct

from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.base.layout import ARCHIVE, CHANGES, LOCK, undated
from dodo_flow.base.settings.run import Ending
from dodo_flow.engine.shipping.branches import branch_of, remote_branches, shipped_as
from dodo_flow.graph.project import Project
from dodo_flow.queue.seal import last_seal
from dodo_flow.store import lock
from dodo_flow.workspace.git import Repository, literal


class Pushed(Struct, frozen=True):
    branch: str
    """With its remote, as in `origin/flow/due-dates`."""
    commit: str
    is_archived: bool
    reason: str
    next: Advice


def pushed_changes(project: Project, names: Collection[str]) -> dict[str, Pushed]:
    """Those of these active changes that have gone further on a remote. No remote is asked."""
    repository = project.repository
    if repository is None or not names:
        return {}
    found = {}
    for name, branch, commit in remote_branches(project, names):
        if name not in found and (pushed := _on_its_branch(project, name, branch, commit)):
            found[name] = pushed
    return found | _merged_upstream(repository, names)


def run_command(project: Project, change: str, ending: Ending) -> FlowCommand:
    """The command that runs the change to this ending."""
    return FlowCommand("run" if ending == project.settings.run.end else f"run --end {ending}", change)


def ending_of(project: Project, commit: str) -> Ending | None:
    """How the change's branch, which is at `commit`, was last sent to the remote by a run, if it was."""
    seal = last_seal(project.require_repository(), commit, "HEAD")
    return seal.ending if seal else None


def _on_its_branch(project: Project, change: str, branch: str, commit: str) -> Pushed | None:
    repository, own = project.require_repository(), branch_of(project, change)
    if repository.branch() == f"refs/heads/{own}":
        return None
    gained = _gained(repository, commit)
    if archived := _archived_among(gained).get(change):
        # A squashed branch stays on the remote, and its change's name may be taken again.
        if project.tree.files(f"{ARCHIVE}/{archived}"):
            return None
        ending = ending_of(project, commit) or "pull-request"
        awaits = "its pull request to be merged" if ending == "pull-request" else "a merge"
        update = Advice("To bring it up to date, run: ", run_command(project, change, ending))
        return Pushed(branch, commit, True, f"It is built on {branch}, and waits for {awaits}", update)
    lock_path = f"{CHANGES}/{change}/{LOCK}"
    if not set(gained) - {lock_path}:
        return None
    data = repository.git.maybe("cat-file", "blob", f"{commit}:{repository.prefix}{lock_path}")
    if url := data and shipped_as(lock.parse(lock_path, data.encode())):
        return Pushed(branch, commit, False, f"It was shipped as {url}", Advice(f"To go on, run: git switch {own}"))
    sent = ending_of(project, commit)
    command = run_command(project, change, sent) if sent else FlowCommand("run --fetch", change)
    return Pushed(branch, commit, False, f"It has gone further on {branch}", Advice(command))


def _merged_upstream(repository: Repository, names: Collection[str]) -> dict[str, Pushed]:
    if not (merged := _archived_among(_gained(repository, "@{upstream}", ARCHIVE)).keys() & set(names)):
        return {}
    commit, branch = repository.git.line("rev-parse", "@{upstream}", "--abbrev-ref", "@{upstream}").split()
    return dict.fromkeys(merged, Pushed(branch, commit, True, f"It is archived on {branch}", Advice("Run: git pull")))


def _gained(repository: Repository, commit: str, within: str = "") -> list[str]:
    """The paths, from the project's root, that `commit` has added or altered since it parted from HEAD."""
    only = literal([repository.prefix + within] if within else [])
    options = ("-r", "-z", "--name-only", "--diff-filter=d", "--merge-base")
    listed = repository.git.maybe("diff-tree", *options, "HEAD", commit, "--", *only) or ""
    return [repository.to_project(path) for path in listed.split("\0")[:-1]]


def _archived_among(paths: list[str]) -> dict[str, str]:
    """The archive's folders that hold any of these paths, by their change."""
    folders = (path.removeprefix(f"{ARCHIVE}/").partition("/")[0] for path in paths if path.startswith(f"{ARCHIVE}/"))
    return {undated(folder): folder for folder in folders}
