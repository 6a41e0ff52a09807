"""The functions that a workflow can name. There is no expression language, and none of them runs a command.

`ui.design` is the entry `design` in one of the tables of the module `ui`; a name with no dot is in `core`. A module
is imported only when a workflow that names it is used.
"""

import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Generic, TypeVar

from msgspec import Struct

from dodo_flow.base.commands import Check
from dodo_flow.base.errors import Finding
from dodo_flow.documents.task import Task

if TYPE_CHECKING:
    from dodo_flow.graph.change import Change
    from dodo_flow.graph.fingerprints import Source
    from dodo_flow.graph.freshness import Assessment
    from dodo_flow.graph.targets import Target

F = TypeVar("F")

REFERENCE = "@"
"""Marks a built-in function where a path or a command could also stand."""


class FileChange(Struct):
    """One file of a task's real diff, as text. None is an absent file."""

    path: str
    before: str | None
    after: str | None


Validator = Callable[["Change", list[str], bool], list[Finding]]
"""Takes the target's files, and whether the stricter rules for generated documents apply."""
Questions = Callable[[str], list[tuple[int, str]]]
"""A validator whose findings only a person can mend: the line and text of each question in a document."""
DiffRule = Callable[["Change", list[FileChange]], list[Finding]]
"""A validator of a task's diff."""
Condition = Callable[["Change"], bool]
Input = Callable[["Change"], "Source | None"]
Commands = Callable[["Change"], list[Check]]
Generator = Callable[["Assessment", "Target"], Mapping[str, bytes]]
"""Gives a target's outputs, by their paths in the project."""


class TaskReader(Struct):
    """A format in which tasks are written. Both take the document's path."""

    read: Callable[["Change", str], list[Task]]
    check: Callable[["Change", str], list[Finding]]
    widen: Callable[[str, bytes, str, Sequence[str]], bytes] | None = None
    """Given the path, the content, a task's id and more paths: the content in which that task may write them."""


class Table(Generic[F]):
    def __init__(self, attribute: str) -> None:
        self._attribute = attribute

    def get(self, name: str) -> F | None:
        module, _, entry = name.removeprefix(REFERENCE).rpartition(".")
        return self._entries(module or "core").get(entry)

    def __getitem__(self, name: str) -> F:
        if (found := self.get(name)) is None:
            raise KeyError(name)
        return found

    def names(self) -> list[str]:
        return [f"{module}.{entry}".removeprefix("core.") for module in _modules() for entry in self._entries(module)]

    def _entries(self, module: str) -> Mapping[str, F]:
        if module not in _modules():
            return {}
        return getattr(importlib.import_module(f"{__name__}.{module}"), self._attribute, {})


@cache
def _modules() -> list[str]:
    return sorted(
        name.removesuffix(".py") for name in os.listdir(__path__[0]) if name[0] != "_" and name.endswith(".py")
    )


validators = Table[Validator]("VALIDATORS")
questions = Table[Questions]("QUESTIONS")
diff_rules = Table[DiffRule]("DIFF_RULES")
conditions = Table[Condition]("CONDITIONS")
inputs = Table[Input]("INPUTS")
commands = Table[Commands]("COMMANDS")
generators = Table[Generator]("GENERATORS")
task_readers = Table[TaskReader]("TASK_READERS")
