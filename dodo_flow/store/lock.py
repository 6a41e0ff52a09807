"""`flow.lock`: the committed receipts of one change. docs/lock.md describes each field."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

import msgspec
from msgspec import Struct

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.files import decode
from dodo_flow.base.lazy_pattern import lazy_pattern

VERSION = 2

_HEADER = "# Receipts written by flow. Commit this file. After a merge conflict, run `flow repair`.\n"
_MARKER = lazy_pattern(r"^(<{7}|={7}|>{7}|\|{7})(?: .*)?$", re.MULTILINE)
_REPAIR = "Run: flow repair"

Verdict = Literal["pass", "fail", "undecided"]
Proof = Literal[
    "red, then green",
    "knocked out",
    "new test passes",
    "checks",
    "passed before and after",
    "reviewed",
    "accepted",
    "checks, done by hand",
    "attested",
]


class Evidence(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What flow saw when a patch landed. A test is named `file::name`, or by its file or its check."""

    runner: str = ""
    """The test runner whose report was read. Without one, the exit status was all that there was."""
    tests: dict[str, str] = {}
    """The tests that prove the task, each with a stamp of its code."""
    altered: list[str] = []
    """Existing tests that the patch was allowed to change or remove."""
    skipped: list[str] = []
    """Tests that the patch added or altered, and that did not run."""
    excused: list[str] = []
    """What failed in the project's checks, and did not count against the patch."""
    broken: list[str] = []
    """What the patch broke, as its contract entry allowed, for a later task to mend."""
    postponed: list[str] = []
    """The project's checks that were too slow to run for this commit."""


class Receipt(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    inputs: dict[str, str] = {}
    outputs: dict[str, str] = {}
    hand: dict[str, str] = {}
    struck: dict[str, str] = {}
    by: str = ""
    at: str = ""
    answer: str = ""
    proof: Proof | None = None
    evidence: Evidence | None = None
    patches: list[str] = []
    files: list[str] = []
    verdict: Verdict | None = None
    findings: list[str] = []
    code: str = ""
    failed_on: str = ""
    rounds: int = 0
    writes: list[str] = []
    lost: bool = False


Receipts = dict[str, Receipt]

_just_rendered: deque[tuple[bytes, Receipts]] = deque(maxlen=4)
"""A build reads the lock that it wrote for the task before, and parsing a long one costs more than a task does."""


class _File(Struct, forbid_unknown_fields=True):
    version: Literal["1", "2"]
    targets: Receipts


class NewerLockError(UnreadableError):
    pass


@lru_cache(maxsize=16)
def parse(path: str, data: bytes) -> Receipts:
    """The receipts, shared between callers, so not to be changed. A damaged lock is refused."""
    for rendered, receipts in _just_rendered.copy():
        if rendered == data:
            return receipts
    # The notes hold receipts too, and whatever only opens the local folder need not wait for the YAML parser.
    from dodo_flow.base.yaml_file import YamlFile

    text = decode(path, data)
    refuse_newer(path, text)
    if marker := _MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise UnreadableError(Finding(path, line, "the lock holds merge markers", _REPAIR))
    try:
        lock, findings = YamlFile(path, text).convert(_File)
    except UnreadableError as error:
        lock, findings = None, [error.finding]
    if findings or lock is None:
        raise UnreadableError(Finding(path, findings[0].line, f"the lock is corrupt: {findings[0].message}", _REPAIR))
    return lock.targets


def is_first_version(data: bytes) -> bool:
    """Also for a damaged lock, of which one side may be."""
    return re.search(rb"\nversion: *[\"']?1\b", b"\n" + data) is not None


def render(receipts: Receipts, version: int = VERSION, places: Iterable[str] = ()) -> bytes:
    """Sorting puts `version` last, so a file that was cut short is never taken for a whole one.

    Each target in `places` gets a comment line, above its receipt if it has one yet. Branches that build different
    targets then add their lines at different places, which any git merges, a code host's included.
    """
    marks = {name: f"  # {name}\n" for name in places if name.isprintable()}
    blocks = {
        name: _block(name, msgspec.json.encode(receipts[name], order="deterministic")) for name in sorted(receipts)
    }
    texts = marks | {name: marks.get(name, "") + text for name, (text, _) in blocks.items()}
    body = "".join(texts[name] for name in sorted(texts))
    data = f"{_HEADER}targets:{'' if receipts else ' {}'}\n{body}version: {version}\n".encode()
    if version == VERSION:
        _just_rendered.append((data, {name: receipt for name, (_, receipt) in blocks.items()}))
    return data


def merged(path: str, ancestor: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """The lock with both sides' receipts, and whether both altered one differently. That one is then theirs."""
    old, own, other = (parse(path, data) if data else {} for data in (ancestor, ours, theirs))
    chosen = {key: (own if other.get(key) == old.get(key) else other).get(key) for key in own | other}
    has_clash = any(own.get(key) not in (old.get(key), receipt) for key, receipt in chosen.items())
    # Receipts of version 1 are migrated when they are read, so a lock that may hold any must still say so.
    version = 1 if is_first_version(ours) or is_first_version(theirs) else VERSION
    receipts = {key: receipt for key, receipt in chosen.items() if receipt}
    return render(receipts, version, places_in(ours) | places_in(theirs)), has_clash


def places_in(data: bytes) -> set[str]:
    return set(re.findall(r"(?m)^  # (.*\S)", data.decode(errors="replace")))


@lru_cache(maxsize=4096)
def _block(name: str, receipt: bytes) -> tuple[str, Receipt]:
    """A receipt's text, and what that parses to. A build writes the lock for each task, and other blocks stay."""
    from dodo_flow.base.yaml_file import dump

    text = dump({"targets": {name: msgspec.json.decode(receipt)}}, sort_keys=True).removeprefix("targets:\n")
    return text, msgspec.json.decode(receipt, type=Receipt)


def refuse_newer(path: str, text: str) -> None:
    for found in re.finditer(r"^version: *(\d{1,9})\b", text, re.MULTILINE):
        if int(found[1]) > VERSION:
            line = text.count("\n", 0, found.start()) + 1
            problem = f"the lock has version {found[1]}, from a newer flow"
            raise NewerLockError(Finding(path, line, problem, f"Upgrade flow; this one reads up to version {VERSION}."))


def salvage(text: str) -> Iterator[tuple[str, Receipt]]:
    """Every readable entry of a damaged lock, from both sides of any merge conflict."""
    from dodo_flow.base.yaml_file import YamlFile

    for side in _sides(text):
        for block in re.findall(r"^  \S.*\n(?:   .*\n)*", side, re.MULTILINE):
            try:
                yield from msgspec.convert(YamlFile("", block).data, Receipts, strict=False).items()
            except (UnreadableError, msgspec.ValidationError):
                continue


def _sides(text: str) -> list[str]:
    sides: dict[str, list[str]] = {"<": [], "=": []}
    within = ">"
    for line in text.split("\n"):
        if _MARKER.match(line):
            within = line[0]
            continue
        for marker, lines in sides.items():
            if within in (marker, ">"):
                lines.append(f"{line}\n")
    return ["".join(lines) for lines in sides.values()]
