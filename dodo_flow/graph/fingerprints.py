"""Fingerprints of content.

A stamp is `<meaning> <text>`, or one hash where the two are equal. `text` ignores only BOM, line endings and
a checklist's ticks; it is cheap, and names the content in the store. `meaning` also ignores what a formatter
changes; it needs a parser, and is computed only when `text` differs.
"""

import codecs
from collections.abc import Callable, Mapping

from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.files import decode
from dodo_flow.base.memo import remembered
from dodo_flow.documents.markdown.normal_form import normal_form, plain_form, without_ticks
from dodo_flow.documents.tasks import task_list

Digest = Callable[[bytes], str]
Stamps = dict[str, str]

MAX_PARSED_BYTES = 1024 * 1024
"""Parsing a dense list takes seconds for each MiB. In a longer Markdown text, reformatting counts as an edit."""

_SHA256_LENGTH = 64


class Source(Struct, frozen=True):
    """One input or output. `path` is the file that it comes from, and `whole` says that it is all of it."""

    data: bytes
    markdown: bool = True
    path: str | None = None
    whole: bool = False
    checklist: bool = False
    """Whether its boxes say which tasks are done. Any other box is text."""

    @classmethod
    def of_file(cls, path: str, data: bytes, *, checklist: bool = False) -> "Source":
        """A whole file as a source. Any `tasks.md` is a checklist; `Change.file` knows a workflow's own too."""
        checklist = checklist or path.rpartition("/")[2] == task_list.MARKDOWN
        return cls(data, path.casefold().endswith((".md", ".markdown")), path, whole=True, checklist=checklist)

    @property
    def text(self) -> str:
        """The content as text, for showing to a person or an agent."""
        return _without_encoding_marks(self.data).decode(errors="replace")


Sources = dict[str, Source]


def sha256(data: bytes) -> str:
    """The digest for approvals, where nobody must be able to arrange a collision."""
    import hashlib

    return hashlib.sha256(data).hexdigest()


def stamp(source: Source, digest: Digest = xxh3_128_hexdigest) -> str:
    meaning, text = digest(_meaning(source)), digest(_text(source))
    return text if meaning == text else f"{meaning} {text}"


def stamps(sources: Mapping[str, Source], digest: Digest = xxh3_128_hexdigest) -> Stamps:
    return {name: stamp(source, digest) for name, source in sources.items()}


def content_key(recorded: str) -> str:
    return recorded.rpartition(" ")[2]


def digest_of(recorded: str) -> Digest:
    return sha256 if len(content_key(recorded)) == _SHA256_LENGTH else xxh3_128_hexdigest


def matches(source: Source, recorded: str) -> bool:
    digest = digest_of(recorded)
    # A task or a requirement is mostly its own plain text already, and a long plan compares thousands of them.
    if not source.whole and digest(source.data) == content_key(recorded):
        return True
    return digest(_text(source)) == content_key(recorded) or digest(_meaning(source)) == recorded.partition(" ")[0]


def differing(recorded: Mapping[str, str], sources: Mapping[str, Source]) -> list[str]:
    """The names that were added, removed or changed."""
    changed = (name for name in sources if name not in recorded or not matches(sources[name], recorded[name]))
    return sorted({*changed, *(recorded.keys() - sources.keys())})


def key_of(recorded: Mapping[str, str]) -> str:
    """One hash for the meaning of a whole set of stamps."""
    parts = (f"{name}\0{stamp.partition(' ')[0]}\0" for name, stamp in sorted(recorded.items()))
    return xxh3_128_hexdigest("".join(parts).encode(errors="surrogateescape"))


@remembered
def _text(source: Source) -> bytes:
    if source.whole and task_list.is_json(source.path):
        return task_list.without_statuses(source.path, source.text).encode()
    if not source.markdown:
        return _without_encoding_marks(source.data)
    text = decode(source.path or "", source.data)
    return plain_form(without_ticks(text) if source.checklist else text).encode()


@remembered
def _meaning(source: Source) -> bytes:
    if source.markdown:
        text = _text(source)
        return normal_form(text.decode()).encode() if len(text) <= MAX_PARSED_BYTES else text
    return task_list.without_layout(source.path, _text(source))


def _without_encoding_marks(data: bytes) -> bytes:
    is_binary = b"\0" in data
    return data if is_binary else data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
