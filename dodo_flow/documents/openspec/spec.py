"""Reading a main spec, and the requirement blocks that specs and deltas are both made of."""

import re
from functools import cached_property

from msgspec import Struct

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.base.memo import remembered
from dodo_flow.base.text import as_seen
from dodo_flow.documents.markdown.structure import Heading, Outline, outline

# Many changes name one capability, and one run asks several questions of each file.

_PREFIX = "requirement:"
_LABEL_LINE = lazy_pattern(r"\*\*[^*]+\*\*:")
# Chinese has no capitals to set its words for SHALL and MUST apart, and no spaces around them.
_KEYWORD = lazy_pattern(r"\b(?:SHALL|MUST)\b|必须|必須|应当|應當|不得", re.ASCII)


class Scenario(Struct, frozen=True):
    name: str
    steps: str
    line: int


class Requirement(Struct, frozen=True):
    """A block. `text` runs from its header to the next header or `##` heading, less trailing whitespace."""

    name: str
    text: str
    line: int
    start: int = 0
    opening: str = ""
    """The visible text between the header and the first heading below it."""
    headings: list[Heading] = []
    """Those below the header. Their offsets, like `start`, are the file's."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def statement(self) -> str:
        return statement_in(self.opening)

    @property
    def has_steps(self) -> bool:
        last = self.headings[-1] if self.headings else None
        is_evident = last is not None and last.level == 4 and last.end < self.end
        return is_evident or any(scenario.steps for scenario in self.scenarios)

    @property
    def scenarios(self) -> list[Scenario]:
        """A scenario for every `####` heading, even one that has no steps."""
        bounds = [heading for heading in self.headings if heading.level <= 4]
        ends = [*(heading.start for heading in bounds[1:]), self.end]
        return [
            Scenario(
                _scenario_name(heading.title),
                self.text[heading.end - self.start : end - self.start].strip(),
                heading.line,
            )
            for heading, end in zip(bounds, ends, strict=False)
            if heading.level == 4
        ]


class Spec(Struct, frozen=True, dict=True):
    """`heading` is the first `## Requirements`, and `end` is where its section ends."""

    outline: Outline
    heading: Heading | None
    end: int
    requirements: list[Requirement]
    by_name: dict[str, Requirement]

    @cached_property
    def by_folded(self) -> dict[str, str]:
        return {folded(name): name for name in self.by_name}

    def spelling(self, name: str) -> str:
        """The name of the requirement that a reader would take `name` for, or else `name`."""
        twin = name if name in self.by_name else self.by_folded.get(folded(name), name)
        return twin if as_seen(twin) == as_seen(name) else name


@remembered
def read_spec(text: str) -> Spec:
    document = outline(text)
    for first, stop in top_sections(document):
        heading = document.headings[first]
        if heading.title.lower() == "requirements":
            blocks = blocks_between(document, first, stop)
            return Spec(document, heading, document.start_of(stop), blocks, {b.name: b for b in blocks})
    return Spec(document, None, len(text), [], {})


def read_block(text: str) -> Requirement:
    """One requirement, from a text that starts with its header."""
    document = outline(text)
    return blocks_between(document, 0, len(document.headings))[0]


def top_sections(document: Outline) -> list[tuple[int, int]]:
    """For each `##` heading, its index and that of the next."""
    starts = [index for index, heading in enumerate(document.headings) if heading.level == 2]
    return list(zip(starts, [*starts[1:], len(document.headings)], strict=False))


def entries(document: Outline) -> list[int] | None:
    """The headings that OpenSpec counts as requirements, prefix or none. None if the section is absent."""
    index = document.find("Requirements")
    return None if index is None else document.children(index)


def purpose_of(document: Outline) -> str:
    index = document.find("Purpose")
    return "" if index is None else document.body(index)


def statement_under(document: Outline, index: int) -> str:
    """The statement of the entry at `index`, or the entry's title if there is no statement."""
    heading = document.headings[index]
    return statement_in(document.visible[heading.end : document.start_of(index + 1)]) or heading.title


def blocks_between(document: Outline, first: int, stop: int) -> list[Requirement]:
    headings = document.headings
    named = [(i, name) for i in range(first, stop) if headings[i].level == 3 and (name := name_in(headings[i]))]
    blocks = []
    for (index, name), (following, _) in zip(named, [*named[1:], (stop, "")], strict=False):
        header = headings[index]
        text = document.text[header.start : document.start_of(following)].rstrip()
        opening = document.visible[header.end : document.start_of(index + 1)]
        blocks.append(Requirement(name, text, header.line, header.start, opening, headings[index + 1 : following]))
    return blocks


def name_in(heading: Heading) -> str:
    """The requirement that `heading` is the header of, or ""."""
    is_header = heading.level == 3 and heading.title[: len(_PREFIX)].lower() == _PREFIX
    return heading.title[len(_PREFIX) :].strip() if is_header else ""


def folded(name: str) -> str:
    """A key that is equal for names which differ only in case, or in nothing that a reader sees."""
    return as_seen(name.lower())


def statement_in(opening: str) -> str:
    lines = [stripped for line in opening.split("\n") if (stripped := line.strip())]
    if "**:" in opening:
        lines = [line for line in lines if not _LABEL_LINE.match(line)] or lines
    return "\n".join(lines)


def has_keyword(statement: str) -> bool:
    return " SHALL " in statement or " MUST " in statement or _KEYWORD.search(statement) is not None


def _scenario_name(title: str) -> str:
    return title[len("scenario:") :].strip() if title[: len("scenario:")].lower() == "scenario:" else title
