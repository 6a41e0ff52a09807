"""Which lines of a document are a person's, and whether a new version would undo their work.

Lines are compared by a key that formatters do not change, and followed by their place: the same words elsewhere
are another line. A new version may move lines, but not back to where a person moved them from.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, groupby, pairwise
from zlib import crc32

from msgspec import Struct

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.documents.markdown.alignment import Alignment, Line
from dodo_flow.documents.markdown.normal_form import line_key
from dodo_flow.documents.markdown.structure import LIST_MARKER

ALL_LINES = "all"

_HEADING = lazy_pattern(r" {0,3}#{1,6}\s")
_BOX = lazy_pattern(rf"[ \t>]*+{LIST_MARKER}\s*+(\[[^\[\]]{{0,24}}\])")


class Struck(Struct, frozen=True):
    """A line that a person removed from a section. Version 1 of the lock knew no section, and marked no box."""

    mark: str
    section: int | None

    def __str__(self) -> str:
        return self.mark if self.section is None else f"{self.mark}@{self.section}"


class HandEdit(Struct):
    """Each number is an index into `lines`."""

    lines: list[Line]
    written: list[int]
    """The lines that a person wrote."""
    struck: set[Struck]
    swapped: list[tuple[int, int]]
    """Neighbouring lines that were the other way round before the edit."""
    nested: dict[int, int]
    """The lines that they moved in or out, with the depth that each had before."""

    def __bool__(self) -> bool:
        return bool(self.written or self.struck or self.swapped or self.nested)

    def undone_by(self, text: str) -> list[str]:
        """A phrase for each part of the edit that `text` would undo."""
        following = _lines(text)
        alignment = Alignment(self.lines, following)
        place = alignment.lines
        moved = [first for first, second in self.swapped if place.get(first, -1) > place.get(second, len(following))]
        moved += [
            each for each, depth in self.nested.items() if each in place and following[place[each]].depth == depth
        ]
        revived = _revived(_carried(self.struck, self.lines, alignment), self.lines, following, alignment)
        return [
            *(f"moves back the line: {self.lines[each].text}" for each in moved),
            *(f"drops the line: {self.lines[each].text}" for each in self.written if each not in place),
            *(f"brings back the line: {line.text}" for line in dict.fromkeys(revived.values())),
        ]

    def still_struck(self, text: str) -> str:
        """The removed lines that `text` does not bring back, each with its section there."""
        following = _lines(text)
        alignment = Alignment(self.lines, following)
        struck = _carried(self.struck, self.lines, alignment)
        return " ".join(sorted(map(str, struck - _revived(struck, self.lines, following, alignment).keys())))

    def lines_in(self, text: str) -> str:
        """Where the person's lines are in `text`, as ranges such as `3-5,9`."""
        following = _lines(text)
        place = Alignment(self.lines, following).lines
        return _ranges(sorted(following[place[each]].number for each in self.written if each in place))


def hand_edit(current: str, recorded: str | None, recorded_hand: str = "", recorded_struck: str = "") -> HandEdit:
    """What a person changed between `recorded`, the receipt's version, and `current`, plus earlier recorded edits.

    Without that version, every line is the person's.
    """
    before, now = _lines(recorded or ""), _lines(current)
    alignment = Alignment(before, now)
    stayed = _stayed(alignment)
    last = before[-1].number if before else 0
    by_hand = range(1, last + 1) if recorded_hand == ALL_LINES else _numbers(recorded_hand, last)
    generated = {new for old, new in stayed.items() if before[old].number not in by_hand}
    removed = (Struck(_mark(line.key), _home(line)) for index, line in enumerate(before) if index not in stayed)
    struck = {*removed, *_read_struck(recorded_struck)}
    if recorded is not None:
        struck = _carried(struck, before, alignment)
        arrived = _arrived(now, stayed)
        struck -= {each for line in arrived for each in _as_struck(line)}
    origins = sorted((new, old) for old, new in alignment.lines.items())
    return HandEdit(
        now,
        [index for index in range(len(now)) if index not in generated],
        struck,
        swapped=[(first[0], second[0]) for first, second in pairwise(origins) if first[1] > second[1]],
        nested={new: before[old].depth for new, old in origins if now[new].depth != before[old].depth},
    )


