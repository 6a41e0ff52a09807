"""`feedback.md`: what people asked to have changed, under a heading for each target."""

import re
import textwrap
from collections.abc import Mapping

from dodo_flow.documents.markdown.structure import outline


def read_feedback(text: str) -> dict[str, str]:
    """All the notes on each target, by its id in lower case."""
    headings = [heading for heading in outline(text).headings if heading.level <= 2]
    notes: dict[str, list[str]] = {}
    for heading, end in zip(headings, [*(each.start for each in headings[1:]), len(text)], strict=False):
        if heading.level == 2 and (note := text[heading.end : end].strip()):
            notes.setdefault(heading.title.strip("`*: ").casefold(), []).append(note)
    return {target: "\n\n".join(each) for target, each in notes.items()}


def quoted(note: str) -> str:
    """A note as a block quote, so that a heading or a fence in the note is no structure of the file."""
    return textwrap.indent(note.strip(), "> ", lambda _: True)


def with_note(data: bytes | None, target: str, note: str) -> bytes:
    added = f"\n## {target}\n\n{quoted(note)}\n".encode()
    before = data or b"# Feedback\n"
    ending = b"\r\n" if b"\r\n" in before else b"\n"
    return before + (b"" if before.endswith(b"\n") else ending) + added.replace(b"\n", ending)


def with_targets_renamed(data: bytes, names: Mapping[str, str]) -> bytes:
    renamed = {old.encode(): new.encode() for old, new in names.items()}
    return re.sub(rb"(?m)(?<=^## )\S+", lambda found: renamed.get(found[0], found[0]), data)
