"""Where a change stands, from git alone. It needs no owner, and writes nothing unless asked to `record`.

How an episode ended is the message of a commit on top of the branch, under a ref of its own. So it travels with the
branch, stays out of the base's history, and stops applying as soon as the branch moves.
"""

import os
from collections.abc import Collection, Sequence

import msgspec
from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.layout import ABANDONED, ARCHIVE, CHANGES, undated
from dodo_flow.engine.shipping.branches import branch_of as branch_of
from dodo_flow.engine.shipping.branches import root_suffix
from dodo_flow.graph.project import Project
from dodo_flow.queue.state import Blocker, Phase
from dodo_flow.workspace.git import Repository, literal

RECORDS = "refs/flow/outcomes"
_VERSION = 1


class RunOutcome(Struct, frozen=True, omit_defaults=True):
    """How an episode ended. `idle` is a change that has not been run, or was cut short."""

    phase: Phase
    reason: str = ""
    blocker: Blocker | None = None
    commit: str = ""
    """The base's tip for a merged change, and otherwise the branch's."""
    calls: int = 0
    usd: float = 0
    """What a job on another machine spent."""


class _Record(Struct):
    version: int
    outcome: msgspec.Raw


class ParkedError(FlowError):
    """Ends an episode short of its goal."""

    def __init__(self, phase: Phase, reason: str, blocker: Blocker | None = None) -> None:
        # It may name a file whose name is not UTF-8, which JSON cannot hold.
        reason = os.fsencode(reason).decode(errors="backslashreplace")
        super().__init__(reason)
        self.outcome = RunOutcome(phase, reason, blocker)


def described(error: Exception) -> str:
    """The text to show for an error that must not end the owner."""
    if isinstance(error, FlowError | OSError):
        return str(error)
    return f"This is a bug in flow ({type(error).__name__}: {error}). Please report it."


def outcome_in_git(project: Project, change: str, base: str = "HEAD") -> RunOutcome | None:
    """Where the change stands by git's records, or None if git knows of no such change."""
    repository = project.require_repository()
    if is_merged(repository, change, base):
        return RunOutcome("merged", commit=tip_of(repository, base))
    tip = tip_of(repository, f"refs/heads/{branch_of(project, change)}")
    if not tip and change not in changes_in(repository, base)[0]:
        return None
    return recorded(repository, change, tip) or RunOutcome("idle", commit=tip)


def all_recorded(project: Project, changes: Collection[str], base: str) -> dict[str, RunOutcome]:
    """`outcome_in_git` for changes that are in a checkout. git is asked only about those that have been run."""
    repository = project.require_repository()
    listed = repository.git.line("for-each-ref", "--format=%(refname:lstrip=3)", RECORDS).split("\n")
    have_run = {name.removesuffix(root_suffix(repository)) for name in listed}
    found = {name: outcome_in_git(project, name, base) for name in have_run.intersection(changes)}
    return {name: found.get(name) or RunOutcome("idle") for name in sorted(changes)}


def changes_in(repository: Repository, commit: str) -> tuple[set[str], set[str]]:
    """The ids of the changes that are active there, and of the others that were finished and archived."""
    folder = f"{repository.prefix}{CHANGES}/"
    listed = repository.git.fields("ls-tree", "-r", "-z", "--name-only", commit, "--", *literal([folder]))
    paths = [path.removeprefix(folder).split("/", 2) for path in listed]
    active = {path[0] for path in paths if len(path) > 1} - {"archive"}
    archived = [path[1:] for path in paths if path[0] == "archive" and len(path) > 2]
    finished = {name for name, _ in archived} - {name for name, file in archived if file == ABANDONED}
    return active, (finished | set(map(undated, finished))) - active


def is_merged(repository: Repository, change: str, base: str) -> bool:
    """Whether the base has the change archived, and no uncommitted plan has taken its name since."""
    return change in changes_in(repository, base)[1] and not uncommitted_in(repository, [f"{CHANGES}/{change}"])


def uncommitted_in(repository: Repository, within: Sequence[str] = ()) -> list[str]:
    """The uncommitted paths, from the project's root: all, or those at or below `within`."""
    found = map(repository.to_project, repository.uncommitted([repository.prefix + path for path in within]))
    return [path for path in found if not within or patterns.matches(path, within)]


def archive_folders(repository: Repository, commit: str) -> set[str]:
    folder = f"{repository.prefix}{ARCHIVE}/"
    listed = repository.git.fields("ls-tree", "-z", "--name-only", commit, "--", *literal([folder]))
    return {path.removeprefix(folder) for path in listed}


def tip_of(repository: Repository, ref: str) -> str:
    return repository.git.maybe("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}") or ""


def record_ref(repository: Repository, change: str) -> str:
    return f"{RECORDS}/{change}{root_suffix(repository)}"


def recorded(repository: Repository, change: str, tip: str) -> RunOutcome | None:
    """How the last episode ended, if the branch is still where that left it."""
    ref = record_ref(repository, change)
    found = tip and repository.git.maybe("cat-file", "commit", ref)
    if found is None and repository.prefix and not _has_branch_with_root(repository, change, tip):
        found = repository.git.maybe("cat-file", "commit", ref := f"{RECORDS}/{change}")
    headers, _, message = (found or "").partition("\n\n")
    if f"parent {tip}" not in headers.split("\n"):
        return None
    try:
        record = msgspec.json.decode(message, type=_Record)
        if record.version > _VERSION:
            raise UsageError(f"{ref} is from a newer flow", "Upgrade flow.")
        return msgspec.structs.replace(msgspec.json.decode(record.outcome, type=RunOutcome), commit=tip)
    except msgspec.DecodeError:
        return None


def record(repository: Repository, change: str, tip: str, outcome: RunOutcome) -> None:
    message = msgspec.json.encode({"version": _VERSION, "outcome": outcome})
    commit = repository.git.line("commit-tree", "-p", tip, f"{tip}^{{tree}}", stdin=message)
    repository.git("update-ref", record_ref(repository, change), commit)


def forget(repository: Repository, change: str) -> None:
    repository.git("update-ref", "-d", record_ref(repository, change))


def _has_branch_with_root(repository: Repository, change: str, tip: str) -> bool:
    """Whether the branch is named with its root. One that has the change's bare name may have a record of that name."""
    return change + root_suffix(repository) in repository.git.line("for-each-ref", f"--points-at={tip}", "refs/heads")
