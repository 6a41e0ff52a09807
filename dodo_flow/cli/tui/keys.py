"""The dashboard's keys, as the `keys` setting leaves them."""

from msgspec.structs import asdict
from textual.keys import Keys

from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.settings.shape import KeyBindings

_LABELS = {
    "start": "start/retry",
    "next": "next active",
    "stop_change": "stop change",
    "stop": "stop all",
    "force_stop": "stop all now",
}
_FOR_MOVING = ("up", "down", "left", "right", "pageup", "pagedown", "home", "end", "tab", "shift+tab", "enter")
_FIXED = dict.fromkeys(_FOR_MOVING, "moving about") | {"ctrl+c": "quit", "ctrl+q": "quit", "escape": "closing dialogs"}


def keys_by_action(chosen: KeyBindings) -> dict[str, str]:
    """Each action's key, by the name that Textual knows."""
    keys = {action: _named(action, key) for action, key in asdict(chosen).items()}
    taken = dict(_FIXED)
    for action, key in keys.items():
        if taken.setdefault(key, action) != action:
            fix = "Choose another key, under `keys` in the settings."
            raise UsageError(f"The key '{key}' is for both {taken[key]} and {action}", fix)
    return keys


def label_of(action: str) -> str:
    return _LABELS.get(action, action)


def _named(action: str, written: str) -> str:
    # Textual reads a comma as a list of keys.
    if len(written) == 1 and written.isprintable() and written not in " ,":
        return written
    known = [key.value for key in Keys]
    if (name := written.lower()) not in known:
        raise UsageError(f"keys.{action} in the settings is '{written}', which is no key", suggest(name, known))
    return name
