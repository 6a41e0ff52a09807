"""People's text, made to stay text where it is put into Markdown or Mermaid."""

import re

from dodo_flow.base.text import visible


def markdown_text(text: str) -> str:
    """`text` escaped for the middle of a line or a table's cell. An underscore inside a word needs no escape."""
    return re.sub(r"[\\|<>*`\[\]&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", visible(" ".join(text.split())))


def code_span(text: str) -> str:
    marks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(marks) > 1 else ""
    return f"{marks}{padding}{visible('; '.join(text.splitlines()))}{padding}{marks}"


def mermaid_label(text: str) -> str:
    """`text` as a quoted label. Mermaid's own words are escaped too: `direction TB` would swallow the whole line."""
    special = r"[^\w .,:()/-]|\b_|_\b|d(?=irection )|s(?=tyle)|c(?=lassDef)|:(?=fa-)"
    return '"' + re.sub(special, lambda found: f"#{ord(found[0])};", visible(" ".join(text.split()))) + '"'
