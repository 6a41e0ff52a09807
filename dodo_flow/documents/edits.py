"""Which lines of a document are a person's, and whether a new version would undo their work.

Lines are compared by a key that formatters and ticks do not change. A new version may move lines, but not
back to where a person moved them from.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from msgspec import Struct

from dodo_flow.documents.normal_form import line_key

ALL_LINES = "all"


class HandEdit(Struct):
    """`written` counts the lines that a person wrote, and `struck` those of flow's that they removed."""

    present: Counter[str]
    written: Counter[str]
    struck: Counter[str]
    spelling: dict[str, str]
    swapped: list[tuple[str, str]] = []
    """Neighbouring lines that were the other way round before the edit."""

    def undone_by(self, text: str) -> list[str]:
        """A phrase for each part of the edit that `text` would undo."""
        following = Counter(_keys(text))
        dropped = [key for key, times in self.written.items() if following[key] < times]
        revived = [key for key in self.struck if following[key] > self.present[key]]
        place = _places(text)
        moved = [first for first, second in self.swapped if place.get(first, -1) > place.get(second, len(text))]
        return [
            *(f"moves back the line: {self.spelling[key]}" for key in moved),
            *(f"drops the line: {self.spelling[key]}" for key in dropped),
            *(f"brings back the line: {self.spelling[key]}" for key in revived),
        ]

    def lines_in(self, text: str) -> str:
        """Where the person's lines are in `text`, as ranges such as `3-5,9`."""
        return _ranges(self._numbers_in(text))

    def _numbers_in(self, text: str) -> Iterator[int]:
        left = self.written.copy()
        for number, line in enumerate(text.split("\n"), 1):
            if left[key := line_key(line)] > 0:
                left[key] -= 1
                yield number


def hand_edit(current: str, recorded: str | None, recorded_hand: str = "") -> HandEdit:
    """`recorded` is the version in the receipt, and `recorded_hand` the lines of it that were a person's already.

    Without that version, every line is the person's.
    """
    earlier = (recorded or "").split("\n")
    by_hand = range(1, len(earlier) + 1) if recorded_hand == ALL_LINES else _numbers(recorded_hand, len(earlier))
    generated = Counter(_keys("\n".join(line for number, line in enumerate(earlier, 1) if number not in by_hand)))
    present = Counter(_keys(current))
    spelling = {line_key(line): line.strip() for line in (*earlier, *current.split("\n"))}
    struck = Counter(_keys(recorded or "")) - present
    was = _places(recorded or "")
    neighbours = pairwise(key for key in _places(current) if key in was)
    swapped = [(first, second) for first, second in neighbours if was[first] > was[second]]
    return HandEdit(present, present - generated, struck, spelling, swapped)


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
    spans = ([int(end) for end in span.split("-") if end.isdecimal()] for span in ranges.split(","))
    return {number for span in spans if span for number in range(span[0], min(span[-1], last) + 1)}
