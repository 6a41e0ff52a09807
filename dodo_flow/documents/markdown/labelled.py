"""Headed blocks of `- **Label**: value` items, in which plans list their tasks and changes."""

import re
from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from dodo_flow.documents.markdown.structure import LIST_MARKER, RULE, Outline, dedented, outline

_LABEL = re.compile(
    rf"(?m)^([^\S\n]*+)(?:{LIST_MARKER}[^\S\n]++)?[*_]{{0,2}}([A-Za-z](?:[ _\xa0-]?[A-Za-z]){{0,30}}+)[*_]{{0,2}}"
    r"[^\S\n]?[:：](?:\*\*|__)?[^\S\n]*"
)
# A line that starts with a backtick or a tag is a name or a command, and so still part of the value.
_PARAGRAPH = re.compile(rf"\n(?:[^\S\n]*+\n(?![\s`<]|{LIST_MARKER}\s|\Z)|(?=#))")
_PARAGRAPH_OR_ITEM = re.compile(rf"{_PARAGRAPH.pattern}|\n(?={LIST_MARKER}\s++[^`<])")
_PATH = re.compile(r"[\w-]*+[./]\S*[^.]")
_ENTRY = re.compile(r"`([^`\n]+)`|(?<!\S)\([^()\n]*\)(?![^\s,;])|([^\s,;`]+)")
_NOTHING = ("none", "(none)", "n/a", "-", "–", "—")


class Field(Struct, frozen=True):
    """`start` and `end` are the offsets of the value as it is written. Text between two fields has no `label`."""

    label: str
    line: int
    start: int
    end: int
    value: str


class Block(Struct, frozen=True):
    """`lead` is the text above the first label."""

    title: re.Match[str]
    line: int
    lead: str
    fields: list[Field]

    def __getitem__(self, label: str) -> str:
        return "\n".join(each.value for each in self.fields if each.label == label)

    def prose(self, without: Collection[str] = ()) -> str:
        """The block's text, less its heading and the fields with these labels."""
        kept = (each for each in self.fields if each.label not in without)
        fields = (f"{each.label.capitalize()}:\n\n{each.value}" if each.label else each.value for each in kept)
        return "\n\n".join([self.lead, *fields]).strip()

    def field(self, label: str) -> Field | None:
        return next((each for each in self.fields if each.label == label), None)


def blocks(text: str, title: re.Pattern[str], labels: Collection[str], short: Collection[str] = ()) -> Iterator[Block]:
    """A block for each heading that matches `title`. A label that is not among `labels` counts only in bold.

    A value runs to the next label. That of a `short` one ends sooner, at an unindented paragraph, item or heading.
    """
    document = outline(text)
    titles = [title.fullmatch(heading.title) for heading in document.headings]
    for index, heading in enumerate(document.headings):
        if (matched := titles[index]) is None:
            continue
        after = document.after(index)
        end = document.start_of(next((other for other in range(index + 1, after) if titles[other]), after))
        candidates = _LABEL.finditer(document.visible, heading.end, end)
        found = [each for each in candidates if _label(each) in labels or "**" in each[0]]
        margin = min((len(each[1]) for each in found), default=0)
        found = [each for each in found if len(each[1]) <= margin + 1]
        starts = [*(each.start() for each in found), end]
        fields = []
        for each, following in zip(found, starts[1:], strict=True):
            line = document.line_at(each.start())
            stop = _end_of_short(document, each.end(), following) if _label(each) in short else following
            fields.append(Field(_label(each), line, each.end(), stop, _value(text[each.end() : stop])))
            if rest := _value(text[stop:following]):
                fields.append(Field("", document.line_at(stop), stop, following, rest))
        yield Block(matched, heading.line, _value(text[heading.end : starts[0]]), fields)


def listed(value: str) -> list[str]:
    """The names in a value, parted by commas, spaces or a list. Remarks in brackets, and `none`, are left out."""
    return list(dict.fromkeys(each[1] or _unescaped(each[2]) for each in _names(value)))


def with_names(value: str, more: Iterable[str]) -> str:
    """`value` with `more` names at its end. All names get backticks, or the bare ones would become remarks."""
    for each in reversed(_names(value)):
        if bare := each[2]:
            value = f"{value[: each.start()]}`{_unescaped(bare)}`{value[each.end() :]}"
    return ", ".join([value, *(f"`{name}`" for name in more)])


def _names(value: str) -> list[re.Match[str]]:
    """The matches of the names in `value`. Beside names in backticks, bare words are remarks unless all are paths."""
    bare = re.sub(rf"(?m)^[^\S\n]*+{LIST_MARKER}(?=\s)", lambda marker: " " * len(marker[0]), value)
    entries = [each for each in _ENTRY.finditer(bare) if each[1] or each[2]]
    if not all(each[1] or _PATH.fullmatch(each[2]) for each in entries):
        entries = [each for each in entries if each[1]] or entries
    return [each for each in entries if (each[1] or each[2]).casefold().rstrip(".") not in _NOTHING]


def _unescaped(name: str) -> str:
    """`name` without a formatter's backslashes before symbols, and with `/` for Windows's between folders."""
    return re.sub(r"\\(?=[\W_])", "", name).replace("\\", "/")


def _end_of_short(document: Outline, start: int, end: int) -> int:
    """Where a short value ends. A value that starts below its label may itself be an unindented paragraph or list."""
    start = end - len(document.text[start:end].lstrip())
    ends = _PARAGRAPH if document.text[start - 1] == "\n" else _PARAGRAPH_OR_ITEM
    return found.end() if (found := ends.search(document.visible, start, end)) else end


def _label(match: re.Match[str]) -> str:
    return " ".join(re.split(r"[\s_-]", match[2])).casefold()


def _value(written: str) -> str:
    first, _, rest = re.sub(rf"\n{RULE}\Z", "", written.rstrip()).partition("\n")
    return f"{first}\n{dedented(rest)}".strip()
