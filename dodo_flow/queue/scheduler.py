"""Starts an episode for each admitted change as soon as it may have one, and ends the run when none is left."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.engine.shipping.branches import branch_of, worktrees_folder
from dodo_flow.graph.project import Project
from dodo_flow.queue import catalogue, outcomes
from dodo_flow.queue.base_branch import Base
from dodo_flow.queue.board import Board
from dodo_flow.queue.episode import Episode, Run
from dodo_flow.queue.ledger import Ledger
from dodo_flow.queue.options import Archiver, RunOptions
from dodo_flow.queue.order import Order, footprint_of
from dodo_flow.queue.outcomes import RunOutcome, described
from dodo_flow.queue.pushed import pushed_changes
from dodo_flow.queue.state import ADMITTED, COMPLETED, Blocker
from dodo_flow.queue.worktree import Worktree, sweep
from dodo_flow.workspace.code_host import CodeHost

_LOOK_SECONDS = 2
_SECONDS_TO_NOTICE = 0.5


class Scheduler:
    def __init__(self, project: Project, options: RunOptions, archiver: Archiver, board: Board) -> None:
        self.options = options
        self.base = Base(project, options)
        if self.base.ending != "merge" or options.fetch:
            CodeHost(project.require_repository())
        self._board = board
        self._woken = threading.Event()
        self._run = Run(
            project=project,
            options=options,
            archiver=archiver,
            base=self.base,
            ledger=Ledger(project, options),
            board=board,
            wake=self._woken.set,
        )
        self._deciding = threading.RLock()
        self._order = Order()
        self._episodes: dict[str, tuple[Episode, threading.Thread]] = {}
        self._errors: list[str] = []
        """Those since the last success."""
        self._held_by_the_base: set[str] = set()
        """While the run lasts, these are admitted again once the user's checkout is clean."""

    @property
    def jobs(self) -> int:
        return self._run.ledger.slots

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        run = self._run
        run.project.local.create()
        self._tidy()
        self.look_for_changes()
        with contextlib.ExitStack() as stack:
            if self.options.scheduler:
                from dodo_flow.queue.remote.cluster import Cluster

                run.cluster = stack.enter_context(
                    contextlib.closing(Cluster(run.project, self.options, run.ledger, self._board.tell))
                )
            thread = threading.Thread(target=self._work, daemon=True)
            thread.start()
            try:
                yield
            finally:
                self.halt("Its owner was closed", at_once=True)
                with self._board.lock:
                    self._board.lock.wait_for(lambda: self._board.mode == "idle")
                    self._board.set_mode("closed")
                self._woken.set()
                thread.join()

    def look_for_changes(self) -> None:
        project, board = self._run.project, self._board
        with self._deciding:
            names = set(catalogue.change_names(project))
            # A merged change's name may be taken again. One that was merged on the remote is here until a pull.
            known = {
                name
                for name, row in board.rows.items()
                if name in names and (row.phase != "merged" or self.base.merged(name))
            }
            if new := names - known:
                for name, found in outcomes.all_recorded(project, new, self.base.ref).items():
                    if name not in self._episodes:
                        self._show(name, found, branch=branch_of(project, name))
            self._show_pushed([name for name in names if board.rows[name].phase == "idle"])
            if gone := [
                name for name, row in board.rows.items() if name not in names and row.phase not in ADMITTED | {"merged"}
            ]:
                merged = self.base.merged_changes()
                for name in gone:
                    if name in merged:
                        self._show(name, RunOutcome("merged"))
                    else:
                        board.remove(name)

    def admit(self, changes: Sequence[str]) -> None:
        board, run = self._board, self._run
        with self._deciding:
            if board.mode not in ("idle", "running"):
                raise UsageError(f"The owner is {board.mode}", "Start again once it is idle.")
            if board.mode == "idle":
                run.project = Project.at(run.project.root)
                self.base.fetch()
                run.ledger = Ledger(run.project, self.options)
                run.ledger.begin()
                self._order, self._errors, self._held_by_the_base, board.reason = Order(), [], set(), ""
            self._held_by_the_base -= set(changes)
            footprints = dict(self._order.footprints)
            for name in changes:
                board.set(name, phase="queued", reason="", blocker=None, episode=board.rows[name].episode + 1)
                try:
                    footprints[name] = footprint_of(catalogue.read_change(run.project, name))
                    board.set(name, dependencies=footprints[name].dependencies)
                except FlowError as error:
                    self._show(name, RunOutcome("failed", str(error)))
            self._order = Order(footprints.values())
            board.set_mode("running")
        self._woken.set()

    def halt(self, reason: str, *, at_once: bool) -> bool:
        """Stop the run for `reason`. Return False if nothing is running."""
        with self._deciding:
            if self._board.mode not in ("running", "stopping"):
                return False
            self._board.reason = self._board.reason or reason
            try:
                self._run.ledger.close()
            except OSError:  # As on a full disk. Builds cannot be told to start no more calls, so they are ended.
                at_once = True
            self._board.set_mode("stopping")
            for name in self._waiting_to_start():
                self._show(name, RunOutcome("stopped", self._board.reason))
            for episode, _ in self._episodes.values() if at_once else ():
                episode.cancel.set()
        self._woken.set()
        return True

    def kill(self, change: str) -> bool:
        """End the change's episode, or take it off the queue. Return False if there was nothing left to stop."""
        with self._deciding:
            is_held = change in self._held_by_the_base and self._board.mode == "running"
            if self._board.rows[change].phase not in ADMITTED and not is_held:
                return False
            self._held_by_the_base.discard(change)
            self._board.set(change, marked=False)
            if change not in self._episodes:
                self._show(change, RunOutcome("stopped", "It was taken off the queue"))
                self._woken.set()
                return True
            episode, thread = self._episodes[change]
        episode.cancel.set()
        # Its engine must hear first, or it would take the agent's death for a failed attempt.
        thread.join(_SECONDS_TO_NOTICE)
        _kill_agents_of(change)
        thread.join()
        return self._board.rows[change].phase not in COMPLETED

    def _work(self) -> None:
        while self._board.mode != "closed":
            is_quiet = not self._woken.wait(_LOOK_SECONDS)
            self._woken.clear()
            with self._deciding:
                try:
                    if is_quiet:
                        self.look_for_changes()
                    if self._board.mode == "running":
                        self._start_what_can()
                except Exception as error:
                    self.halt(described(error), at_once=False)
                if self._board.mode in ("running", "stopping") and not self._episodes:
                    self._run.ledger.end()
                    self._board.set_mode("idle")

    def _start_what_can(self) -> None:
        if self._held_by_the_base and not self.base.obstacle():
            self.admit([name for name in self._held_by_the_base if not self.base.obstacle(name)])
        rows, order = self._board.rows, self._order
        if not (waiting := self._waiting_to_start()):
            return
        merged = self.base.merged_changes()
        building = sum(rows[name].phase == "building" for name in self._episodes)
        for name in waiting:
            if unmet := order.unmet(name, merged):
                self._board.set(name, phase="blocked", reason=f"It depends on {', '.join(unmet)}")
            elif building >= self.jobs:
                self._board.set(name, phase="queued", reason="")
            elif other := order.in_the_way(name, self._episodes):
                self._board.set(name, phase="blocked", reason=f"It overlaps {other}")
            else:
                building += 1
                self._board.set(name, phase="building", reason="")
                episode = Episode(self._run, name)
                self._episodes[name] = episode, threading.Thread(target=self._play, args=[name, episode], daemon=True)
                self._episodes[name][1].start()
        for name in [] if self._episodes else waiting:
            self._give_up_on(name, order.unmet(name, merged))

    def _play(self, change: str, episode: Episode) -> None:
        try:
            outcome = episode.play()
        except Exception as error:
            outcome = RunOutcome("failed", described(error))
        with self._deciding:
            del self._episodes[change]
            self._show(change, outcome)
            if episode.awaits_clean_checkout:
                self._held_by_the_base.add(change)
            if outcome.phase == "stalled" and self._run.ledger.is_spent:
                self.halt("The run has spent its budget", at_once=False)
            self._watch_for_repeats(change, outcome)
        self._woken.set()

    def _watch_for_repeats(self, change: str, outcome: RunOutcome) -> None:
        """Halt when changes in a row fail alike: the fault is not theirs, and the rest would only cost money."""
        if outcome.phase in COMPLETED:
            self._errors.clear()
        elif outcome.phase in ("failed", "stalled"):
            self._errors.append(re.sub(rf"\S*/\S*|\b{re.escape(change)}\b|\d+", "", outcome.reason))
            repeats = self._run.project.settings.run.repeats
            if self._errors[-repeats:] == self._errors[-1:] * repeats:
                first_line = outcome.reason.partition("\n")[0]
                self.halt(f"{repeats} changes in a row met the same error: {first_line}", at_once=False)

    def _give_up_on(self, change: str, unmet: list[str]) -> None:
        """Park a change whose dependency will never be merged, since nothing is under way."""
        rows, name = self._board.rows, unmet[0]
        if name not in rows:
            why, clears = "is no change", "Correct its dependencies"
        elif self._order.needs_itself(change):
            why, clears = "leads back to it", "Remove one of the dependencies"
        else:
            why, clears = "is not merged", f"Merge {name}"
        blocker = Blocker(self.base.person, f"{clears}, then run: {self.options.again(change)}")
        self._show(change, RunOutcome("waiting", f"It depends on {name}, which {why}", blocker))

    def _waiting_to_start(self) -> list[str]:
        rows = self._board.rows
        return [name for name in self._order.ranked if name in rows and rows[name].phase in ("queued", "blocked")]

    def _show(self, change: str, found: RunOutcome, **more: Any) -> None:
        worktree = Worktree(self._run.project, change)
        more |= {"worktree": str(worktree.root) if worktree.exists else None}
        more |= {"marked": False} if found.phase in COMPLETED else {}
        self._board.set(change, phase=found.phase, reason=found.reason, blocker=found.blocker, **more)

    def _show_pushed(self, changes: list[str]) -> None:
        """Show those that another clone has pushed as pushed, so that nobody starts them as new work."""
        for name, pushed in pushed_changes(self._run.project, changes).items():
            if pushed.is_archived:
                self._show(name, RunOutcome("pushed", pushed.reason))

    def _tidy(self) -> None:
        """Clear up after merged changes. An owner may have been killed before it could, or a pull request merged."""
        project = self._run.project
        sweep(project)
        for name in self.base.merged_changes() & {folder.name for folder in worktrees_folder(project).glob("*")}:
            self._run.ledger.history.retire(name)
            Worktree(project, name).remove(self.base.ref)


def _kill_agents_of(change: str) -> None:
    """Kill the agents and tools whose environment names the change, but not their guardians, which must reap them."""
    import psutil

    for each in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            is_guardian = any(os.path.basename(word) == "guardian.py" for word in each.cmdline()[:3])
            if each.environ().get("FLOW_CHANGE") == change and not is_guardian:
                each.kill()
