"""The unit of work for another machine: in a clone, build one change and push its branch. An owner merges it."""

import contextlib
import threading

from msgspec.structs import replace

from dodo_flow.base import mutex
from dodo_flow.base.errors import FlowError
from dodo_flow.base.events import Event, Listener
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import TASK_PREFIX
from dodo_flow.queue import outcomes
from dodo_flow.queue.base_branch import Base
from dodo_flow.queue.ledger import Ledger
from dodo_flow.queue.options import RunOptions
from dodo_flow.queue.outcomes import RunOutcome
from dodo_flow.queue.owner import LOCK
from dodo_flow.queue.remote.handover import push_outcome
from dodo_flow.queue.remote.spending import count_job
from dodo_flow.queue.worktree import Worktree
from dodo_flow.queue.worktree_build import WorktreeBuild, outcome_of
from dodo_flow.workspace.code_host import CodeHost


def build_and_push(
    project: Project, change: str, options: RunOptions, listener: Listener, cancel: threading.Event
) -> RunOutcome:
    repository, base = project.require_repository(), Base(project, options)
    host, worktree, ledger = CodeHost(repository), Worktree(project, change), Ledger(project, options)

    def hear(event: Event) -> None:
        listener(event)
        if event.kind == "built" and event.target.startswith(TASK_PREFIX):
            # If this machine is lost, the next job starts from here. The last push is the one that must succeed.
            with contextlib.suppress(FlowError):
                host.push(worktree.tip, worktree.branch)

    # It waits, since the job that it replaces may still be winding down.
    with mutex.held(repository.common_dir / LOCK):
        base.require_committed(change)
        there = worktree.take_up(host.remote, base.local_tip)
        if change in outcomes.changes_in(repository, worktree.ref)[1]:
            return RunOutcome("pushed", f"{host.remote}/{worktree.branch}")
        earlier = outcomes.recorded(repository, change, worktree.tip)
        if earlier and earlier.phase == "rejected" and not options.retry:
            return earlier
        Change.of(there, change)
        ledger.begin()
        worktree_build = WorktreeBuild(
            worktree, replace(options, fetch=True), ledger.allowance.folder, hear, cancel, is_elsewhere=True
        )
        try:
            worktree_build.build(ledger.slots)
            outcome = RunOutcome("built")
        except FlowError as error:
            outcome = outcome_of(error)
        spent = ledger.spent_here
        outcome = replace(outcome, calls=spent.calls, usd=spent.usd)
        outcomes.record(repository, change, worktree.tip, outcome)
        count_job(project, change)
        host.push(worktree.tip, worktree.branch)
        push_outcome(repository, change)
        ledger.end()
    return outcome
