"""Headed blocks of `- **Label**: value` items, in which plans list their tasks and changes."""

import re
import textwrap
from collections.abc import Collection, Iterator

from msgspec import Struct

from dodo_flow.documents.markdown import LIST_MARKER, RULE, outline

_LABEL = re.compile(
    rf"(?m)^([ \t]*+)(?:{LIST_MARKER}[ \t]++)?[*_]{{0,2}}([A-Za-z][A-Za-z -]{{0,30}})[*_]{{0,2}}:(?:\*\*|__)?[ \t]*"
)
_ENTRY = re.compile(r"`([^`\n]+)`|(?<!\S)\([^()\n]*\)(?![^\s,;])|([^\s,;`]+)")
_NOTHING = ("none", "(none)", "n/a", "-", "–", "—")


class Field(Struct, frozen=True):
    """`start` and `end` are the offsets of the value as it is written."""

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
        fields = (f"{each.label.capitalize()}:\n\n{each.value}" for each in self.fields if each.label not in without)
        return "\n\n".join([self.lead, *fields]).strip()

    def field(self, label: str) -> Field | None:
        return next((each for each in self.fields if each.label == label), None)


def blocks(text: str, title: re.Pattern[str], labels: Collection[str]) -> Iterator[Block]:
    """One for each heading that matches `title`. A label that is not among `labels` counts only in bold."""
    document = outline(text)
    titles = [title.fullmatch(heading.title) for heading in document.headings]
    for index, heading in enumerate(document.headings):
        if (matched := titles[index]) is None:
            continue
        stop = document.after(index)
        end = document.start_of(next((other for other in range(index + 1, stop) if titles[other]), stop))
        candidates = _LABEL.finditer(document.visible, heading.end, end)
        found = [each for each in candidates if _label(each) in labels or "**" in each[0]]
        margin = min((len(each[1]) for each in found), default=0)
        found = [each for each in found if len(each[1]) <= margin + 1]
        starts = [*(each.start() for each in found), end]
        fields, line, counted = [], heading.line, heading.start
        for each, following in zip(found, starts[1:], strict=True):
            line, counted = line + text.count("\n", counted, each.start()), each.start()
            fields.append(Field(_label(each), line, each.end(), following, _value(text[each.end() : following])))
        yield Block(matched, heading.line, _value(text[heading.end : starts[0]]), fields)


def listed(value: str) -> list[str]:
    """The names in a value, parted by commas, spaces or a list. Remarks in brackets, and `none`, are left out."""
    bare = re.sub(rf"(?m)^[ \t]*{LIST_MARKER}[ \t]+", "", value)
    entries = list(_ENTRY.finditer(bare))
    # Where names are in backticks, the words around them are remarks.
    names = [each[1] for each in entries if each[1]] or [each[2].replace("\\", "") for each in entries if each[2]]
    return [name for name in dict.fromkeys(names) if name.casefold().rstrip(".") not in _NOTHING]


def _label(match: re.Match[str]) -> str:
    return " ".join(match[2].replace("-", " ").split()).casefold()


def _value(written: str) -> str:
    first, _, rest = re.sub(rf"\n{RULE}\Z", "", written.rstrip()).partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}".strip()
