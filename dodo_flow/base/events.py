"""What a build tells the world while it runs. The terminal is one listener among any others."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

EventKind = Literal["working", "note", "prompt", "built", "restored", "adopted", "waiting", "failed"]


class Event(Struct, frozen=True):
    kind: EventKind
    change: str
    target: str
    message: str = ""


Listener = Callable[[Event], None]
