"""What recognising a project starts from, and what it ends in."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from msgspec import Struct

from dodo_flow.base.errors import UsageError
from dodo_flow.base.tree import Checkout
from dodo_flow.base.yaml_file import YamlFile
from dodo_flow.workspace.git import GitProgram


class Routine(Struct):
    """The commands that take a fresh checkout to a test result, under the names of their settings."""

    checks: list[str] = []
    setup: list[str] = []
    build: list[str] = []


class ProjectFiles:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._tree = Checkout(root)

    def text(self, path: str) -> str:
        return self._tree.text(path) or ""

    def has(self, path: str, pattern: str = "") -> bool:
        """Whether a workspace would have the path, with a line that matches. Libraries often ignore a lock file."""
        if not (self.root / path).exists() or (pattern and not re.search(pattern, self.text(path), re.MULTILINE)):
            return False
        return GitProgram(self.root).maybe("check-ignore", "--", path) is None

    def matching(self, *globs: str) -> list[str]:
        return sorted({path.relative_to(self.root).as_posix() for glob in globs for path in self.root.glob(glob)})

    def value(self, path: str, *keys: str) -> Any:
        """What a TOML, YAML or JSON file holds under the keys, or an empty mapping."""
        found = self._parsed(path)
        for key in keys:
            found = found.get(key, {}) if isinstance(found, dict) else {}
        return found

    def _parsed(self, path: str) -> object:
        if not (text := self.text(path)):
            return {}
        if path.endswith(".yaml"):
            return YamlFile(path, text).data
        try:
            return tomllib.loads(text) if path.endswith(".toml") else json.loads(text)
        except ValueError as error:
            raise UsageError(f"{path} cannot be parsed ({error})", "Mend it, then try again.") from None
