"""The structure of a Markdown text: its headings, and the fences and comments that hide what looks like one.

Every document passes through here on every run, so whole texts are scanned with a few patterns. Those that
look for a line start with a literal line break, which `re` finds several times faster than `^`.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import takewhile

from msgspec import Struct

from dodo_flow.base.lazy_pattern import lazy_pattern

LIST_MARKER = r"(?:[-*+]|\d{1,9}[.)])"
RULE = r" {0,3}(?:(?:-[ \t]*){3,}|(?:\*[ \t]*){3,}|(?:_[ \t]*){3,})"

# Front matter has three readings. Stored hashes rest on the second, so the three cannot become one.
# For reading its keys, people may have put blank lines or a title above it.
FRONT_MATTER_AS_TYPED = r"(?s)\s*+(?:# [^\n]*\n\s*+(?=---[ \t]*\n\w+:))?---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)"
# For a fingerprint it starts the file, as it does for a formatter, and may be empty.
FRONT_MATTER_AS_HASHED = r"(?s)---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)"
# A checklist only skips it, so that a YAML list is not taken for tasks. There it starts the file, and is not empty.
FRONT_MATTER_AS_SKIPPED = r"(?sm)---[ \t]*\n.*?\n---[ \t]*$"

# OpenSpec lets a requirement header, and no other heading, leave out the space after its marks.
_HEADING = lazy_pattern(r"\n(#{1,6})(?:[ \t\xa0\u3000]+|(?<=\n###)(?=(?i:requirement:)))(\S.*)")
_HIDERS = {"```": "`", "~~~": "~", "<!--": "!"}
_FENCE_LINE = lazy_pattern(rf"([ \t]*(?:{LIST_MARKER}[ \t]+)?)(`{{3,}}(?!.*`)|~{{3,}})(.*)")
_BARE_FENCE_LINE = lazy_pattern(r"\n[ \t]*(`{3,}|~{3,})[ \t]*(?=\n|\Z)")
_CODE_OR_COMMENT = lazy_pattern(r"(`++).*?(?:\1|$)|<!--.*?(-->|$)")
_END_OF_TRAILING_COMMENT = lazy_pattern(r"<!--|```|~~~|(-->)[ \t]*$", re.MULTILINE)


class Heading(Struct, frozen=True, gc=False):
    """`start` and `end` are the offsets of the heading's line, without its line break."""

    level: int
    title: str
    line: int
    start: int
    end: int


class Fence(Struct, frozen=True):
    """A fenced block. `line` is its opening line; one that is not `closed` runs to the end of the text."""

    marker: str
    info: str
    line: int
    body: str
    closed: bool
    start: int
    end: int


class Outline(Struct, frozen=True):
    """`visible` is `text` with fences and comments of several lines turned to spaces, so offsets agree."""

    text: str
    visible: str
    headings: list[Heading]
    fences: list[Fence]

    def line_at(self, offset: int) -> int:
        return line_at(self.text, offset)

    def find(self, title: str) -> int | None:
        """The index of the first heading with this title, in any case and at any level."""
        wanted = title.casefold()
        return next((i for i, each in enumerate(self.headings) if each.title.casefold() == wanted), None)

    def after(self, index: int) -> int:
        """The index of the first heading that is not within the one at `index`."""
        headings, level = self.headings, self.headings[index].level
        index += 1
        while index < len(headings) and headings[index].level > level:
            index += 1
        return index

    def start_of(self, index: int) -> int:
        """Where the heading at `index` starts; past the last one, the end of the text."""
        return self.headings[index].start if index < len(self.headings) else len(self.text)

    def line_of(self, index: int | None) -> int:
        """The line of the heading at `index`, or 1 where no heading was found."""
        return 1 if index is None else self.headings[index].line

    def end_of(self, index: int) -> int:
        """The offset at which the section under the heading at `index` ends."""
        return self.start_of(self.after(index))

    def body(self, index: int) -> str:
        """All that is under the heading at `index`, trimmed."""
        return self.text[self.headings[index].end : self.end_of(index)].strip()

    def children(self, index: int) -> list[int]:
        """The indexes of the headings directly under the one at `index`."""
        found, child, stop = [], index + 1, self.after(index)
        while child < stop:
            found.append(child)
            child = self.after(child)
        return found


