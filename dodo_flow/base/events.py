"""What a build tells the world while it runs. The terminal is one listener among any others."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

EventKind = Literal[
    "working", "output", "note", "prompt", "built", "restored", "adopted", "waiting", "failed", "state", "finished"
]
"""`output` is some lines of what an agent says and does, as it works."""


class Event(Struct, frozen=True, omit_defaults=True):
    kind: EventKind
    change: str
    target: str
    message: str = ""
    exit: int | None = None
    """The build's exit status, in its last event."""


Listener = Callable[[Event], None]
