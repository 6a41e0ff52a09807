"""Which lines of two versions of a document are the same line in the same place.

A line that stands once in each version is itself wherever it stands. A line that stands several times, as a
scenario's steps do, is known by its section and by the nearest line of the first kind.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence

from msgspec import Struct

# Comparing two runs of lines takes the product of their lengths.
_LONGEST_COMPARED = 200

_Place = tuple[str, int]


class Line(Struct, frozen=True):
    """A line that says something. `section` counts the headings up to it, and `depth` the lines that it is under."""

    key: str
    text: str
    number: int
    section: int
    is_heading: bool
    depth: int


class Alignment:
    """`lines` and `sections` lead from an index in the old version to the index in the new one."""

    def __init__(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        self._old, self._new = old, new
        once_in_new = _standing_once(new)
        self.lines = {index: once_in_new[key] for key, index in _standing_once(old).items() if key in once_in_new}
        self.sections = {0: 0}
        self._pair_sections()
        self._pair_runs(backwards=False)
        self._pair_runs(backwards=True)

    def changed_section(self, index: int) -> bool:
        """Whether an old line left a section that is still there."""
        section = self._new[self.lines[index]].section
        return self.sections.get(self._old[index].section, section) != section

    def _pair_sections(self) -> None:
        """Pair old sections with new: by a unique heading, else by another unique line, else by their order."""
        taken = {0}
        for index in sorted(self.lines, key=lambda index: not self._old[index].is_heading):
            old, new = self._old[index].section, self._new[self.lines[index]].section
            if old not in self.sections and new not in taken:
                self.sections[old] = new
                taken.add(new)
        old_titles, new_titles = (
            ["", *(line.key for line in lines if line.is_heading)] for lines in (self._old, self._new)
        )
        paired = dict(self.sections)
        for old, new in paired.items():
            olds, news = _free_after(old, paired, len(old_titles)), _free_after(new, taken, len(new_titles))
            same = _common([old_titles[each] for each in olds], [new_titles[each] for each in news])
            self.sections |= {olds[first]: news[second] for first, second in same}
        taken = set(self.sections.values())
        for old in range(1, len(old_titles)):
            reworded = self.sections.get(old - 1, -1) + 1
            if old not in self.sections and reworded not in taken and reworded < len(new_titles):
                self.sections[old] = reworded
                taken.add(reworded)

    def _pair_runs(self, *, backwards: bool) -> None:
        olds = _runs(self._old, self.lines, self.sections, backwards)
        lines, sections = ({new: new for new in each.values()} for each in (self.lines, self.sections))
        news = _runs(self._new, lines, sections, backwards)
        for place in olds.keys() & news.keys():
            old, new = olds[place], news[place]
            same = _common([self._old[each].key for each in old], [self._new[each].key for each in new])
            self.lines |= {old[first]: new[second] for first, second in same}


def _standing_once(lines: Sequence[Line]) -> dict[str, int]:
    times = Counter(line.key for line in lines)
    return {line.key: index for index, line in enumerate(lines) if times[line.key] == 1}


def _free_after(section: int, taken: Container[int], end: int) -> range:
    return range(section + 1, next((each for each in range(section + 1, end) if each in taken), end))


def _runs(
    lines: Sequence[Line], paired: dict[int, int], sections: dict[int, int], backwards: bool
) -> dict[_Place, list[int]]:
    """The unpaired lines, by the nearest paired line in their section, or else by that section."""
    runs: dict[_Place, list[int]] = defaultdict(list)
    indexes: Iterable[int] = reversed(range(len(lines))) if backwards else range(len(lines))
    section, place = -1, ("section", -1)
    for index in indexes:
        if lines[index].section != section:
            section = lines[index].section
            place = ("section", sections.get(section, -1))
        if index in paired:
            place = ("line", paired[index])
        elif place[1] >= 0:
            runs[place].append(index)
    return runs


def _common(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The paired positions of the keys that both lists hold in order. In long lists, equal keys pair as they come."""
    if old != new and max(len(old), len(new)) <= _LONGEST_COMPARED:
        from difflib import SequenceMatcher

        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        return [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]
    waiting: dict[str, list[int]] = defaultdict(list)
    for position in reversed(range(len(new))):
        waiting[new[position]].append(position)
    return [(position, waiting[key].pop()) for position, key in enumerate(old) if waiting[key]]
