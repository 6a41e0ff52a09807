"""What flow reads and keeps in the user's home.

These are the XDG places on every system, as for git and pre-commit: macOS users too look for a command's files there.
"""

import os
from pathlib import Path

from xxhash import xxh3_64_hexdigest

_MOVED_BY = {
    ".claude": "CLAUDE_CONFIG_DIR",
    ".codex": "CODEX_HOME",
    ".config": "XDG_CONFIG_HOME",
    ".local/share": "XDG_DATA_HOME",
    ".gemini": "GEMINI_CLI_HOME",
}


def user_settings_file() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config") / "dodo-flow/flow.yaml"


def outside_settings_files() -> list[Path]:
    """The user's own, and the one that `flow --config` names."""
    return [user_settings_file(), *map(Path, filter(None, [os.environ.get("FLOW_CONFIG")]))]


def user_schemas() -> Path:
    """Where OpenSpec keeps the schemas that all of a user's projects share."""
    return _xdg("XDG_DATA_HOME", ".local/share") / "openspec/schemas"


def cache_folder(owner: Path) -> Path:
    """A folder in the user's cache that belongs to one repository or project."""
    return _xdg("XDG_CACHE_HOME", ".cache") / "dodo-flow" / xxh3_64_hexdigest(os.fsencode(owner))


def as_moved(usual: str) -> Path:
    """Where an agent's program keeps what is usually at this path in the home folder."""
    for folder, variable in _MOVED_BY.items():
        if Path(usual).is_relative_to(folder) and (moved := os.environ.get(variable)):
            # Gemini's variable stands for the whole home folder.
            return Path(moved, usual if folder == ".gemini" else Path(usual).relative_to(folder)).absolute()
    return Path.home() / usual


def _xdg(variable: str, default: str) -> Path:
    """The specification has a relative path ignored. It would put these files in whichever folder flow runs in."""
    named = os.environ.get(variable, "")
    return Path(named) if os.path.isabs(named) else Path.home() / default