@lru_cache(maxsize=16)
def outline(text: str) -> Outline:
    """Shared between callers, so not to be changed. A build looks into the same documents for each task."""
    visible, fences = hide(text)
    headings = []
    line, counted = 1, 0
    for match in _HEADING.finditer(f"\n{visible}"):
        start, end = match.span()
        line += text.count("\n", counted, start)
        counted = start
        marks, title = match.groups()
        title = title.rstrip()
        if title[-1] == "#":
            title = without_closing_marks(title)
        headings.append(Heading(len(marks), title, line, start, end - 1))
    return Outline(text, visible, headings, fences)


def line_at(text: str, offset: int) -> int:
    """The line of `offset`, counted from 1. The line breaks are found once, as every line may have a finding."""
    return bisect_left(_line_breaks(text), offset) + 1


@lru_cache(maxsize=2)
def _line_breaks(text: str) -> list[int]:
    return [found.start() for found in re.finditer("\n", text)]


def section(text: str, title: str) -> str | None:
    """The first heading with this title and all under it."""
    document = outline(text)
    if (index := document.find(title)) is None:
        return None
    return text[document.start_of(index) : document.end_of(index)]


def dedented(text: str) -> str:
    """`text` without its common indent. `textwrap.dedent` differs from Python 3.14 on, and hashes must not vary."""
    if not text:
        return text
    lines = [line if line.strip(" \t") else "" for line in text.split("\n")]
    indents = {line[: len(line) - len(line.lstrip(" \t"))] for line in lines if line}
    margin = sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*indents, strict=False)))
    return "\n".join(line[margin:] for line in lines)


def without_closing_marks(title: str) -> str:
    """A heading's title without closing marks: `Name ##` gives `Name`, but `C#` stays."""
    bare = title.rstrip("#")
    return bare.rstrip() if bare.endswith((" ", "\t")) else title


def hide(text: str) -> tuple[str, list[Fence]]:
    """`text` as `Outline.visible` has it, and its fences."""
    pieces, fences, shown = [], [], 0
    for start, end, fence in _hidden_spans(text):
        pieces += [text[shown:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))]
        fences += [fence] if fence else []
        shown = end
    return "".join([*pieces, text[shown:]]) if pieces else text, fences


def comment_spans(text: str) -> list[tuple[int, int]]:
    """Where each comment of several lines starts and ends."""
    return [(start, end) for start, end, fence in _hidden_spans(text) if not fence]


def hidden_in(text: str) -> Callable[[int], bool]:
    """A test of whether an offset is inside a fence or a comment of several lines, and not just at its start."""
    edges = [edge for start, end, _ in _hidden_spans(text) for edge in (start, end)]
    return lambda offset: bisect_left(edges, offset) % 2 == 1


def _hidden_spans(text: str) -> Iterator[tuple[int, int, Fence | None]]:
    # One character is found far faster than several, and most texts have no `~` or `!` at all.
    upcoming = {mark: at for mark, sign in _HIDERS.items() if sign in text and (at := text.find(mark)) >= 0}
    last_comment_end = text.rfind("-->") if "<!--" in upcoming else -1
    position, line, counted = 0, 1, 0
    while upcoming:
        start = max(text.rfind("\n", position, min(upcoming.values())) + 1, position)
        position = _end_of_line(text, start)
        if (start == 0 or text[start - 1] == "\n") and (opening := _FENCE_LINE.match(text, start)):
            line += text.count("\n", counted, start)
            counted = start
            fence = _fence(text, opening, line)
            position = fence.end
            yield opening.start(2), fence.end, fence
        elif position < last_comment_end and (comment := _comment(text, start, position)):
            position = comment[1]
            yield *comment, None
        ahead = {mark: at if at >= position else text.find(mark, position) for mark, at in upcoming.items()}
        upcoming = {mark: at for mark, at in ahead.items() if at >= 0}


def _fence(text: str, opening: re.Match[str], line: int) -> Fence:
    marker, info = opening[2], opening[3].strip()
    for closing in _BARE_FENCE_LINE.finditer(text, opening.end()):
        if closing[1].startswith(marker):
            body = text[opening.end() + 1 : closing.start() + 1]
            return Fence(marker, info, line, body, True, opening.start(), closing.end())
    return Fence(marker, info, line, text[opening.end() + 1 :], False, opening.start(), len(text))


def _comment(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The span of the comment that the line from `start` to `end` leaves open, if any."""
    for match in _CODE_OR_COMMENT.finditer(text, start, end):
        if match[2] == "":
            if not text[start : match.start()].strip():
                return match.start(), text.index("-->", end) + len("-->")
            # After other words it may be prose about comments, so it must end as cleanly as a real one.
            closing = _END_OF_TRAILING_COMMENT.search(text, end)
            return (match.start(), closing.end(1)) if closing and closing[1] else None
    return None


def _end_of_line(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end
