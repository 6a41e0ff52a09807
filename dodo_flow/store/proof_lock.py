"""`flow.lock` beside a main spec: the proofs of one capability's requirements. docs/living-specs.md has each field.

Each proof is one line, between blank lines, and the lines are sorted by name. So git merges edits of different proofs
by itself, and where two branches add lines at one place, the `union` driver that `ATTRIBUTES` asks for keeps both
whole. The file is YAML, and each line is read as JSON, which is many times quicker.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping

import msgspec
from msgspec import Struct

from dodo_flow.base.commands import Check, check_faults
from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.files import decode
from dodo_flow.base.layout import LOCK, SPECS
from dodo_flow.base.patterns import leaves_project
from dodo_flow.store.lock import NewerLockError

VERSION = 1
ATTRIBUTES = f"{SPECS}/.gitattributes"
MERGE_RULE = f"{LOCK} merge=union"

_HEADER = "# Proofs of this capability's requirements, written by flow. Commit this file."
_REPAIR = "Run: flow repair"


class RequirementProof(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What proves one requirement. It holds no stamp of code that is not a test, so ordinary commits leave it alone."""

    text: str
    """A stamp of the requirement's text, less its header."""
    how: str
    """A receipt's `proof`, such as `red, then green`, or the weakest of them where several tasks gave theirs."""
    checks: list[Check]
    tests: dict[str, str] = {}
    """A stamp of the code of each test, by `file::name`. It is empty for a test that is known only by its file."""
    support: dict[str, dict[str, str]] = {}
    """By file, a stamp of each helper, fixture, snapshot or setting that the tests rest on."""
    files: list[str] = []
    """The code that serves the requirement."""
    changes: list[str] = []
    """The folders in the archive of the changes that made it, oldest first."""
    by: str = ""
    at: str = ""

    @property
    def test_files(self) -> list[str]:
        return list(dict.fromkeys([*(test.partition("::")[0] for test in self.tests), *self.support]))


Proofs = dict[str, RequirementProof]
"""By the requirement's name."""


def path_of(capability: str) -> str:
    return f"{SPECS}/{capability}/{LOCK}"


def parse(path: str, data: bytes, depth: int = sys.maxsize) -> Proofs:
    """The proofs in a lock. A damaged lock is refused, as is one whose paths climb above `Tree.depth`."""
    lines = decode(path, data).rstrip().split("\n")
    _refuse_newer(path, lines)
    entries: list[tuple[str, RequirementProof]] = []
    for number, line in enumerate(lines, 1):
        try:
            entries += _entries(line, depth)
        except (ValueError, msgspec.DecodeError) as error:
            is_marker = line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||"))
            problem = "the lock holds merge markers" if is_marker else f"the lock is corrupt: {error}"
            raise UnreadableError(Finding(path, number, problem, _REPAIR)) from None
    if lines[-1] != f"version: {VERSION}":
        raise UnreadableError(Finding(path, len(lines), "the lock is corrupt: it is cut short", _REPAIR))
    return newest(entries)


def render(proofs: Mapping[str, RequirementProof]) -> bytes | None:
    """The lock's bytes, or None if there is no proof to keep. `version` is last, which shows that the file is whole."""
    lines = [msgspec.json.format(msgspec.json.encode({name: proofs[name]}), indent=0)[1:-1] for name in sorted(proofs)]
    return b"\n\n".join([_HEADER.encode(), *lines, b"version: %d\n" % VERSION]) if proofs else None


def salvage(text: str, depth: int) -> Iterator[tuple[str, RequirementProof]]:
    """Every readable entry of a damaged lock, from both sides of any merge conflict."""
    for line in text.split("\n"):
        try:
            yield from _entries(line, depth)
        except (ValueError, msgspec.DecodeError):
            continue


def newest(entries: Iterable[tuple[str, RequirementProof]]) -> Proofs:
    """One proof for each name. A merge may leave two, and each is judged against the files, so neither can mislead."""
    return dict(sorted(entries, key=lambda entry: entry[1].at))


def _entries(line: str, depth: int) -> list[tuple[str, RequirementProof]]:
    if not line.strip() or line.startswith("#") or line == f"version: {VERSION}":
        return []
    entries = msgspec.json.decode(f"{{{line}}}", type=Proofs)
    for proof in entries.values():
        if not proof.checks:
            raise ValueError("a proof has no check")
        for _, fault, _ in check_faults(proof.checks, depth):
            raise ValueError(fault)
        if any(path.startswith("/") or leaves_project(path, depth) for path in (*proof.test_files, *proof.files)):
            raise ValueError("a path is outside the project")
    return list(entries.items())


def _refuse_newer(path: str, lines: list[str]) -> None:
    for number, line in enumerate(lines, 1):
        if (found := re.match(r"version: *(\d{1,9})\b", line)) and int(found[1]) > VERSION:
            problem = f"the lock has version {found[1]}, from a newer flow"
            fix = f"Upgrade flow; this one reads up to version {VERSION}."
            raise NewerLockError(Finding(path, number, problem, fix))
