"""What a plan says besides its tasks, which those who build and review them are given too."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from dodo_flow.documents.markdown.structure import RULE, outline
from dodo_flow.documents.tasks.checklist import Item

Span = tuple[int, int]

_UNINDENTED = re.compile(r"\n(?=[^ \t\n])")


def item_spans(text: str, items: Sequence[Item]) -> Iterator[Span]:
    """The span of each item: its own line, and the indented lines before the next item."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    own = [starts[item.line - 1] for item in items]
    for start, following in zip(own, [*own[1:], len(text)], strict=False):
        unindented = _UNINDENTED.search(text, start, following)
        yield start, unindented.start() if unindented else following


def without(text: str, spans: Iterable[Span]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        position = max(position, end)
    return "".join([*kept, text[position:]])


def tidied(text: str) -> str:
    """`text`, from which parts were taken out, without its rules and the headings that have nothing under them."""
    document = outline(text)
    rules = [each.span() for each in re.finditer(rf"(?m)^{RULE}$", document.visible)]
    document = outline(text := without(text, rules))
    bare = [
        (heading.start, heading.end)
        for index, heading in enumerate(document.headings)
        if not re.sub(r"(?m)^#.*", "", document.body(index)).strip()
    ]
    return re.sub(r"\n{3,}", "\n\n", without(text, bare)).strip()
