"""Spelling a command for a change so that the command works where a person will type it: in their own checkout."""

from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.tree import top_of
from dodo_flow.graph.project import Project
from dodo_flow.store.glance import git_folder

_RECORD = "@commands"


class RunAs(Struct):
    """How `flow run` is to take a change up again. `verb` holds the options that must be repeated."""

    verb: str = "run"
    is_elsewhere: bool = False
    """The advice will be read on another machine, where this worktree's path means nothing."""


class LastWanted(Struct):
    """The project-wide target that a build was last asked for, since those are built only by name."""

    target: str


def remember(project: Project, change: str, note: RunAs | LastWanted) -> None:
    project.local.notes(change, _RECORD).put(note)


def for_change(project: Project, change: str, verb: str, target: str) -> FlowCommand:
    """The command, naming the change only where that has to be typed.

    In a worktree of `flow run`, building and archiving are the run's work, and any other command names the worktree.
    """
    named = change if len(project.change_ids()) > 1 else ""
    if not is_in_run_worktree(project):
        return FlowCommand(verb, change) if verb == "archive" else FlowCommand(verb, target, named)
    run = project.local.notes(change, _RECORD).get(RunAs) or RunAs()
    if verb in ("build", "archive"):
        return FlowCommand(run.verb, change)
    return FlowCommand(verb, target, named, "" if run.is_elsewhere else str(project.root))


def for_new_attempts(project: Project, change: str, forced: FlowCommand) -> FlowCommand:
    """`forced`, which is a `flow build -B`, or else the run's own way to try again, which also works for a job."""
    run = for_change(project, change, "build", "") if is_in_run_worktree(project) else None
    return FlowCommand(f"{run.verb} --retry", change) if run else forced


def for_whole_project(project: Project, change: str, verb: str, target: str) -> FlowCommand:
    if verb == "build" and not target:
        wanted = project.local.notes(change, _RECORD).get(LastWanted)
        verb, target = ("build", wanted.target) if wanted else ("status", "")
    return FlowCommand(verb, target, "" if target else "project")


@lru_cache(maxsize=1)
def is_in_run_worktree(project: Project) -> bool:
    """Kept for the latest project, since this is asked for each of its changes."""
    return is_run_worktree(project.root)


def is_run_worktree(root: Path) -> bool:
    """Whether `flow run` made this checkout. git is not asked, since that would end the keeping of results."""
    top = top_of(root) or root
    if not (top / ".git").is_file():
        return False
    from dodo_flow.workspace.git import MADE_FOR

    return (git_folder(top) / MADE_FOR).exists()
