"""What flow reads and keeps in the user's home.

These are the XDG places on every system, as for git and pre-commit: macOS users too look for a command's files there.
"""

import os
from collections.abc import Mapping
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


def store_registry_file() -> Path:
    """Where OpenSpec lists the stores on this machine."""
    return user_schemas().with_name("stores") / "registry.yaml"


def openspec_settings_file() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config") / "openspec/config.json"


def cache_folder(owner: Path) -> Path:
    """A folder in the user's cache that belongs to one repository or project."""
    return _xdg("XDG_CACHE_HOME", ".cache") / "dodo-flow" / xxh3_64_hexdigest(os.fsencode(owner))


def as_moved(usual: str, env: Mapping[str, str] = os.environ) -> Path:
    """Where an agent's program, when run with `env`, keeps what is usually at this path in the home folder."""
    for folder, variable in _MOVED_BY.items():
        if Path(usual).is_relative_to(folder) and (moved := _named_folder(variable, env)):
            # Gemini's variable stands for the whole home folder.
            return moved / (usual if folder == ".gemini" else Path(usual).relative_to(folder))
    return (_named_folder("HOME", env) or Path.home()) / usual


def variables_moving(*usual: str) -> set[str]:
    """Those that would send a program elsewhere for any of these paths in the home folder."""
    return {variable for folder, variable in _MOVED_BY.items() for path in usual if Path(path).is_relative_to(folder)}


def _xdg(variable: str, default: str) -> Path:
    return _named_folder(variable, os.environ) or Path.home() / default


def _named_folder(variable: str, env: Mapping[str, str]) -> Path | None:
    """XDG's specification has a relative path ignored. It would put the files in whichever folder flow runs in."""
    named = env.get(variable, "")
    is_ignored = not named or (variable.startswith("XDG_") and not os.path.isabs(named))
    return None if is_ignored else Path(named).absolute()
