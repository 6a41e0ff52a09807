"""`flow combine`, git's merge driver for the files in which colleagues' separate work lands on neighbouring lines."""

import re

from dodo_flow.base.files import decode
from dodo_flow.base.layout import LOCK
from dodo_flow.documents.openspec.merge_block import merge_files
from dodo_flow.documents.openspec.spec_parts import OPENING, parts_of, swapped, swaps_between
from dodo_flow.documents.openspec.spec_rules import PLACEHOLDER_PURPOSE
from dodo_flow.documents.tasks.checklist import read_checklist, with_ticks
from dodo_flow.store import lock


def combined(path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """The file with both sides' edits, or None where they conflict."""
    name = path.rpartition("/")[2]
    if name == LOCK:
        merged, has_clash = lock.merged(path, base, ours, theirs)
        return None if has_clash else merged
    if name == "spec.md":
        return _with_both_requirements(path, base, ours, theirs)
    return _with_both_ticks(path, base, ours, theirs)


def _with_both_ticks(path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """All three get the same ticks, which leaves git only the edits to words.

    A renumbered task is another task here, so a tick never moves to a line that its author did not see.
    """
    sides = base, ours, theirs
    lists = [{(item.id, item.text): item.done for item in read_checklist(decode(path, data))} for data in sides]
    old, own, other = lists
    common = old.keys() & own.keys() & other.keys()
    ticks = {key[0]: own[key] if other[key] == old[key] else other[key] for key in common}
    return merge_files(*(with_ticks(data, ticks) for data in sides))


def _with_both_requirements(path: str, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Appended requirements follow each other, as if the changes had been archived in turn. `base` may be empty."""
    old, own, other = (parts_of(path, data or None) for data in (base, ours, theirs))
    if [name for name in old if name in other] != [name for name in other if name in old]:
        return None  # Swaps do not tell of a requirement that was moved.
    if old.keys() - own.keys() - other.keys() and own.keys() - old.keys() and other.keys() - old.keys():
        return None  # Each may have given the same requirement another name.
    if not old and own and other:
        # A placeholder Purpose names the change that made the file, and so gives way to any other.
        old = {OPENING: next(filter(_has_placeholder, (other[OPENING], own[OPENING])), "")}
    merged = swapped(own, swaps_between(old, other))
    return None if merged.clashes else merged.data


def _has_placeholder(opening: str) -> bool:
    purpose = r"\S+".join(map(re.escape, PLACEHOLDER_PURPOSE.split("{}")))
    return re.fullmatch(rf"# \S+ Specification\s+## Purpose\s+{purpose}\s+## Requirements\s*", opening) is not None
