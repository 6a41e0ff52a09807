"""Putting the named parts of two versions of a document in one order."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)


def interleaved(leading: Collection[Name], other: Iterable[Name], *, start: Name | None = None) -> list[Name]:
    """The names in `leading`'s order. A name that only `other` has follows the same neighbour as there.

    A name with no such neighbour follows `start`, or else comes first.
    """
    followers: dict[Name | None, list[Name]] = defaultdict(list)
    last = start
    for name in other:
        if name in leading:
            last = name
        else:
            followers[last].append(name)
    return [*followers[None], *(each for name in leading for each in (name, *followers[name]))]