def with_repeats(text: str, hand: str) -> str:
    """The ranges `hand`, widened to each line of `text` that reads like one in them."""
    keys = [line_key(line) for line in text.split("\n")]
    wanted = {keys[number - 1] for number in _numbers(hand, len(keys))} - {""}
    return _ranges(number for number, key in enumerate(keys, 1) if key in wanted)


def _stayed(alignment: Alignment) -> dict[int, int]:
    """The paired lines that kept their section. A line that changed section counts as removed and written anew."""
    return {old: new for old, new in alignment.lines.items() if not alignment.changed_section(old)}


def _arrived(lines: list[Line], stayed: Mapping[int, int]) -> list[Line]:
    known = set(stayed.values())
    return [line for index, line in enumerate(lines) if index not in known]


def _carried(struck: set[Struck], old: list[Line], alignment: Alignment) -> set[Struck]:
    """`struck` with the new version's section numbers. A line of a section that is gone falls to the one before."""
    count = old[-1].section + 1 if old else 1
    homes = list(accumulate(range(count), lambda home, section: alignment.sections.get(section, home)))
    return {each if each.section is None else Struck(each.mark, homes[min(each.section, count - 1)]) for each in struck}


def _revived(struck: set[Struck], old: list[Line], new: list[Line], alignment: Alignment) -> dict[Struck, Line]:
    """The struck lines that `new` brings back: to their section, or anywhere if `old` had no line like them."""
    present = {_mark(line.key) for line in old}
    unlike = {each.mark: each for each in struck if each.section is not None and each.mark not in present}
    revived: dict[Struck, Line] = {}
    for line in _arrived(new, _stayed(alignment)):
        found = (*_as_struck(line), unlike.get(_mark(line.key)))
        revived |= {each: line for each in found if each in struck and each}
    return revived


def _as_struck(line: Line) -> tuple[Struck, Struck]:
    return Struck(_mark(line.key), _home(line)), Struck(_mark(line_key(line.text)), None)


def _home(line: Line) -> int:
    """The section that a line is counted in. A heading counts as the end of the section before it."""
    return line.section - line.is_heading


def _read_struck(recorded: str) -> Iterator[Struck]:
    for mark, _, section in (each.partition("@") for each in recorded.split()):
        yield Struck(mark, int(section[:9]) if section.isdecimal() else None)


def _mark(key: str) -> str:
    """A short hash of a line's key. The lock keeps the hash, so as not to repeat text that someone wanted gone."""
    return f"{crc32(key.encode()):08x}"


def _lines(text: str) -> list[Line]:
    lines = []
    indents: list[int] = []
    section = 0
    for number, line in enumerate(text.split("\n"), 1):
        if not (key := line_key(line)):
            continue
        # A formatter changes indents, but not how many less indented lines each one is under.
        indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
        indents[bisect_left(indents, indent) :] = [indent]
        is_heading = _HEADING.match(line) is not None
        section += is_heading
        box = found[1].lower().replace(" ", "") if (found := _BOX.match(line)) else ""
        lines.append(Line(box + key, line.strip(), number, section, is_heading, len(indents)))
    return lines


def _ranges(numbers: Iterable[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _numbers(ranges: str, last: int) -> set[int]:
    """The line numbers in `ranges`, up to `last`. The ranges come from a lock, so may overlap or be of any size."""
    spans = ([int(end[:9]) for end in span.split("-") if end.isdecimal()] for span in ranges.split(","))
    numbers: set[int] = set()
    reached = 1
    for span in sorted(filter(None, spans)):
        numbers.update(range(max(span[0], reached), min(span[-1], last) + 1))
        reached = max(reached, span[-1])
    return numbers
