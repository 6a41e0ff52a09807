"""The dashboard's keys, as the `keys` setting leaves them."""

from collections.abc import Mapping

from textual.keys import Keys

from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.settings import KeyAction

ACTIONS: dict[KeyAction, tuple[str, str]] = {
    "mark": ("space", "mark"),
    "start": ("f5", "start/retry"),
    "queue": ("x", "queue"),
    "approve": ("a", "approve"),
    "answer": ("r", "answer"),
    "next": ("n", "next active"),
    "stop_change": ("k", "stop change"),
    "stop": ("s", "stop all"),
    "force_stop": ("S", "stop all now"),
    "theme": ("t", "theme"),
    "quit": ("q", "quit"),
}
"""Each one's default key, and its label on the screen."""

_FOR_MOVING = ("up", "down", "left", "right", "pageup", "pagedown", "home", "end", "tab", "shift+tab", "enter")
_FIXED = dict.fromkeys(_FOR_MOVING, "moving about") | {"ctrl+c": "quit", "ctrl+q": "quit", "escape": "closing dialogs"}


def bound(chosen: Mapping[KeyAction, str]) -> dict[KeyAction, str]:
    keys = {action: _named(action, chosen.get(action, default)) for action, (default, _) in ACTIONS.items()}
    taken = dict(_FIXED)
    for action, key in keys.items():
        if taken.setdefault(key, action) != action:
            fix = "Choose another key, under `keys` in the settings."
            raise UsageError(f"The key '{key}' is for both {taken[key]} and {action}", fix)
    return keys


def _named(action: KeyAction, written: str) -> str:
    # Textual reads a comma as a list of keys.
    if len(written) == 1 and written.isprintable() and written not in " ,":
        return written
    known = [key.value for key in Keys]
    if (name := written.lower()) not in known:
        raise UsageError(f"keys.{action} in the settings is '{written}', which is no key", suggest(name, known))
    return name
