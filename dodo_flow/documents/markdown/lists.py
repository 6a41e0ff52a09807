"""The items of Markdown lists, each with its line."""

from collections.abc import Iterable

from msgspec import Struct

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.documents.markdown.structure import LIST_MARKER, RULE

_ITEM = lazy_pattern(rf"[\s>]*+{LIST_MARKER}\s++(.+)")
_ENDS_A_LIST = lazy_pattern(rf"[#|]|{RULE}$")


class ListItem(Struct, frozen=True):
    line: int
    text: str


def outer_items(lines: Iterable[tuple[int, str]]) -> list[ListItem]:
    """The outermost items of numbered lines, each with its wrapped lines and the items nested in it."""
    items: list[tuple[int, list[str]]] = []
    margin, is_open, follows_text = 0, False, False
    for number, line in lines:
        indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
        if _ENDS_A_LIST.match(line):
            is_open = False
        elif (item := _ITEM.match(line)) and not (is_open and indent > margin + 1):
            items.append((number, [item[1].rstrip()]))
            margin, is_open = indent, True
        elif is_open and line.strip():
            is_open = indent > margin or follows_text
            items[-1][1].extend([line.strip()] if is_open else [])
        follows_text = bool(line.strip())
    return [ListItem(number, " ".join(parts)) for number, parts in items]
