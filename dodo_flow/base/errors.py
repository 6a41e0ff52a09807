"""What can go wrong, as data: findings in files, and errors that carry their fix and exit status."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Literal

from msgspec import Struct

from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.base.text import visible_line

Level = Literal["ERROR", "WARNING", "INFO"]
KeyPath = Sequence[str | int]
Fault = tuple[KeyPath, str, str]
"""The keys and indexes that lead to a wrong value, a message and a remedy. The file's reader finds the line."""

_MOST_COMPARED = 200
_NEIGHBOURS = 10


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    WAITING = 3
    LIMIT = 4
    INTERRUPTED = 130


class Finding(Struct, frozen=True):
    """One fault in one file. `path` is relative to the project's root, and lines count from 1."""

    path: str
    line: int
    message: str
    remedy: str
    level: Level = "ERROR"
    locator: str = ""
    """What OpenSpec's JSON gives as the `path`, where that is not the file."""

    def __str__(self) -> str:
        return f"{visible_line(f'{self.path}:{self.line}: {self.message}')}. {self.remedy}"


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.level == "ERROR"]


def under(keys: KeyPath, faults: Iterable[Fault]) -> list[Fault]:
    """The faults of a part of a document, with `keys`, which lead to that part, put before their own."""
    return [((*keys, *where), message, remedy) for where, message, remedy in faults]


def in_file_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.path, finding.line))


class FlowError(Exception):
    """A failure that the user can act on. `message` has no full stop; `fix` is whole sentences, or a command."""

    exit = Exit.FAILED

    def __init__(self, message: str, fix: str | FlowCommand | Advice = "", findings: Iterable[Finding] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.advice = Advice(fix)
        self.findings = list(findings)

    @property
    def fix(self) -> str:
        return str(self.advice)

    def __str__(self) -> str:
        stop = "" if self.message.endswith((".", "?", "!")) else "."
        return "\n".join([f"{self.message}{stop} {self.fix}".rstrip(), *(f"  {each}" for each in self.findings)])


class UnreadableError(FlowError):
    """A file that cannot be read at all, so that nothing else can be said of it."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(f"{finding.path}:{finding.line}: {finding.message}", finding.remedy)
        self.finding = finding


class UsageError(FlowError):
    """The command, the configuration or the machine's set-up is wrong."""

    exit = Exit.USAGE


class WaitingError(FlowError):
    """A person must act before this can go on."""

    exit = Exit.WAITING


class LimitError(FlowError):
    exit = Exit.LIMIT


class CancelledError(FlowError):
    exit = Exit.INTERRUPTED

    def __init__(self) -> None:
        super().__init__("Interrupted", "What was finished is kept.")


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that names the nearest known name or, when none is near, says `otherwise` or lists some."""
    import difflib
    from bisect import bisect

    names = sorted(known)
    # Comparing is slow, and every name in a long file may be wrong.
    at = bisect(names, name)
    near = names if len(names) <= _MOST_COMPARED else names[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
    by_folded = {each.casefold(): each for each in near}
    if nearest := difflib.get_close_matches(name.casefold()[:_MOST_COMPARED], by_folded, n=1):
        return f"Did you mean '{visible_line(by_folded[nearest[0]])}'?"
    if otherwise or not names:
        return otherwise or "There are none."
    return f"Choose from: {visible_line(', '.join(names[:12]))}{', ...' if len(names) > 12 else '.'}"
