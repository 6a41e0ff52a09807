"""Reading a delta: what a change adds to, modifies in, removes from and renames in one capability."""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.base.memo import remembered
from dodo_flow.base.text import as_seen
from dodo_flow.base.tree import Tree
from dodo_flow.documents.markdown.structure import Heading, Outline, outline, without_closing_marks
from dodo_flow.documents.openspec.spec import Requirement, Spec, blocks_between, folded, top_sections

OPERATIONS = ("ADDED", "MODIFIED", "REMOVED", "RENAMED")

_TITLES = {f"{operation.lower()} requirements": operation for operation in OPERATIONS}
_HEADER = r"`?###[ \t]*(?i:Requirement):(?P<name>[ \t`]*+\S.*)"
_REMOVAL = lazy_pattern(rf"[ \t]*(?:[-*+]|\d+[.)])[ \t]*{_HEADER}")
_RENAME_SIDE = lazy_pattern(rf"[ \t]*+(?:[-*+]|\d+[.)])?[ \t]*(?P<side>(?i:FROM|TO)):[ \t]*{_HEADER}")


class Rename(Struct, frozen=True):
    """`line` is that of the FROM. In `Delta.unpaired`, `old` or `new` is empty."""

    old: str
    new: str
    line: int


class Section(Struct, frozen=True):
    """A `##` section. `operation` is "" for one that is no part of the delta."""

    operation: str
    heading: Heading
    end: int
    headings: list[Heading]
    blocks: list[Requirement]


class Delta(Struct, frozen=True):
    outline: Outline
    sections: list[Section] = []
    added: list[Requirement] = []
    modified: list[Requirement] = []
    removed: list[Requirement] = []
    renamed: list[Rename] = []
    unpaired: list[Rename] = []

    @property
    def size(self) -> int:
        return len(self.added) + len(self.modified) + len(self.removed) + len(self.renamed)

    @property
    def has_sections(self) -> bool:
        return any(section.operation for section in self.sections)

    def former_name(self, name: str) -> str:
        """What the main spec calls the requirement that has `name` once the renames are made."""
        for rename in reversed(self.renamed):
            if rename.new == name:
                name = rename.old
        return name

    def spelled_as_in(self, spec: Spec) -> "Delta":
        """This delta with each name spelled as `spec` or a rename spells it, where a reader sees no difference."""
        new_names = {as_seen(rename.new): rename.new for rename in self.renamed}

        def spelled(block: Requirement) -> Requirement:
            name = new_names.get(as_seen(block.name)) or spec.spelling(block.name)
            return block if block.name == name else replace(block, name=name)

        added, modified, removed = (list(map(spelled, each)) for each in (self.added, self.modified, self.removed))
        renamed = [replace(rename, old=spec.spelling(rename.old)) for rename in self.renamed]
        return replace(self, added=added, modified=modified, removed=removed, renamed=renamed)


@remembered
def read_delta(text: str) -> Delta:
    document = outline(text)
    delta = Delta(document)
    for first, stop in top_sections(document):
        heading, blocks = document.headings[first], blocks_between(document, first, stop)
        inner = document.headings[first + 1 : stop]
        section = Section(operation_of(heading), heading, document.start_of(stop), inner, blocks)
        delta.sections.append(section)
        if section.operation == "ADDED":
            delta.added.extend(blocks)
        elif section.operation == "MODIFIED":
            delta.modified.extend(blocks)
        elif section.operation == "REMOVED":
            delta.removed.extend(sorted([*blocks, *_listed(document, section)], key=lambda each: each.line))
        elif section.operation == "RENAMED":
            for rename in _renames(document, section):
                (delta.renamed if rename.old and rename.new else delta.unpaired).append(rename)
    return delta


def readable_delta(tree: Tree, path: str) -> Delta:
    """The delta at `path`, or an empty one if the file is absent or unreadable. For looking into other changes."""
    with suppress(UnreadableError):
        return read_delta(tree.text(path) or "")
    return read_delta("")


def operation_of(heading: Heading) -> str:
    return _TITLES.get(folded(heading.title), "") if heading.level == 2 else ""


def lines_of(document: Outline, section: Section) -> Iterator[tuple[int, str]]:
    """The section's visible lines that are not blank, with their numbers."""
    lines = document.visible[section.heading.end : section.end].split("\n")
    return ((number, line) for number, line in enumerate(lines, section.heading.line) if line.strip())


def is_entry(line: str, operation: str) -> bool:
    """Whether `line` is read as a listed removal, or as one side of a rename."""
    return bool((_REMOVAL if operation == "REMOVED" else _RENAME_SIDE).match(line))


def _listed(document: Outline, section: Section) -> Iterator[Requirement]:
    for number, line in lines_of(document, section):
        if match := _REMOVAL.match(line):
            yield Requirement(_name(match), f"### Requirement: {_name(match)}", number)


def _renames(document: Outline, section: Section) -> Iterator[Rename]:
    pending: Rename | None = None
    for number, line in lines_of(document, section):
        if not (match := _RENAME_SIDE.match(line)):
            continue
        if match["side"].upper() == "TO":
            yield (Rename(pending.old, _name(match), pending.line) if pending else Rename("", _name(match), number))
            pending = None
        else:
            if pending:
                yield pending
            pending = Rename(_name(match), "", number)
    if pending:
        yield pending


def _name(match: re.Match[str]) -> str:
    name = match["name"].strip()
    # A name may end in code of its own, so a last backtick goes only if it closes one before the header.
    is_quoted = match[0][: match[0].index("###")].endswith("`")
    return without_closing_marks((name.removesuffix("`") if is_quoted else name).strip())
