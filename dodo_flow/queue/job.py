"""The unit of work for another machine: in a clone, build one change and push its branch. An owner merges it."""

import contextlib
import threading

from msgspec.structs import replace

from dodo_flow.base import mutex
from dodo_flow.base.errors import FlowError
from dodo_flow.base.events import Event, Listener
from dodo_flow.graph.project import Project
from dodo_flow.queue import whereabouts
from dodo_flow.queue.base_branch import Base
from dodo_flow.queue.bench import Bench, outcome_of
from dodo_flow.queue.handover import push_outcome, take_up
from dodo_flow.queue.ledger import Ledger
from dodo_flow.queue.options import Options
from dodo_flow.queue.owner import LOCK
from dodo_flow.queue.whereabouts import Whereabouts
from dodo_flow.queue.worktree import Worktree
from dodo_flow.workspace.code_host import CodeHost


def build_and_push(
    project: Project, change: str, options: Options, listener: Listener, cancel: threading.Event
) -> Whereabouts:
    repository, base = project.require_repository(), Base(project)
    host, worktree, ledger = CodeHost(repository), Worktree(project, change), Ledger(project, options)

    def hear(event: Event) -> None:
        listener(event)
        if event.kind == "built" and event.target.startswith("task:"):
            # If this machine is lost, the next job starts from here. The last push is the one that must succeed.
            with contextlib.suppress(FlowError):
                host.push(worktree.tip, worktree.branch)

    # It waits, since the job that it replaces may still be winding down.
    with mutex.held(repository.common_dir / LOCK):
        base.require_committed(change)
        take_up(worktree, repository, base.tip).change(change)
        ledger.begin()
        bench = Bench(worktree, options, ledger.allowance.folder, hear, cancel, is_elsewhere=True)
        try:
            bench.build(ledger.slots)
            outcome = Whereabouts("built")
        except FlowError as error:
            outcome = outcome_of(error)
        spent = ledger.spent_here
        outcome = replace(outcome, calls=spent.calls, usd=spent.usd)
        whereabouts.record(repository, change, worktree.tip, outcome)
        host.push(worktree.tip, worktree.branch)
        push_outcome(repository, change)
        ledger.end()
    return outcome
