"""`decisions.jsonl`: what was asked and decided in a change. Lines are only ever added."""

import re
from typing import Literal

import msgspec
from msgspec import Struct

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.lazy_pattern import lazy_pattern

# Both sides of a merge conflict only added lines, so both count.
_MARKER = lazy_pattern(r"^(?:<{7}|={7}|>{7}|\|{7}).*\n?", re.MULTILINE)

DecisionKind = Literal["asked", "answered", "approved", "decided", "upgraded", "abandoned"]


class DecisionRecord(Struct, omit_defaults=True, kw_only=True):
    at: str
    by: str
    kind: DecisionKind
    target: str = ""
    question: str = ""
    options: list[str] = []
    recommendation: str = ""
    answer: str = ""
    evidence: list[str] = []
    afk: int = 0
    """The tier of `--afk` that decided for the person."""
    inputs: str = ""
    """The fingerprint of the content that it holds for."""
    task: str = ""
    """The stamp of a task's text, by which it is found again after renumbering."""


def read_decisions(path: str, text: str) -> list[DecisionRecord]:
    decisions = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip() and not _MARKER.match(line):
                decisions.append(msgspec.json.decode(line, type=DecisionRecord))
        except msgspec.DecodeError as error:
            remedy = "Mend the line, or take it back with git."
            raise UnreadableError(Finding(path, number, f"this is no decision ({error})", remedy)) from None
    return decisions


def with_decision(data: bytes | None, decision: DecisionRecord) -> bytes:
    before = data or b""
    return before + (b"\n" if before and not before.endswith(b"\n") else b"") + msgspec.json.encode(decision) + b"\n"


def without_merge_markers(data: bytes | None) -> bytes | None:
    return data and re.sub(_MARKER.pattern.encode(), b"", data, flags=re.MULTILINE)
