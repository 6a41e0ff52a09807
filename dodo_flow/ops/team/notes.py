"""Named notes: Markdown files in `openspec/notes/`, committed like any others. No target reads them unasked."""

import re
from typing import Literal, get_args

from msgspec import Struct

from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.files import decode
from dodo_flow.base.layout import OPENSPEC
from dodo_flow.base.secrets import redact
from dodo_flow.documents.markdown.front_matter import without_front_matter
from dodo_flow.graph.project import Project
from dodo_flow.ops.team import records

Kind = Literal["note", "plan", "report", "verification"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MAX_BYTES = 64 * 1024

_FOLDER = f"{OPENSPEC}/notes"
_KIND = re.compile(rf"(?im)^kind[ \t]*:[ \t'\"]*({'|'.join(KINDS)})\b")
_HEADER = "---\nkind: {}\n---\n"


class Note(Struct):
    name: str
    kind: str
    path: str
    text: str


def names(project: Project) -> list[str]:
    return [name.removesuffix(".md") for name in project.tree.listing(_FOLDER) if name.endswith(".md")]


def read(project: Project, name: str) -> Note:
    if name not in names(project):
        raise UsageError(f"There is no note '{name}'", suggest(name, names(project)))
    path = f"{_FOLDER}/{name}.md"
    text = project.tree.text(path) or ""
    found = _KIND.search(text.removesuffix(without_front_matter(text)))
    kind = found[1].lower() if found else "note"
    # Front matter that a person added to is part of their text.
    return Note(name, kind, path, text.removeprefix(_HEADER.format(kind)))


def write(project: Project, name: str, content: bytes, kind: Kind, *, replace: bool) -> Note:
    path = f"{_FOLDER}/{records.as_name(name, 'note')}.md"
    if len(content) > MAX_BYTES:
        raise UsageError(f"The note is over {MAX_BYTES >> 10} KiB", "Split it.")
    if not (text := decode(path, content)).strip():
        raise UsageError("The note is empty", "Give its text as an argument, or on stdin.")
    note = Note(name, kind, path, f"{redact(text).rstrip()}\n")
    data = (_HEADER.format(kind) + note.text).encode()

    def rewrite(before: bytes | None) -> bytes:
        if before not in (None, data) and not replace:
            raise UsageError(f"The note '{name}' exists already", "To write over it, add --replace.")
        return data

    records.write(project, path, rewrite)
    return note
