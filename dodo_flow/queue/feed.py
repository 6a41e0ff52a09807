"""An owner's updates, numbered. Readers keep their own place, so a slow one can hold up nobody."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

from msgspec.structs import replace

from dodo_flow.queue.state import OwnerUpdate

KEPT = 10_000


class Feed:
    def __init__(self) -> None:
        self.sequence = 0
        """That of the latest update."""
        self._kept: deque[OwnerUpdate] = deque(maxlen=KEPT)
        self._news = threading.Condition()

    def publish(self, update: OwnerUpdate) -> None:
        with self._news:
            self.sequence += 1
            self._kept.append(replace(update, sequence=self.sequence, at=time.time()))
            self._news.notify_all()

    def after(self, sequence: int) -> list[OwnerUpdate]:
        """Later updates, oldest first.

        A reader that has fallen too far behind sees a gap in the numbers, and should take a new snapshot.
        """
        with self._news:
            return list(islice(reversed(self._kept), max(self.sequence - sequence, 0)))[::-1]

    @contextmanager
    def listening(self, listener: Callable[[OwnerUpdate], None]) -> Iterator[None]:
        """Call `listener` with each update, on a thread. By the end of the block, it has heard every update."""
        ended = threading.Event()

        def follow(sequence: int) -> None:
            while True:
                with self._news:
                    while self.sequence == sequence and not ended.is_set():
                        self._news.wait()
                    if not (updates := self.after(sequence)):
                        return
                for update in updates:
                    listener(update)
                sequence = updates[-1].sequence

        thread = threading.Thread(target=follow, args=[self.sequence], daemon=True)
        thread.start()
        try:
            yield
        finally:
            with self._news:
                ended.set()
                self._news.notify_all()
            thread.join()
