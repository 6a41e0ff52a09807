"""What a change has done to the code so far, whoever made the edits."""

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.layout import OPENSPEC
from dodo_flow.graph.change import Change
from dodo_flow.graph.targets import TASK_PREFIX
from dodo_flow.workspace.git import Repository, literal

_MOST_COMMITS = 3000


class ChangeDiff(Struct):
    own: list[str]
    """The files that its patches touched, and any others that differ and that its tasks may write."""
    others: list[str]
    """What else differs, which may be a person's work on this change, or anyone's on another."""
    base: str


def change_diff(change: Change, repository: Repository, tree: str) -> ChangeDiff:
    """From before the first task landed to `tree`."""
    base = _before_the_first_task(change, repository)
    landed = set(change.landed_files)
    writes = [pattern for task in change.tasks for pattern in task.writes]
    differing = (repository.to_project(each.path) for each in repository.differences(base, tree))
    code = [path for path in differing if path in landed or not path.startswith((f"{OPENSPEC}/", "../"))]
    own = {path for path in code if patterns.matches(path, writes)} | landed
    return ChangeDiff(sorted(own), [path for path in code if path not in own], base)


def _before_the_first_task(change: Change, repository: Repository) -> str:
    """The last commit whose lock had no task, or else the one before the lock. Receipts name no commit."""
    lock = repository.prefix + change.lock_path
    commits = repository.commits_touching([lock], _MOST_COMMITS)
    if not commits:
        return repository.head()
    found = repository.git.maybe("grep", "--name-only", f"^  {TASK_PREFIX}", *commits, "--", *literal([lock])) or ""
    with_tasks = {line.partition(":")[0] for line in found.splitlines()}
    if without := next((commit for commit in commits if commit not in with_tasks), None):
        return without
    parent = repository.git.maybe("rev-parse", "--quiet", "--verify", f"{commits[-1]}^")
    return parent or repository.git.line("mktree")  # A shallow clone has no parent, so all of each file is new.
