"""The bytes of a main spec after a merge.

What the delta does not touch is copied from the file, with its BOM and line endings. The one exception keeps
results equal to OpenSpec's: parts get a blank line between them, and the file ends with one line break.
"""

import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Sequence
from itertools import pairwise

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.documents.markdown.structure import comment_spans
from dodo_flow.documents.openspec.merge import Merge
from dodo_flow.documents.openspec.spec import Spec, read_spec
from dodo_flow.documents.openspec.spec_rules import PLACEHOLDER_PURPOSE

_OPENING = lazy_pattern(r"\n[ \t]*\S")
_SHORT_COMMENT = lazy_pattern(r"<!--[^\n]{0,500}?-->")


def new_spec(capability: str, change_id: str, purpose: str) -> str:
    purpose = re.sub(r"\n{3,}", "\n\n", purpose) or PLACEHOLDER_PURPOSE.format(change_id)
    return f"# {capability} Specification\n\n## Purpose\n{purpose}\n\n## Requirements\n"


def without_comments(text: str) -> str:
    for start, end in reversed(comment_spans(text)):
        text = text[:start] + text[end:]
    return _SHORT_COMMENT.sub("", text)


def merged_bytes(data: bytes, spec: Spec, merge: Merge, sections: Sequence[str] = ()) -> bytes:
    """`data`, from which `spec` was read, with `merge` carried out and `sections` added at the end."""
    source = _Source(data, spec.outline.text)
    if spec.heading:
        first_block = spec.requirements[0].start if spec.requirements else spec.end
        opening = _OPENING.search(spec.outline.text, spec.heading.end, first_block)
        bounds = [0, spec.heading.start, opening.start() + 1 if opening else first_block, first_block]
        parts = [source.part(start, end) for start, end in pairwise(bounds)]
    else:
        parts = [source.part(0, spec.end), source.new("## Requirements")]
    ends = [*(block.start for block in spec.requirements[1:]), spec.end]
    for block, end in zip(spec.requirements, ends, strict=False):
        text, gap = source.part(block.start, end)
        replacement = merge.replaced.get(block.name)
        parts.append((text if replacement is None else source.rewritten(text, replacement), gap))
    parts += map(source.new, merge.appended)
    parts += [source.part(spec.end, len(spec.outline.text)), *map(source.new, sections)]
    return source.join(parts)


def leftovers(text: str) -> list[str]:
    """The lines of a spec that are neither its title, its Purpose nor its Requirements heading."""
    document = read_spec(text).outline
    lines = text.split("\n")
    for index, heading in enumerate(document.headings):
        if heading.level == 2 and heading.title.lower() == "purpose":
            last = document.headings[index + 1].line - 1 if index + 1 < len(document.headings) else len(lines)
            lines[heading.line - 1 : last] = [""] * (last - heading.line + 1)
        elif (index, heading.level) == (0, 1) or heading.title.lower() == "requirements":
            lines[heading.line - 1] = ""
    return [line.strip() for line in lines if line.strip("-*_ \t")]


# A run of lines, and the line breaks and blank lines that follow it.
_Part = tuple[str, str]


class _Source:
    """A file as it was saved, addressed by offsets into its decoded text."""

    def __init__(self, data: bytes, text: str) -> None:
        self._text = text
        self._saved = data.decode("utf-8-sig")
        self._bom = BOM_UTF8 if data.startswith(BOM_UTF8) else b""
        self._crlf = [match.start() - number for number, match in enumerate(re.finditer("\r\n", self._saved))]
        self._newline = "\r\n" if self._crlf and 2 * len(self._crlf) >= text.count("\n") else "\n"

    def part(self, start: int, end: int) -> _Part:
        piece = self._text[start:end]
        line_end = piece.find("\n", len(piece.rstrip()))
        middle = end if line_end < 0 else start + line_end
        return self._slice(start, middle), self._slice(middle, end)

    def new(self, text: str) -> _Part:
        return text.replace("\n", self._newline), ""

    def rewritten(self, saved: str, text: str) -> str:
        """`text`, in which each line that was in `saved` ends as it did there."""
        endings = dict(re.findall(r"([^\r\n]*)(\r\n?|\n)", saved + self._newline))
        *lines, last = text.split("\n")
        return "".join(line + endings.get(line, self._newline) for line in lines) + last

    def join(self, parts: list[_Part]) -> bytes:
        *body, (last, _) = [part for part in parts if part[0].strip()]
        pieces = [text + gap + self._newline * max(2 - _breaks(gap), 0) for text, gap in body]
        return self._bom + "".join([*pieces, last, self._newline]).encode()

    def _slice(self, start: int, end: int) -> str:
        return self._saved[start + bisect_left(self._crlf, start) : end + bisect_left(self._crlf, end)]


def _breaks(gap: str) -> int:
    return gap.replace("\r\n", "\n").replace("\r", "\n").count("\n")
