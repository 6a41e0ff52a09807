"""Finding the functions that a workflow names. There is no expression language, and none of them runs a command.

`ui.design` is the entry `design` in a table of `workflows/ui`, and a name with no dot is in `workflows/core.py`. A
module is imported only when a workflow that names it is used.
"""

import importlib
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

F = TypeVar("F")
REFERENCE = "@"
"""Marks a built-in function where a path or a command could also stand."""


class Table(Generic[F]):
    def __init__(self, attribute: str) -> None:
        self._attribute = attribute
        self._entries = cache(self._imported)

    def get(self, name: str) -> F | None:
        prefix, _, entry = name.removeprefix(REFERENCE).rpartition(".")
        return self._entries(prefix or "core").get(entry)

    def __getitem__(self, name: str) -> F:
        if (found := self.get(name)) is None:
            raise KeyError(name)
        return found

    def names(self) -> list[str]:
        return [f"{prefix}.{entry}".removeprefix("core.") for prefix in _modules() for entry in self._entries(prefix)]

    def _imported(self, prefix: str) -> Mapping[str, F]:
        return getattr(importlib.import_module(_modules()[prefix]), self._attribute, {}) if prefix in _modules() else {}


@cache
def _modules() -> dict[str, str]:
    """The module that has the tables of each prefix: a file in `workflows/`, or a folder's `builtins.py`."""
    names = sorted(name for name in os.listdir(Path(__file__).parents[1] / "workflows") if name[0].isalpha())
    return {
        name.removesuffix(".py"): f"dodo_flow.workflows.{name[:-3] if name.endswith('.py') else f'{name}.builtins'}"
        for name in names
    }
