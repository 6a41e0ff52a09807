"""Showing a build as it runs: plain lines, and on a terminal also a live list of what is under way."""

import itertools
import os
import signal
import sys
import textwrap
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import TYPE_CHECKING

import click
import msgspec

from dodo_flow.base.errors import Exit
from dodo_flow.base.events import Event, Listener
from dodo_flow.base.text import visible_line
from dodo_flow.cli.output import json_text, printable, say
from dodo_flow.ops.views.status import in_words

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_RELAY_SECONDS = 1
_COLOURS = {
    "built": "green",
    "restored": "green",
    "adopted": "green",
    "waiting": "cyan",
    "failed": "red",
    "note": "yellow",
}
_LABEL_WIDTH = 9
_ONLY_IN_JSON = ("output", "finished")


def _line(event: Event) -> tuple[str, str]:
    if event.kind == "prompt":
        return "", f"----- prompt for {event.target} -----\n{event.message}----- end of the prompt -----"
    if event.kind == "state":
        return f"{'state':<{_LABEL_WIDTH}}", f"{visible_line(event.change)} is {in_words(event.message)}"
    first, _, rest = event.message.partition("\n")
    text = f"{visible_line(event.target)}: {first}" + (f"\n{textwrap.indent(rest, ' ' * _LABEL_WIDTH)}" if rest else "")
    return f"{event.kind:<{_LABEL_WIDTH}}", text


def print_event(event: Event) -> None:
    if event.kind in _ONLY_IN_JSON:
        return
    label, text = _line(event)
    say(text, label=label, colour=_COLOURS.get(event.kind), err=event.kind == "failed")


def print_event_as_json(event: Event) -> None:
    click.echo(json_text(msgspec.json.encode(event)))


class _LiveDisplay:
    """A listener that lists what is under way. The first event loads rich, so an idle build does not pay for it."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._live: Live | None = None
        self._working: dict[str, tuple[float, str]] = {}
        self._lock = threading.Lock()

    def __call__(self, event: Event) -> None:
        if event.kind in _ONLY_IN_JSON:
            return
        from rich.live import Live
        from rich.text import Text

        with self._lock:
            self._live = self._live or self._stack.enter_context(Live(get_renderable=self._render, transient=True))
            if event.kind == "working":
                self._working[event.target] = (self._working.get(event.target, (time.monotonic(),))[0], event.message)
                return
            if event.kind != "note":
                self._working.pop(event.target, None)
            label, text = _line(event)
            self._live.console.print(
                Text.assemble((label, _COLOURS.get(event.kind, "")), printable(text)), soft_wrap=True
            )

    def _render(self) -> "RenderableType":
        from rich.text import Text

        rows = (
            f"{time.monotonic() - since:>6.0f} s {target}: {' '.join(message.split())}"
            for target, (since, message) in list(self._working.items())
        )
        return Text(printable("\n".join(rows)), style="dim", no_wrap=True, overflow="ellipsis")


@contextmanager
def progress(*, as_json: bool = False) -> Iterator[Listener]:
    with ExitStack() as stack:
        yield print_event_as_json if as_json else _LiveDisplay(stack) if sys.stdout.isatty() else print_event


def cancelled_by_signals() -> threading.Event:
    """An event that Ctrl-C sets, so that a landing can finish. A second Ctrl-C ends flow at once, as a crash would."""
    cancel = threading.Event()
    heard = itertools.count()

    def on_signal(number: int, frame: FrameType | None) -> None:
        if next(heard):
            os._exit(Exit.INTERRUPTED)
        # The interrupted code may hold the event's lock, so setting the event here could wait for ever.
        os.write(wake, b"\0")
        relayer.join(_RELAY_SECONDS)

    def relay() -> None:
        """Set `cancel` from a thread, since a signal that comes as the main thread falls asleep does not wake it."""
        os.read(wakeups, 1)
        cancel.set()

    wakeups, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    relayer = threading.Thread(target=relay, daemon=True)
    relayer.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    return cancel
