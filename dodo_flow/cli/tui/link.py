"""The dashboard's copy of the owner's state. It follows the event stream on a thread, so the screen holds up nobody."""

import threading
from collections import deque
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import FlowError
from dodo_flow.base.events import Event
from dodo_flow.ops.client.connection import Client, Updates
from dodo_flow.ops.client.messages import Row, State, Update

_MOST_UNREAD_EVENTS = 2000
_RETRY_SECONDS = 1


class News(Struct):
    state: State | None
    """None until an owner has answered. Once that one has ended, its mode is `closed`."""
    events: list[Event]
    trouble: str
    """Why no owner is being followed."""


class Link:
    def __init__(self, client: Client, wake: Callable[[], object]) -> None:
        """`wake` is called when there is news, and not again until the news has been taken."""
        self._client = client
        self._wake = wake
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._updates: Updates | None = None
        self._state: State | None = None
        self._rows: dict[str, Row] = {}
        self._events: deque[Event] = deque(maxlen=_MOST_UNREAD_EVENTS)
        self._trouble = ""
        self._has_news = False

    def open(self) -> None:
        threading.Thread(target=self._follow, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if self._updates:
            self._updates.stop()

    def take(self) -> News:
        with self._lock:
            rows = tuple(row for _, row in sorted(self._rows.items()))
            news = News(self._state and replace(self._state, changes=rows), list(self._events), self._trouble)
            self._events.clear()
            self._has_news = False
            return news

    def _follow(self) -> None:
        while not self._closed.is_set():
            trouble = "The owner has ended. To take its place, quit and run: flow tui"
            try:
                with self._client.updates() as self._updates:
                    for update in self._updates:
                        self._apply(update)
            except FlowError as error:
                trouble = self._trouble or str(error)
            if trouble != self._trouble:
                self._apply(Update(sequence=0, kind="mode", mode="closed"), trouble)
            self._closed.wait(_RETRY_SECONDS)

    def _apply(self, update: Update, trouble: str = "") -> None:
        with self._lock:
            self._trouble = trouble
            if update.state:
                self._state, self._rows = update.state, {row.id: row for row in update.state.changes}
            elif update.change:
                self._rows[update.change.id] = update.change
            elif update.gone:
                self._rows.pop(update.gone, None)
            elif update.event:
                self._events.append(update.event)
            elif update.mode and self._state:
                self._state = replace(self._state, mode=update.mode, reason=update.reason)
            had_news, self._has_news = self._has_news, True
        if not had_news and not self._closed.is_set():
            self._wake()
