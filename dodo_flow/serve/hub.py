"""The state that the API serves: the owner's rows joined with what the files say, kept in memory and numbered."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from dodo_flow.base.errors import FlowError, suggest
from dodo_flow.engine.build import start_afresh
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.on_record import ChangeOnRecord, archived_change
from dodo_flow.graph.status.selection import one_target
from dodo_flow.ops.client.messages import RefusedError, Row, State, Update
from dodo_flow.ops.page.builds import Builds
from dodo_flow.ops.page.target import needs_new_attempts
from dodo_flow.ops.views.reading import as_it_stands
from dodo_flow.queue import catalogue
from dodo_flow.queue.owner import Owner
from dodo_flow.queue.state import ADMITTED, COMPLETED, PARKED, ChangeState

_MOST_UNREAD = 1000
NO_TARGET = {"target": "", "target_status": "", "failure": "", "next": ""}
_ARCHIVED = {"state": "archived", "standing": "archived", "complete": True, "error": "", **NO_TARGET}

Listener = Callable[[Update], None]


class Hub:
    """Holds the rows, and numbers their updates. Any thread may call any method. Few of them read files."""

    def __init__(self, owner: Owner) -> None:
        self.owner = owner
        self.builds = Builds(owner.tell)
        """The web page's. Their events join the owner's, so that every client hears of them."""
        self.has_looked = threading.Event()
        """Set once every change's files have been read. Until then, a row's `state` may be empty."""
        self._lock = threading.RLock()
        self._snapshot = owner.snapshot()
        self._heard = self._snapshot.sequence
        self._sequence = 0
        self._queued = {each.id: each for each in self._snapshot.changes}
        self._derived: dict[str, dict[str, Any]] = {}
        self._outdated: dict[str, ChangeState] = {}
        """The owner's rows whose reason for being parked has gone."""
        self._rows = {name: self._joined(name) for name in self._queued}
        self._encoded = (-1, b"")
        self._listeners: list[Listener] = []
        self._streams: set[Stream] = set()

    def following(self) -> AbstractContextManager[None]:
        return self.owner.feed.listening(lambda _: self.catch_up())

    def state(self) -> State:
        """The present state, which reflects every command that has been answered."""
        with self._lock:
            self.catch_up()
            rows = tuple(row for _, row in sorted(self._rows.items()))
            fields: dict[str, Any] = {**asdict(self._snapshot), "sequence": self._sequence, "changes": rows}
            return State(**fields)

    def encoded_state(self) -> bytes:
        with self._lock:
            self.catch_up()
            if self._encoded[0] != self._sequence:
                state = self.state()
                self._encoded = state.sequence, msgspec.json.encode(state)
            return self._encoded[1]

    def row(self, name: str) -> Row:
        with self._lock:
            self.catch_up()
            if row := self._rows.get(name):
                return row
            known = list(self._rows)
        raise RefusedError("change_not_found", f"There is no change '{name}'. {suggest(name, known)}", changes=[name])

    def change(self, name: str) -> Change:
        """The change as its files are now: in its worktree if that is ahead, or in the archive."""
        root, row = self.owner.project.root, self.state().change(name)
        project = Project.at(root)
        is_gone = (row is None or row.phase == "merged") and name not in project.change_ids()
        return (archived_change(project, name) if is_gone else None) or change_of(self.row(name), root)

    def build(self, change: Change, *, again: str | None = None) -> None:
        """Go on with a change: in the run that parked it, or else in a build of its own. `again` retries a target."""
        if isinstance(change, ChangeOnRecord):
            raise FlowError(f"{change.id} cannot be built here", change.way_on or "It is archived.")
        change.refuse_if_abandoned()
        if self.row(change.id).phase in ADMITTED:
            raise FlowError(f"{change.id} is being run already", "Wait for that, or stop it.")
        assessment = Assessment(change)
        target = one_target(assessment, again) if again else None
        forced = target.id if target and needs_new_attempts(assessment, target) else None
        if forced and self._was_parked(change.id):
            start_afresh(assessment, {forced})
        if not self.go_on(change.id):
            self.builds.start(change, again=forced)

    def go_on(self, name: str) -> bool:
        """Admit a change again if this owner's run parked it and it is still marked. Says whether it was admitted."""
        return self._was_parked(name) and self.owner.start(only=[name]).outcome == "accepted"

    def _was_parked(self, name: str) -> bool:
        queued = self.owner.snapshot().change(name)
        is_parked = queued is not None and queued.marked and queued.episode > 0 and queued.phase in PARKED - {"stopped"}
        return is_parked and not self.builds.is_running(name)

    def set_outdated(self, parked: ChangeState) -> None:
        """Show a parked change as idle from now on. The owner's own row stays, as the record of how the run ended."""
        with self._lock:
            self._outdated[parked.id] = parked
            self.derive(parked.id)

    def listen(self, listener: Listener) -> None:
        """Add a listener. It is called in order, with the state held still, so it must return at once."""
        with self._lock:
            self._listeners.append(listener)

    @contextmanager
    def stream(self, wake: Callable[[], object]) -> Iterator["Stream"]:
        stream = Stream(wake)
        with self._lock:
            self._streams.add(stream)
        try:
            yield stream
        finally:
            with self._lock:
                self._streams.remove(stream)

    def take(self, stream: "Stream") -> list[Update]:
        """The updates that `stream` has not read. A stream that is new, or too far behind, gets the whole state."""
        with self._lock:
            self.catch_up()
            if stream.unread is None:
                state = self.state()
                updates = [Update(sequence=state.sequence, kind="state", at=time.time(), state=state)]
            else:
                updates = list(stream.unread)
            stream.unread = deque()
            return updates

    def derive(self, name: str, **fields: Any) -> None:
        """Set fields of a row that the owner knows nothing of."""
        with self._lock:
            self._derived.setdefault(name, {}).update(fields)
            if name in self._queued:
                self._show(name)

    def catch_up(self) -> None:
        with self._lock:
            updates = self.owner.feed.after(self._heard)
            if updates and updates[0].sequence != self._heard + 1:
                self._start_over()
                return
            for update in updates:
                self._heard = update.sequence
                if update.change:
                    self._set(update.change)
                elif update.gone:
                    self._remove(update.gone)
                elif update.mode:
                    self._snapshot = replace(self.owner.snapshot(), mode=update.mode)
                    self._publish(kind="mode", mode=update.mode, reason=self._snapshot.reason)
                else:
                    self._publish(kind="event", event=update.event)
                    if update.event and update.event.change in self._queued and update.event.kind != "output":
                        self._show(update.event.change)  # One of `builds` may have begun or ended.

    def _start_over(self) -> None:
        self._snapshot = snapshot = self.owner.snapshot()
        self._heard = snapshot.sequence
        for name in self._queued.keys() - {each.id for each in snapshot.changes}:
            self._remove(name)
        for each in snapshot.changes:
            self._set(each)
        self._publish(kind="mode", mode=snapshot.mode, reason=snapshot.reason)

    def _set(self, queued: ChangeState) -> None:
        self._queued[queued.id] = queued
        self._show(queued.id)

    def _remove(self, name: str) -> None:
        for each in (self._queued, self._derived, self._outdated, self._rows):
            each.pop(name, None)
        self._publish(kind="gone", gone=name)

    def _show(self, name: str) -> None:
        if (row := self._joined(name)) != self._rows.get(name):
            self._rows[name] = row
            self._publish(kind="change", change=row)

    def _joined(self, name: str) -> Row:
        queued = self._queued[name]
        row = Row(**asdict(queued) | self._derived.get(name, {}))
        # The history knows of builds outside this owner, and the owner of jobs on other machines.
        row = replace(row, calls=max(row.calls, queued.calls), usd=max(row.usd, queued.usd))
        if (old := self._outdated.get(name)) and (old.episode, old.phase) == (row.episode, row.phase):
            row = replace(row, phase="idle", reason="", blocker=None)
        if self.builds.is_running(name):
            row = replace(row, standing="building", can_stop=True)
        return replace(row, **_ARCHIVED) if row.phase in COMPLETED else row

    def _publish(self, **fields: Any) -> None:
        self._sequence += 1
        update = Update(sequence=self._sequence, at=time.time(), **fields)
        for listener in (*self._listeners, *(stream.add for stream in self._streams)):
            listener(update)


class Stream:
    """One reader's backlog. It is bounded, so a slow reader costs the owner neither time nor memory."""

    def __init__(self, wake: Callable[[], object]) -> None:
        self.unread: deque[Update] | None = None
        self._wake = wake

    def add(self, update: Update) -> None:
        if self.unread is None:
            return
        self.unread.append(update)
        if len(self.unread) == 1:
            self._wake()
        elif len(self.unread) > _MOST_UNREAD:
            self.unread = None


def change_of(row: Row, checkout: Path) -> Change:
    """While a run has the change, its worktree holds it. Otherwise it is read where `flow status` reads it."""
    if row.phase in ADMITTED and row.worktree and Path(row.worktree).is_dir():
        return catalogue.read_change(Project.at(Path(row.worktree)), row.id)
    return as_it_stands(catalogue.read_change(Project.at(checkout), row.id))
