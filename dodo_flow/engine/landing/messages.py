"""Commit messages: a subject that fits `git log --oneline`, and trailers that say what was built and how it was proven.

Text from a document or a name adds no line and no trailer, such as `Reviewed-by: ...`, of its own.
"""

import re
import textwrap
from collections.abc import Iterable
from typing import Literal

from dodo_flow.base.secrets import redact
from dodo_flow.base.text import visible

CommitType = Literal["feat", "fix", "chore"]
"""As Conventional Commits name them."""
Trailers = Iterable[tuple[str, str]]

_WIDTH = 72
_SHORTEST_SUMMARY = 24
_TRAILER = re.compile(r"[\w-]+: ")


def from_template(template: str, change: str, target: str, summary: str, kind: CommitType, remark: str = "") -> str:
    """The message that `git.message` asks for. `remark` follows the summary, however much of that is cut off."""
    change, target, summary = (_on_one_line(each) for each in (change, target, redact(summary)))
    if "\n{summary}" in template:
        summary = re.sub(r"^([\w-]+)[ :]*:", r"\1", summary)
    if "{type}" in template:
        summary = _conventional(summary)

    def filled(change: str, summary: str) -> str:
        return template.format(change=change, target=target, type=kind, summary=summary + remark).rstrip() + "\n"

    def room_beside(change: str, summary: str) -> int:
        return _WIDTH - len(filled(change, summary).partition("\n")[0])

    if (lacking := -room_beside(change, summary[:_SHORTEST_SUMMARY])) > 0:
        change = change[: max(len(change) - lacking, _SHORTEST_SUMMARY)].rstrip("-")
    is_in_subject = "{summary}" in template.partition("\n")[0]
    return filled(change, _shortened(summary, room_beside(change, "") if is_in_subject else _WIDTH))


def with_trailers(message: str, trailers: Trailers) -> str:
    """`message` with these trailers, ahead of any that it has. git reads an indented line as part of the one above."""
    lines = (f"{key}: {_on_one_line(redact(value))}" for key, value in trailers)
    if not (block := "".join(f"{_wrapped(line)}\n" for line in lines)):
        return message
    above, gap, last = message.rpartition("\n\n")
    return f"{above}{gap}{block}{last}" if gap and _TRAILER.match(last) else f"{message}\n{block}"


def _conventional(summary: str) -> str:
    """commitlint refuses a full stop and a first capital. A name such as `API` keeps its case in backticks."""
    first, space, rest = summary.removesuffix(".").partition(" ")
    if first[:1].isupper():
        first = first.lower() if first == first.capitalize() else f"`{first}`"
    return first + space + rest


def _on_one_line(text: str) -> str:
    return visible(re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip())


def _wrapped(line: str) -> str:
    return textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _shortened(text: str, room: int) -> str:
    """`text`, cut at the end of a word if it is too long."""
    if len(text) <= room:
        return text
    kept = text[: max(room - 2, 2)]
    words = kept.rpartition(" ")[0]
    return f"{(words if len(words) > room // 2 else kept[:-1]).rstrip(' ,;:.(')}..."
