"""The one process that runs a repository's changes. Every method may be called from any thread.

    with Owner(project, options, archiver) as owner:      # ops.run.owner_of gives one
        owner.mark(["due-dates"])
        owner.start()
        owner.wait_until_idle()

Until it is started, and between runs, it stays idle and takes commands. Its state is only a view of git's, so a
killed owner loses nothing but its marks.
"""

import threading
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self

from dodo_flow.base import mutex
from dodo_flow.base.errors import FlowError, UsageError, suggest
from dodo_flow.graph.project import Project
from dodo_flow.queue.board import Board
from dodo_flow.queue.options import Archiver, RunOptions
from dodo_flow.queue.scheduler import Scheduler
from dodo_flow.queue.state import ADMITTED, Reply, Snapshot

LOCK = "flow-owner.lock"
"""In git's common folder."""


class AlreadyOwnedError(UsageError):
    def __init__(self) -> None:
        super().__init__("Another `flow run` owns this repository", "See what it is doing: flow client status")


class Owner:
    def __init__(self, project: Project, options: RunOptions, archiver: Archiver) -> None:
        self.project = project
        self.instance = uuid.uuid4().hex
        self._board = Board()
        self.feed = self._board.feed
        """`feed.after(snapshot.sequence)` is all that has happened since that snapshot."""
        self.tell = self._board.tell
        self._scheduler = Scheduler(project, options, archiver, self._board)
        self.base = self._scheduler.base
        self._commanding = threading.Lock()
        self._held = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            try:
                stack.enter_context(mutex.held(self.project.require_repository().common_dir / LOCK, wait=False))
            except BlockingIOError:
                raise AlreadyOwnedError from None
            stack.enter_context(self._scheduler.working())
            self._held = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        """End whatever is under way, as `force_stop` does, and wait for that."""
        self._held.close()

    def snapshot(self) -> Snapshot:
        """The owner's state, from memory: no file is read, and no work is waited for."""
        board, scheduler = self._board, self._scheduler
        with board.lock:
            return Snapshot(
                instance=self.instance,
                sequence=self.feed.sequence,
                mode=board.mode,
                reason=board.reason,
                root=str(self.project.root),
                base=scheduler.base.name,
                ending=scheduler.base.ending,
                jobs=scheduler.jobs,
                changes=tuple(board.rows.values()),
            )

    def mark(self, changes: Sequence[str]) -> Reply:
        """Mark these changes, and leave other marks alone. Nothing starts, even during a run."""
        return self._set_marks(changes, marked=True)

    def unmark(self, changes: Sequence[str]) -> Reply:
        """Take the mark off these changes. A change that has been admitted goes on."""
        return self._set_marks(changes, marked=False)

    def start(self, only: Sequence[str] = ()) -> Reply:
        """Admit each marked change that is idle or parked, as a new episode. A run under way takes them in.

        With `only`, other marked changes are left as they are.
        """
        with self._commanding:
            rows = [row for row in self.snapshot().changes if not only or row.id in only]
            wanted = tuple(row.id for row in rows if row.marked and row.phase not in ADMITTED | {"merged"})
            if not wanted and self._board.mode == "running":
                return Reply("unchanged", "Every marked change is under way already.")
            if not wanted:
                return Reply("target_ineligible", "No change is marked.")
            try:
                self._scheduler.admit(wanted)
            except FlowError as error:
                return Reply("target_ineligible", str(error), wanted)
            return Reply("accepted", changes=wanted)

    def stop(self) -> Reply:
        """Start no more calls. Those under way finish, and their work is kept. Marks stay."""
        return self._halt(at_once=False)

    def force_stop(self) -> Reply:
        """End every agent and check now. What has landed is kept. Marks stay."""
        return self._halt(at_once=True)

    def force_stop_change(self, change: str) -> Reply:
        """Kill this one change, or take it off the queue, and unmark it. It returns once its processes are gone."""
        if refusal := self._unknown([change]):
            return refusal
        if not self._scheduler.kill(change):
            return Reply("target_ineligible", f"'{change}' is {self._board.rows[change].phase}.", (change,))
        return Reply("stopped", "What had landed on its branch is kept.", (change,))

    def wait_until_idle(self, timeout: float | None = None) -> bool:
        with self._board.lock:
            return self._board.lock.wait_for(lambda: self._board.mode in ("idle", "closed"), timeout)

    def _halt(self, *, at_once: bool) -> Reply:
        if self._scheduler.halt("It was asked to stop", at_once=at_once):
            return Reply("accepted")
        return Reply("unchanged", "Nothing is running.")

    def _set_marks(self, changes: Sequence[str], *, marked: bool) -> Reply:
        if refusal := self._unknown(changes):
            return refusal
        with self._board.lock:
            rows = self._board.rows
            if marked and (done := tuple(name for name in changes if rows[name].phase == "merged")):
                return Reply("target_ineligible", f"'{done[0]}' is merged already.", done)
            changed = tuple(name for name in dict.fromkeys(changes) if rows[name].marked != marked)
            for name in changed:
                self._board.set(name, marked=marked)
        return Reply(("marked" if marked else "unmarked") if changed else "unchanged", changes=changed)

    def _unknown(self, changes: Sequence[str]) -> Reply | None:
        rows = self._board.rows
        if any(name not in rows for name in changes):
            self._scheduler.look_for_changes()
        if unknown := tuple(name for name in changes if name not in rows):
            message = f"There is no change '{unknown[0]}'. {suggest(unknown[0], list(rows))}"
            return Reply("change_not_found", message, unknown)
        return None
