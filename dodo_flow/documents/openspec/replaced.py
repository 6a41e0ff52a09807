"""`flow.replaced`: what archiving a change replaced in the main specs, kept in that change's own folder.

`flow reopen` puts the text back, and other changes find there what their deltas were written against. Neither needs
git's history, which a squash merge rewrites and a shallow clone lacks.
"""

import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import Struct

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.layout import ARCHIVE, undated
from dodo_flow.base.patterns import leaves_project
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.spec import Requirement, read_block, read_spec
from dodo_flow.documents.openspec.spec_parts import ENDING, OPENING, Swap, requirement_in

REPLACED = "flow.replaced"


class ProofSwap(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """`at` is the time of the proof that the archive left, and `earlier` is the lock's entry before that."""

    at: str | None = None
    earlier: dict[str, Any] | None = None


class SpecRecord(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What the archive did to one capability. All keys but those of `waiting`'s values are requirements' names."""

    undo: list[Swap] = []
    proofs: dict[str, ProofSwap] = {}
    bases: dict[str, list[str]] = {}
    """What this change's own delta was written against, where the main spec had moved on."""
    waiting: dict[str, dict[str, int]] = {}
    """The active changes that named the requirement too, each with the number of its archived namesakes."""

    def earlier_requirements(self) -> list[Requirement]:
        return [read_block(requirement_in(it.new)) for it in self.undo if it.new and it.part not in (OPENING, ENDING)]


class ArchiveRecord(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    version: Literal[1]
    specs: dict[str, SpecRecord] = {}
    attributes: Swap | None = None
    """Takes back what the archive wrote in the main specs' `.gitattributes`."""


def read_record(tree: Tree, folder: str) -> ArchiveRecord | None:
    if (text := tree.text(path := f"{folder}/{REPLACED}")) is None:
        return None
    try:
        record = msgspec.json.decode(text, type=ArchiveRecord)
        _refuse_unsound(record)
    except (msgspec.DecodeError, ValueError) as error:
        is_newer = re.search(r'"version": *(?!1\b)\d', text)
        problem, fix = ("is from a newer flow", "Upgrade flow.") if is_newer else (f"is damaged ({error})", "")
        raise UnreadableError(Finding(path, 1, f"the file {problem}", fix or "Restore it from git.")) from None
    return record


def write_record(record: ArchiveRecord) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


def records_of(tree: Tree, capability: str) -> Iterator[SpecRecord]:
    """What each archived change recorded of the capability, oldest first."""
    # One listing serves every change, where a look into each archive would be made for each of them.
    delta = f"/specs/{capability}/spec.md"
    for folder in [path.removesuffix(delta) for path in tree.files(ARCHIVE) if path.endswith(delta)]:
        record = read_record(tree, folder)
        if record and capability in record.specs:
            yield record.specs[capability]


def namesakes(tree: Tree, change_id: str) -> int:
    """How many archived changes had this name. The number tells a change from a later one of the same name."""
    return sum(undated(name) == undated(change_id) for name in tree.folders(ARCHIVE))


def _refuse_unsound(record: ArchiveRecord) -> None:
    for capability, spec in record.specs.items():
        if leaves_project(capability):
            raise ValueError(f"'{capability}' is no capability")
        texts = [text for swap in spec.undo if swap.part not in (OPENING, ENDING) for text in (swap.old, swap.new)]
        texts += [text for versions in spec.bases.values() for text in versions]
        if not all(read_spec(f"## Requirements\n{requirement_in(text)}").requirements for text in texts if text):
            raise ValueError("a requirement has no header")
