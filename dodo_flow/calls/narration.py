"""Passes on what an agent says while it works. It is a view for people: the transcript is the record."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from dodo_flow.base.secrets import redact

MOST_LINES = 40
LONGEST_LINE = 500
LEFT_OUT = "[some lines are left out: `flow log` has them]"
# An owner ends an engine that prints over 64 MiB, and JSON takes up to six bytes for a character.
_MOST_CHARACTERS = 8_000_000
_COST_OF_AN_EVENT = 100
_SECONDS_BETWEEN = 0.25


class Narrator:
    """For all the calls of one run, which share one bound."""

    def __init__(self) -> None:
        self._left = _MOST_CHARACTERS

    @contextmanager
    def following(self, tell: Callable[[str], None], secrets: Mapping[str, str]) -> Iterator[Callable[[str], None]]:
        """Yields a function that takes text in any pieces.

        `tell` gets whole lines on a thread of its own, so that it can neither hold up the call nor fail it.
        """
        lines, ended = _Lines(), threading.Event()

        def relay() -> None:
            is_last = False
            while not is_last and self._left > 0:
                is_last = ended.wait(_SECONDS_BETWEEN)
                # Cutting a line first could leave half of a secret.
                redacted = (redact(line, secrets, by_line=True) for line in lines.take())
                if text := "\n".join(_shortened(line) for line in redacted).strip("\n"):
                    self._left -= len(text) + _COST_OF_AN_EVENT
                    with suppress(Exception):
                        tell(text if self._left > 0 else LEFT_OUT)

        thread = threading.Thread(target=relay, daemon=True)
        thread.start()
        try:
            yield lines.add
        finally:
            lines.add("\n")
            ended.set()
            thread.join(_SECONDS_BETWEEN)


class _Lines:
    """The latest whole lines. An unfinished one is held back, since it may end in the middle of a secret."""

    def __init__(self) -> None:
        self._whole: deque[str] = deque(maxlen=MOST_LINES)
        self._unfinished = ""
        self._has_gap = False
        self._lock = threading.Lock()

    def add(self, text: str) -> None:
        with self._lock:
            *whole, self._unfinished = (self._unfinished + text).rsplit("\n", MOST_LINES + 1)
            said = [line for line in whole if line]
            self._has_gap |= len(whole) > MOST_LINES or len(self._whole) + len(said) > MOST_LINES
            self._whole.extend(filter(None, whole[-MOST_LINES:]))

    def take(self) -> list[str]:
        with self._lock:
            taken = [*[LEFT_OUT] * self._has_gap, *self._whole]
            self._whole.clear()
            self._has_gap = False
            return taken


def _shortened(line: str) -> str:
    line = line.rstrip()
    return line if len(line) <= LONGEST_LINE else f"{line[: LONGEST_LINE - 1]}…"
