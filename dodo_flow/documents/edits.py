"""Which lines of a document are a person's, and whether a new version would undo their work.

Lines are compared by a key that formatters and ticks do not change. A new version may move lines, but not
back to where a person moved them from.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from zlib import crc32

from msgspec import Struct

from dodo_flow.documents.normal_form import line_key

ALL_LINES = "all"


class HandEdit(Struct):
    present: Counter[str]
    written: Counter[str]
    """The lines that a person wrote."""
    struck: set[str]
    """The marks of the lines that they removed."""
    swapped: list[tuple[str, str]]
    """Neighbouring lines that were the other way round before the edit."""
    nested: dict[str, int]
    """The lines that they moved in or out, with the depth that each had before."""
    spelling: dict[str, str]

    def __bool__(self) -> bool:
        return bool(self.written or self.struck or self.swapped or self.nested)

    def undone_by(self, text: str) -> list[str]:
        """A phrase for each part of the edit that `text` would undo."""
        following, place, depth = Counter(_keys(text)), _places(text), _depths(text)
        spelling = _spelling(text) | self.spelling
        dropped = [key for key, times in self.written.items() if following[key] < times]
        revived = [key for key in following - self.present if _mark(key) in self.struck]
        moved = [first for first, second in self.swapped if place.get(first, -1) > place.get(second, len(text))]
        moved += [key for key, before in self.nested.items() if depth.get(key) == before]
        return [
            *(f"moves back the line: {spelling[key]}" for key in moved),
            *(f"drops the line: {spelling[key]}" for key in dropped),
            *(f"brings back the line: {spelling[key]}" for key in revived),
        ]

    def still_struck(self, text: str) -> str:
        """The marks of the removed lines that `text` does not have either."""
        return " ".join(sorted(self.struck - set(map(_mark, _keys(text)))))

    def lines_in(self, text: str) -> str:
        """Where the person's lines are in `text`, as ranges such as `3-5,9`."""
        return _ranges(self._numbers_in(text))

    def _numbers_in(self, text: str) -> Iterator[int]:
        left = self.written.copy()
        for number, line in enumerate(text.split("\n"), 1):
            if left[key := line_key(line)] > 0:
                left[key] -= 1
                yield number


def hand_edit(current: str, recorded: str | None, recorded_hand: str = "", recorded_struck: str = "") -> HandEdit:
    """`recorded` is the version in the receipt. The receipt also says which lines a person had written or removed.

    Without that version, every line is the person's.
    """
    before = recorded or ""
    lines = before.split("\n")
    by_hand = range(1, len(lines) + 1) if recorded_hand == ALL_LINES else _numbers(recorded_hand, len(lines))
    generated = Counter(_keys("\n".join(line for number, line in enumerate(lines, 1) if number not in by_hand)))
    present = Counter(_keys(current))
    struck = set(recorded_struck.split()) - set(map(_mark, present)) | set(map(_mark, Counter(_keys(before)) - present))
    place, depth, depth_now = _places(before), _depths(before), _depths(current)
    neighbours = pairwise(key for key in _places(current) if key in place)
    swapped = [(first, second) for first, second in neighbours if place[first] > place[second]]
    nested = {key: depth[key] for key in place if depth_now.get(key, depth[key]) != depth[key]}
    return HandEdit(present, present - generated, struck, swapped, nested, _spelling(current))


def _mark(key: str) -> str:
    """Short enough to keep in the lock, and it does not repeat text that someone wanted gone."""
    return f"{crc32(key.encode()):08x}"


def _spelling(text: str) -> dict[str, str]:
    return {line_key(line): line.strip() for line in text.split("\n")}


def _depths(text: str) -> dict[str, int]:
    """How many less indented lines each one is under. A formatter changes indents, but not that."""
    indents: list[int] = []
    depths = {}
    for line in filter(line_key, text.expandtabs(4).split("\n")):
        indent = len(line) - len(line.lstrip())
        indents[bisect_left(indents, indent) :] = [indent]
        depths[line_key(line)] = len(indents)
    return depths


def _places(text: str) -> dict[str, int]:
    """The position of each line that occurs once."""
    times = Counter(keys := list(_keys(text)))
    return {key: place for place, key in enumerate(keys) if times[key] == 1}


def _keys(text: str) -> Iterator[str]:
    return filter(None, map(line_key, text.split("\n")))


def _ranges(numbers: Iterable[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _numbers(ranges: str, last: int) -> set[int]:
    """The ranges come from a lock, so they may overlap, or be of any size."""
    spans = ([int(end[:9]) for end in span.split("-") if end.isdecimal()] for span in ranges.split(","))
    numbers: set[int] = set()
    reached = 0
    for span in sorted(filter(None, spans)):
        numbers.update(range(max(span[0], reached), min(span[-1], last) + 1))
        reached = max(reached, span[-1])
    return numbers
