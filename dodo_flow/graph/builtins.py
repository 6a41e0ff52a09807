"""The kinds of function that a workflow can name, each with its table."""

from collections.abc import Callable

from msgspec import Struct

from dodo_flow.base.commands import Check
from dodo_flow.base.errors import Finding
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.registry import Table


class FileChange(Struct):
    """One file of a task's real diff, as text. None is an absent file."""

    path: str
    before: str | None
    after: str | None


Validator = Callable[[Change, list[str], bool], list[Finding]]
"""Takes the target's files, and whether the stricter rules for generated documents apply."""
Questions = Callable[[str], list[tuple[int, str]]]
"""A validator whose findings only a person can mend: the line and text of each question in a document."""
DiffRule = Callable[[Change, list[FileChange]], list[Finding]]
"""A validator of a task's diff."""
Condition = Callable[[Change], bool]
Input = Callable[[Change], Source | None]
Commands = Callable[[Change], list[Check]]

validators = Table[Validator]("VALIDATORS")
questions = Table[Questions]("QUESTIONS")
diff_rules = Table[DiffRule]("DIFF_RULES")
conditions = Table[Condition]("CONDITIONS")
inputs = Table[Input]("INPUTS")
commands = Table[Commands]("COMMANDS")
