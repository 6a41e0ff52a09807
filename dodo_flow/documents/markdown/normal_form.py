"""What a Markdown text says, apart from how it is laid out. Fingerprints and approvals hash these forms.

Where it is unclear whether a difference is only layout, it counts: a needless rebuild costs a call, but a
missed edit would keep an approval alive. Locks store the hashes, so a change to a form needs a lock version.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.documents.markdown.code_form import Piece, code_form, inline_code_form
from dodo_flow.documents.markdown.structure import FRONT_MATTER_AS_HASHED, LIST_MARKER, dedented, outline
from dodo_flow.documents.tasks.checklist import Item, box_before, read_checklist

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_NESTING = 60
MAX_EMBEDDING = 3

_MARKED_BOX = lazy_pattern(rf"\n[ \t>]*+{LIST_MARKER}[^\S\n]*+\[(?! \](?!\())")
# Without one of these, a line is only words. The parser replaces a NUL, and treats the spaces at a line's end apart.
_MARKUP = lazy_pattern(r"[\\`*_~\[<&\0\r\n]")

# Patterns that only some runs need are left for `re` to compile on first use.
_DELIMITER_ROW = r"(?=.*\|)\|?(?: *+:?-++:? *+(?:\||$))++"
# Chinese and Japanese, with their punctuation. Korean separates its words, so its spaces count.
_UNSPACED = "[\u2e80-\u312f\u3190-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]"
_LINE_OPENING = rf"^(?:\s*+(?:>|(?:{LIST_MARKER}|#{{1,6}})(?=\s|$)))*+\s*+(?:\[ \])?"


def plain_form(text: str) -> str:
    """`text` with no blank lines at its end. Cheap, so it is compared first."""
    end = text.find("\n", len(text.rstrip()))
    return text if end < 0 else text[:end]


def without_ticks(text: str) -> str:
    """A checklist as if nothing were done yet, line for line."""
    if not _MARKED_BOX.search(f"\n{text}"):
        return text
    # The checklist says what a box is, so that no tick which flow makes can change a fingerprint.
    return _with_marks(text, " ", read_checklist(text))


def normal_form(text: str) -> str:
    """A form of `text` that is equal for two documents, or parts of documents, which differ only in formatting."""
    import json

    if "[X]" in text:
        text = _with_marks(text, "x", (item for item in read_checklist(text) if item.done))
    return json.dumps(list(_document(plain_form(text), 0)), ensure_ascii=False)


def line_key(line: str) -> str:
    """What is left of one line without its layout and tick; "" for a line that is nothing but layout."""
    line = line.strip()
    if re.fullmatch(r"[-=*_|:>\s]*|`{3,}|~{3,}", line):
        return ""
    line = re.sub(_LINE_OPENING, "", without_ticks(line)).strip("| \t").rstrip(",;\\")
    line = re.sub(r"\\(?=[^\w\s]|_)|^[`~]{3,}", "", line).replace("_", "*").replace("'", '"')
    return re.sub(r"(?a)(?<!\w) | (?!\w)", "", " ".join(line.split()))


def _with_marks(text: str, mark: str, items: Iterable[Item]) -> str:
    lines = text.split("\n")
    for item in items:
        margin, _, box = lines[item.line - 1].partition("[")
        lines[item.line - 1] = margin + box_before(mark, box.partition("]")[2])
    return "\n".join(lines)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Tables are read in `_paragraph`, because markdown-it drops cells that the header has no room for.
    options = {"maxNesting": MAX_NESTING, "inline_definitions": True}
    return MarkdownIt("commonmark", options).enable("strikethrough")


def _document(text: str, depth: int) -> Iterator[Piece]:
    if front := re.match(FRONT_MATTER_AS_HASHED, text):
        yield "front matter", code_form("yaml", front[1] or "")
        text = text[front.end() :]
    # A fragment may come from deep in a list, and would be read as indented code.
    text = dedented(text) if text.lstrip("\n").startswith((" ", "\t")) else text
    parser = _parser()
    references: dict[str, Any] = {}
    tokens: list[Token] = []
    parser.block.parse(text + "\n", parser, references, tokens)
    if any(token.level >= MAX_NESTING - 2 for token in tokens):
        # Past its limit, the parser skips text without saying so.
        yield "unparsed", text
        return
    definitions = []
    for token in tokens:
        if token.type == "inline":
            yield from _paragraph(token.content, references)
        elif token.type in ("fence", "code_block"):
            yield from _code(token, depth)
        elif token.type == "html_block":
            yield "html", token.content.split()
        elif token.type == "definition":
            definitions.append([token.meta[key] for key in ("id", "url", "title")])
        elif not token.type.startswith(("bullet_list", "ordered_list")):
            yield token.tag, token.nesting
    yield "definitions", sorted(definitions)
    yield "disputed", _disputed_fences(text, tokens)


def _disputed_fences(text: str, tokens: Sequence["Token"]) -> list[str]:
    """The bodies of the fences that flow sees and CommonMark does not. flow may run them, so all their text counts."""
    agreed = {tuple(token.map) for token in tokens if token.type == "fence" and token.map}
    return [
        fence.body
        for fence in outline(text).fences
        if (fence.line - 1, fence.line + text.count("\n", fence.start, fence.end)) not in agreed
    ]


def _code(token: "Token", depth: int) -> Iterator[Piece]:
    info = token.info.split()
    language = info[0].lower() if info else ""
    yield "code", info
    if language in ("md", "markdown") and depth < MAX_EMBEDDING:
        yield "document", list(_document(token.content.rstrip(), depth + 1))
    else:
        yield "source", code_form(language, token.content)


def _paragraph(content: str, references: dict[str, Any]) -> Iterator[Piece]:
    lines = [line.strip(" \t") for line in content.split("\n")]
    delimiter = next((i for i, line in enumerate(lines) if i and re.fullmatch(_DELIMITER_ROW, line)), None)
    if delimiter is None:
        yield from _inline("\n".join(lines), references)
        return
    if delimiter > 1:
        # A formatter puts a blank line between a table and the text above it.
        yield from _inline("\n".join(lines[: delimiter - 1]), references)
        yield from (("p", -1), ("p", 1))
    for row in (lines[delimiter - 1], *lines[delimiter + 1 :]):
        cells = re.split(r"(?<!\\)\|", row.removeprefix("|"))
        while cells and not cells[-1].strip():
            cells.pop()
        yield "row", [list(_inline(cell.strip(), references)) for cell in cells]


def _inline(source: str, references: dict[str, Any]) -> Iterator[Piece]:
    if not _MARKUP.search(source):
        return _words([source])
    return _spans(_parser().parseInline(source, references)[0].children or [])


def _spans(tokens: Sequence["Token"]) -> Iterator[Piece]:
    words: list[str] = []
    for token in tokens:
        if token.type in ("text", "text_special", "softbreak", "hardbreak"):
            words.append(token.content if token.type.startswith("text") else " ")
            continue
        yield from _words(words)
        words = []
        if token.type == "image":
            yield "image", [token.attrs, list(_spans(token.children or []))]
        elif token.type == "html_inline":
            yield "html", token.content.split()
        elif token.type == "code_inline":
            yield "code", inline_code_form(token.content)
        else:
            yield token.type, token.attrs
    yield from _words(words)


def _words(parts: list[str]) -> Iterator[Piece]:
    spaced = re.sub(r"\s+", " ", "".join(parts))
    if text := spaced if spaced.isascii() else re.sub(f"(?<={_UNSPACED}) | (?={_UNSPACED})", "", spaced):
        yield "text", text
