"""Where an agent works, and where the user would have run the same program."""

import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from dodo_flow.base.errors import UsageError
from dodo_flow.base.user_folders import as_moved

# Where tools keep what they have downloaded: the variable that moves each, and its usual places in the home folder.
_CACHES = {
    "UV_CACHE_DIR": (".cache/uv",),
    "PIP_CACHE_DIR": (".cache/pip", "Library/Caches/pip"),
    "POETRY_CACHE_DIR": (".cache/pypoetry", "Library/Caches/pypoetry"),
    "npm_config_cache": (".npm",),
    "npm_config_store_dir": (".local/share/pnpm/store", "Library/pnpm/store"),
    "YARN_CACHE_FOLDER": (".cache/yarn", ".yarn/berry/cache", "Library/Caches/Yarn"),
    "GOCACHE": (".cache/go-build", "Library/Caches/go-build"),
    "GOMODCACHE": ("go/pkg",),
}
# No variable moves these alone, and the folders above them hold logins.
_FIXED_CACHES = (".cargo/registry", ".cargo/git", ".m2/repository", ".gradle/caches", ".nuget/packages")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/')
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


class Site(Struct, frozen=True, kw_only=True):
    checkout: Path
    """The top of the user's own checkout."""
    top: Path
    """The top of the workspace."""
    root: Path
    """The project's root in the workspace."""
    readable: tuple[Path, ...] = ()
    """What the workspace uses from outside, such as linked folders."""
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)
    """The environment with the agent's own `env` laid over it, which says where the program keeps its files."""

    @property
    def folders(self) -> list[Path]:
        """Those in which a program looks for a project's settings, outermost first, relative to the top."""
        root = self.root.relative_to(self.top)
        return [*reversed(root.parents), root]

    @property
    def beyond_root(self) -> list[Path]:
        """The workspace's top, if the root is below that. A program keeps to its own folder unless it is told more."""
        return [self.top] if self.root != self.top else []

    def in_checkout(self, *names: str) -> list[Path]:
        return [self.checkout / folder / name for folder in self.folders for name in names]

    def in_home(self, usual: str) -> Path:
        """The user's own file, of those that a program usually keeps at this path in the home folder."""
        return as_moved(usual, self.env)

    def relocated(self, pattern: str) -> list[str]:
        """Patterns for the workspace's copy of whatever an absolute pattern matches in the checkout."""
        path = Path(pattern).expanduser() if pattern.startswith("~/") else Path(pattern)
        if not path.is_absolute():
            return []
        # The user may know the checkout by a path that leads through a link.
        rests = (rest for each in (path, path.resolve()) for rest in _beyond(each.parts, self.checkout.parts))
        return list(dict.fromkeys(str(self.top.joinpath(*rest)) for rest in rests))


def _beyond(pattern: tuple[str, ...], folder: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """What may be left of a pattern once it has matched all of a folder's path."""
    if not folder or not pattern:
        yield pattern or ("**",)
    elif pattern[0] == "**":
        yield pattern
        yield from _beyond(pattern[1:], folder) if pattern[1:] else []
        yield from _beyond(pattern, folder[1:])
    elif pattern[0] == folder[0] or fnmatchcase(folder[0], pattern[0]):
        yield from _beyond(pattern[1:], folder[1:])


def caches(env: Mapping[str, str]) -> list[Path]:
    """The package caches that this user has."""
    named = [place for variable in _CACHES for place in _places(variable, env)]
    return [place for place in (*named, *(Path.home() / each for each in _FIXED_CACHES)) if place.is_dir()]


def absent_caches(env: Mapping[str, str]) -> list[str]:
    """The variables of the caches that a tool would first have to create."""
    return [variable for variable in _CACHES if not any(map(Path.is_dir, _places(variable, env)))]


def _places(variable: str, env: Mapping[str, str]) -> list[Path]:
    if env.get(variable):
        return [Path(env[variable]).absolute()]
    moved = Path(env.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    usual = map(Path, _CACHES[variable])
    return [moved / each.name if each.parts[0] == ".cache" else Path.home() / each for each in usual]


def settings_in(file: Path) -> dict[str, Any]:
    """A program's settings, in TOML or in JSON with comments. A file that is absent has none."""
    return parsed_settings(file.read_text("utf-8-sig", "replace"), str(file)) if file.is_file() else {}


def parsed_settings(text: str, source: str) -> dict[str, Any]:
    try:
        if source.endswith(".toml"):
            return msgspec.toml.decode(text, type=dict[str, Any])
        plain = _STRING_OR_LAST_COMMA.sub(r"\1", _STRING_OR_COMMENT.sub(r"\1", text))
        return msgspec.json.decode(plain.strip() or "{}", type=dict[str, Any])
    except msgspec.DecodeError as error:
        fix = "Correct it: the agent is not run without the rules that it may hold."
        raise UsageError(f"{source} cannot be read ({error})", fix) from None
