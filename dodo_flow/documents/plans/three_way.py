"""Combining a person's edit of a change with an edit of the plan that the change was made from.

`base` is what the plan gave before, `mine` is what the change holds now, and `theirs` is what the plan gives now.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

from dodo_flow.documents.ordering import interleaved

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)


class EditedTwiceError(Exception):
    """Both sides changed one thing, each in its own way. `part` names the thing, where it has a name."""

    def __init__(self, part: str = "") -> None:
        self.part = part


def merged_value(base: T, mine: T, theirs: T) -> T:
    if theirs not in (base, mine) and mine != base:
        raise EditedTwiceError
    return mine if theirs == base else theirs


def merged_set(base: Sequence[H], mine: Sequence[H], theirs: Sequence[H]) -> tuple[H, ...]:
    dropped, known = set(base) - set(theirs), {*base, *mine}
    return (*(each for each in mine if each not in dropped), *(each for each in theirs if each not in known))


def merged_sequence(base: Sequence[H], mine: Sequence[H], theirs: Sequence[H]) -> list[H]:
    """Edits of neighbouring items combine. git refuses those, and a note below an edited line is the usual case."""
    if base in (mine, theirs) or mine == theirs:
        return list(merged_value(base, mine, theirs))
    edits = (
        (start, end, tuple(side[first:last]))
        for side in (theirs, mine)
        for tag, start, end, first, last in SequenceMatcher(None, base, side).get_opcodes()
        if tag != "equal"
    )
    merged: list[H] = []
    position = 0
    for start, end, items in sorted(dict.fromkeys(edits), key=lambda edit: edit[:2]):
        if start < position:
            raise EditedTwiceError
        merged += [*base[position:start], *items]
        position = end
    return [*merged, *base[position:]]


def merged_lines(base: str, mine: str, theirs: str) -> str:
    return "\n".join(merged_sequence(base.split("\n"), mine.split("\n"), theirs.split("\n")))


def merged_parts(
    base: Mapping[str, T], mine: Mapping[str, T], theirs: Mapping[str, T], combine: Callable[[T, T, T], T]
) -> dict[str, T]:
    """Named parts, in the order of the side that moved any. A part that one side added follows the same neighbour."""
    shared = base.keys() & theirs.keys()
    is_reordered = [name for name in base if name in shared] != [name for name in theirs if name in shared]
    leading, other = (theirs, mine) if is_reordered else (mine, theirs)
    merged = {}
    for name in interleaved(leading, other):
        try:
            if name in base and name in mine and name in theirs:
                merged[name] = combine(base[name], mine[name], theirs[name])
            elif (part := merged_value(base.get(name), mine.get(name), theirs.get(name))) is not None:
                merged[name] = part
        except EditedTwiceError:
            raise EditedTwiceError(name) from None
    return merged
