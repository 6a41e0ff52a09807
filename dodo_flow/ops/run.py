"""`flow run`: choosing the changes, and seeing them through with an owner."""

import math
import shlex
import threading
from collections.abc import Sequence

from msgspec import Struct

from dodo_flow.agents.choice import named
from dodo_flow.base import patterns
from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.base.errors import Exit, FlowError, UsageError, WaitingError, suggest
from dodo_flow.base.files import is_utf8
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive import planning
from dodo_flow.ops.archive.reopening import plan_reopen
from dodo_flow.ops.person import refuse_agents
from dodo_flow.queue import catalogue
from dodo_flow.queue.base_branch import needed_by, refuse_own_branch
from dodo_flow.queue.ledger import budget_of
from dodo_flow.queue.options import Archiver, RunOptions
from dodo_flow.queue.order import Order, footprint_of
from dodo_flow.queue.outcomes import changes_in, uncommitted_in
from dodo_flow.queue.owner import Owner
from dodo_flow.queue.pushed import pushed_changes
from dodo_flow.queue.remote.handover import handed_over
from dodo_flow.queue.state import Phase, Snapshot
from dodo_flow.queue.worktree import Worktree
from dodo_flow.store.journal import Edit, Move

_EXITS: dict[Phase, Exit] = {
    "stalled": Exit.LIMIT,
    "failed": Exit.FAILED,
    "rejected": Exit.FAILED,
    "stopped": Exit.INTERRUPTED,
    "waiting": Exit.WAITING,
    "merge_wait": Exit.WAITING,
}
"""Most telling first."""
_POLL_SECONDS = 0.1


class RunForecast(Struct):
    waves: list[list[str]]
    never: dict[str, list[str]]
    """The changes that could not start, each with what it would wait for."""
    uncommitted: list[str]
    """The changes that would wait until their plan, or the settings, were committed."""


class MatrixJob(Struct):
    change: str
    calls: int
    usd: float


def users_project() -> Project:
    """The project around this folder. From a worktree that a run made, that is the project in the user's checkout."""
    project = Project.open()
    if (repository := project.repository) is None or (checkout := repository.checkout) is repository:
        return project
    return Project.at(checkout.top / checkout.prefix)


def owner_of(project: Project, options: RunOptions) -> Owner:
    """An owner for the project. Entering it with `with` takes the repository's lock."""
    refuse_bad_options(project, options)
    return Owner(project, options, ARCHIVER)


def refuse_bad_options(project: Project, options: RunOptions) -> None:
    if options.usd is not None and math.isnan(options.usd):
        raise UsageError("--usd is not a number", "Give an amount, such as --usd 20.")
    if options.afk:
        refuse_agents("delegate with --afk")
    if options.choice.agent:
        named(project.settings, options.choice.agent)


def chosen(project: Project, names: Sequence[str], *, fetch: bool = False) -> list[str]:
    """The named changes that are not merged yet. With no names, every open change, or each that a job has pushed."""
    repository, known = project.require_repository(), catalogue.change_names(project)
    merged = changes_in(repository, repository.head())[1]
    if unknown := [name for name in names if name not in known and name not in merged]:
        raise UsageError(f"There is no change '{unknown[0]}'", suggest(unknown[0], known))
    for name in set(names) - set(known):
        refuse_own_branch(project, name)
        _refuse_if_left_behind(project, name)
    if names:
        return [name for name in dict.fromkeys(names) if name in known]
    if unusable := [name for name in project.change_ids() if not is_utf8(name)]:
        raise UsageError(f"The name of the change {unusable[0]!a} is not UTF-8", "Rename it, or name those to run.")
    return sorted(handed_over(repository).intersection(known)) if fetch else [n for n in known if _is_open(project, n)]


def see_through(owner: Owner, changes: Sequence[str], cancel: threading.Event, *, stay: bool) -> None:
    """Run `changes`. With `stay`, go on taking commands until cancelled."""
    if changes:
        for reply in (owner.mark(changes), owner.start()):
            if reply.outcome in ("change_not_found", "target_ineligible"):
                raise UsageError(reply.message)
    while not cancel.is_set() and not (owner.wait_until_idle(_POLL_SECONDS) and not stay):
        cancel.wait(_POLL_SECONDS if stay else 0)
    owner.force_stop()
    owner.wait_until_idle()


def exit_for(phases: Sequence[Phase]) -> Exit:
    return next((status for phase, status in _EXITS.items() if phase in phases), Exit.OK)


def exit_of(snapshot: Snapshot) -> Exit:
    return exit_for([row.phase for row in snapshot.changes if row.episode])


def forecast(project: Project, changes: Sequence[str]) -> RunForecast:
    repository = project.require_repository()
    order = Order(footprint_of(catalogue.read_change(project, name)) for name in changes)
    merged = changes_in(repository, repository.head())[1]
    waves = order.waves(merged)
    done = merged.union(*waves)
    never = {name: order.unmet(name, done) for name in changes if name not in done}
    loose = uncommitted_in(repository)
    held = [name for name in changes if any(patterns.matches(path, needed_by(name, repository)) for path in loose)]
    return RunForecast(waves, never, held)


def matrix(project: Project, names: Sequence[str], options: RunOptions, *, most: int) -> list[MatrixJob]:
    """The changes that can be built side by side now, each with its share of the run's budget."""
    refuse_bad_options(project, options)
    wanted = chosen(project, names)
    built = {name for name, pushed in pushed_changes(project, wanted).items() if pushed.is_archived}
    ready = next(iter(forecast(project, [name for name in wanted if name not in built]).waves), [])[:most]
    share = budget_of(project, options).share(len(ready))
    return [MatrixJob(name, share.calls, share.usd) for name in ready]


def _refuse_if_left_behind(project: Project, merged: str) -> None:
    """A pull request can be merged while a revision of it, such as one for feedback, is still parked here."""
    worktree = Worktree(project, merged)
    if worktree.exists and merged in worktree.project().change_ids():
        drop = shlex.join(["git", "worktree", "remove", "--force", str(worktree.top)])
        raise WaitingError(
            f"{merged} was merged without the unfinished work in {worktree.root}",
            Advice(f"Read it there, and run: {drop}\nTo ask for it again, first run: ", FlowCommand("reopen", merged)),
        )


def _is_open(project: Project, name: str) -> bool:
    """Whether a run that names no change takes this one. An unreadable one is taken, to be parked with the reason."""
    try:
        change = catalogue.read_change(project, name)
        return not change.abandoned and not change.is_claimed_done
    except FlowError:
        return True


def _archive(project: Project, change: str) -> tuple[list[Edit], Move]:
    plan = planning.plan_archive(project, planning.check_name(project, change), planning.ArchiveOptions())
    return plan.edits, plan.move


def _reopen(project: Project, change: str) -> tuple[list[Edit], Move]:
    plan = plan_reopen(project, change)
    return plan.edits, plan.move


ARCHIVER = Archiver(_archive, _reopen)
