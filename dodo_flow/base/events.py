"""What a build tells the world while it runs. The terminal is one listener among any others."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

EventKind = Literal[
    "working", "note", "prompt", "built", "restored", "adopted", "waiting", "failed", "state", "finished"
]


class Event(Struct, frozen=True, omit_defaults=True):
    kind: EventKind
    change: str
    target: str
    message: str = ""
    exit: int | None = None
    """The build's exit status, in its last event."""


Listener = Callable[[Event], None]
