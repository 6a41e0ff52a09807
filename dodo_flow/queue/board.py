"""An owner's state in memory. Whatever changes it also publishes that, in the same order."""

import threading
from typing import Any

from msgspec.structs import replace

from dodo_flow.base.events import Event
from dodo_flow.queue.feed import Feed
from dodo_flow.queue.state import ChangeState, OwnerMode, OwnerUpdate


class Board:
    def __init__(self) -> None:
        self.lock = threading.Condition()
        """Never held across work on files or processes, so that a snapshot is always quick."""
        self.feed = Feed()
        self.rows: dict[str, ChangeState] = {}
        self.mode: OwnerMode = "idle"
        self.reason = ""

    def set(self, name: str, **fields: Any) -> None:
        with self.lock:
            before = self.rows.get(name)
            if (row := replace(before or ChangeState(id=name), **fields)) != before:
                self.rows[name] = row
                self.feed.publish(OwnerUpdate(kind="change", change=row))
                self.lock.notify_all()

    def remove(self, name: str) -> None:
        with self.lock:
            if self.rows.pop(name, None):
                self.feed.publish(OwnerUpdate(kind="gone", gone=name))

    def set_mode(self, mode: OwnerMode) -> None:
        with self.lock:
            if mode != self.mode:
                self.mode = mode
                self.feed.publish(OwnerUpdate(kind="mode", mode=mode))
                self.lock.notify_all()

    def tell(self, event: Event) -> None:
        self.feed.publish(OwnerUpdate(kind="event", event=event))
