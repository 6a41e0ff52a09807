"""Telling subscribers how an episode ended, once each. Nothing that a callback does changes a run."""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from dodo_flow.base import process
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.ops.client.messages import Callback, Delivery, Notice, Row, Subscription, Update
from dodo_flow.ops.client.waiting import proof_of_completion
from dodo_flow.queue.state import COMPLETED, PARKED, Phase
from dodo_flow.serve.hub import Hub

_AT_ONCE = 16
_LONGEST_SECONDS = 60
_CLOSING_SECONDS = 5
_NOTICES: dict[Phase, Notice] = {
    **dict.fromkeys(PARKED, "failed"),
    **dict.fromkeys(COMPLETED, "completed"),
    "waiting": "waiting",
    "merge_wait": "waiting",
    "stopped": "stopped",
    "blocked": "blocked",
}


class Callbacks:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._base = hub.state().base_ref
        self._lock = threading.Lock()
        """Taken inside the hub's lock, so never the other way round."""
        self._wanted: dict[str, Callback] = {}
        self._delivered: dict[str, list[Delivery]] = {}
        """It outlasts a subscription, so that subscribing again replays nothing."""
        self._pool = ThreadPoolExecutor(_AT_ONCE)
        self._cancel = threading.Event()

    @contextmanager
    def delivering(self) -> Iterator[None]:
        self._hub.listen(self._hear)
        try:
            yield
        finally:
            for row in self._hub.state().changes:
                self._offer(row, "owner_stopping")
            with self._lock:
                self._wanted.clear()
            deadline = threading.Timer(_CLOSING_SECONDS, self._cancel.set)
            deadline.start()
            self._pool.shutdown()
            deadline.cancel()

    def set(self, callback: Callback) -> None:
        program = callback.argv[0]
        for name in callback.changes:
            self._hub.row(name)
        if not os.path.isabs(program) or any("\0" in word for word in callback.argv):
            raise UsageError(f"'{program}' cannot be run", "Give a program's absolute path, then its arguments.")
        if not (os.path.isfile(program) and os.access(program, os.X_OK)):
            raise UsageError(f"There is no executable file '{program}'", "Give each argument as a word of its own.")
        with self._lock:
            self._wanted |= dict.fromkeys(callback.changes, callback)
        for name in callback.changes:
            self._consider(self._hub.row(name))

    def clear(self, changes: Sequence[str]) -> list[str]:
        rows = [self._hub.row(name) for name in changes]
        with self._lock:
            return [row.id for row in rows if self._wanted.pop(row.id, None)]

    def get(self, change: str, *, with_argv: bool) -> Subscription:
        row = self._hub.row(change)
        with self._lock:
            wanted, deliveries = self._wanted.get(change), list(self._delivered.get(change, []))
        argv = wanted.argv if wanted and with_argv else None
        blocked = bool(wanted and wanted.blocked)
        return Subscription(change, bool(wanted), argv, blocked, row.phase, row.episode, deliveries)

    def _hear(self, update: Update) -> None:
        if update.change:
            self._consider(update.change)

    def _consider(self, row: Row) -> None:
        # That an earlier owner parked it is no news to someone who is about to start it again.
        if row.phase in _NOTICES and (row.episode or row.phase in COMPLETED):
            self._offer(row, _NOTICES[row.phase])

    def _offer(self, row: Row, notice: Notice) -> None:
        with self._lock:
            callback = self._wanted.get(row.id)
            if callback is None or (notice == "blocked" and not callback.blocked):
                return
            delivered = self._delivered.setdefault(row.id, [])
            told = {each.event for each in delivered if each.episode == row.episode}
            if notice not in told and told <= {"blocked"}:
                delivered.append(Delivery(row.episode, notice))
                self._pool.submit(self._deliver, callback.argv, row, delivered[-1])

    def _deliver(self, argv: list[str], row: Row, delivery: Delivery) -> None:
        commit = self._proof(row) if delivery.event == "completed" else None
        if delivery.event == "completed" and not commit:
            delivery.event, row = "failed", msgspec.structs.replace(row, reason="git does not show it as complete")
        try:
            done = self._call(argv, row, delivery.event, commit)
            delivery.result = done.overrun or f"exit {done.exit_code}"
        except (FlowError, OSError) as error:
            delivery.result = str(error)

    def _proof(self, row: Row) -> str | None:
        try:
            return proof_of_completion(self._hub.owner.project, row.id, self._base)
        except FlowError:
            return None

    def _call(self, argv: list[str], row: Row, notice: Notice, commit: str | None) -> process.Finished:
        owner = self._hub.owner
        with TemporaryDirectory(prefix="flow-event-") as folder:
            file = Path(folder, "event.json")
            event = {"version": 1, "event": notice, "instance": owner.instance, "commit": commit, "change": row}
            file.write_bytes(msgspec.json.encode(event))
            file.chmod(0o400)
            environment = {
                "FLOW_EVENT_PATH": str(file),
                "FLOW_EVENT_TYPE": notice,
                "FLOW_CHANGE_ID": row.id,
                "FLOW_EPISODE": str(row.episode),
                "FLOW_INSTANCE_ID": owner.instance,
                # A callback is no person, so `flow approve` refuses it.
                "FLOW_ROLE": "callback",
            }
            return process.supervise(
                argv, cwd=owner.project.root, env=environment, timeout=_LONGEST_SECONDS, cancel=self._cancel
            )
