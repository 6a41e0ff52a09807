"""Finding the tasks of a GSD plan in each of its dialects.

Nine in ten real plans are not well-formed XML, so known tags are scanned for and what is inside stays text.
"""

import re
import textwrap
from bisect import bisect
from collections.abc import Iterator

from msgspec import Struct

from dodo_flow.documents.checklist import read_checklist
from dodo_flow.documents.markdown import LIST_MARKER, outline

_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_ATTRIBUTES = r"""((?:\s+[\w-]+\s*=\s*(?:"[^"\n]*"|'[^'\n]*'|[\w.:-]+))*+)\s*>"""
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([\w.:-]+))""")
_CHILD = re.compile(rf"[ \t]*<([a-z][\w-]*){_ATTRIBUTES}")
_NUMBERED = re.compile(r"(?i)(?:task|step)[ -]*(T?\d+(?:\.\d+)*[a-z]?)\b[*\s]*(?:[:.：—–-]\s*|$)")
_LABELLED = re.compile(rf"^[ \t]*(?:{LIST_MARKER}[ \t]+)?\*\*([A-Za-z ]{{3,24}}):?\*\*:?[ \t]*", re.MULTILINE)
_FIELDS = {"file": "files", "title": "name", "verification": "verify", "depends": "depends_on"}
_KNOWN = ("name", "files", "verify", "depends_on", "type", "read_first", "automated")


class Draft(Struct):
    """One task as it is written. `fields` has its attributes and known parts, and `body` has all the rest."""

    fields: dict[str, str]
    body: str
    done: bool = False


def drafts_in(text: str) -> list[Draft]:
    """In the first dialect that finds any."""
    for dialect in (_tagged(text, "task"), _tagged(text, "feature"), _headed(text), _listed(text)):
        if found := list(dialect):
            return [_numbered(draft) for draft in found]
    return []


def blocks(text: str, tag: str) -> list[str]:
    """The inside of each closed `<tag>`."""
    closed = text.split(f"</{tag}>")[:-1]
    return [_trimmed(parts[-1]) for each in closed if len(parts := re.split(rf"<{tag}(?: [^<>\n]*)?>", each)) > 1]


def unescaped(text: str) -> str:
    text = re.sub(r"<!\[CDATA\[|\]\]>", "", text) if "<![CDATA[" in text else text
    return re.sub("|".join(_ENTITIES), lambda found: _ENTITIES[found[0]], text)


def _tagged(text: str, tag: str) -> Iterator[Draft]:
    """A tag counts only at the start of a line or after another, so that a mention in prose or code does not."""
    openings = list(re.finditer(rf"(?:^|<tasks>|(?<=</{tag}>))[ \t]*<{tag}{_ATTRIBUTES}", text, re.MULTILINE))
    examples = (each for each in outline(text).fences if each.closed and each.body.lstrip().startswith(f"<{tag}"))
    edges = [edge for fence in examples for edge in (fence.start, fence.end)]
    # Tasks in fences are examples, unless the plan has no others.
    openings = [each for each in openings if bisect(edges, each.start()) % 2 == 0] or openings
    for opening, end in zip(openings, [*(each.start() for each in openings[1:]), len(text)], strict=False):
        inside = text[opening.end() : end]
        inside = re.split(rf"(?m)</{tag}>[ \t]*(?:$|<)|^[ \t]*</{tag}s>", inside, maxsplit=1)[0]
        attributes = _ATTRIBUTE.findall(opening[1])
        fields = {_field(name): unescaped("".join(values)) for name, *values in attributes}
        yield _with_children({"tdd": "true"} | fields if tag == "feature" else fields, inside)


def _with_children(fields: dict[str, str], inside: str) -> Draft:
    parts: list[str] = []
    loose: list[str] = []
    position = 0
    last_closed = {found[1]: found.start() for found in re.finditer(r"</([\w-]+)>", inside)}
    in_fence = False  # A Markdown body may show HTML, which is no part of the task's own markup.
    while position < len(inside):
        child = _CHILD.match(inside, position)
        if child and not in_fence and last_closed.get(child[1], -1) >= child.end():
            end = inside.index(closing := f"</{child[1]}>", child.end())
            name, content = _field(child[1]), _trimmed(inside[child.end() : end])
            if name in _KNOWN:
                fields[name] = f"{fields.get(name, '')}\n{content}".strip()
            if name not in ("name", "files", "automated") and (said := _without_commands(content)):
                parts += [_trimmed("".join(loose)), _labelled(name, said)]
                loose = []
            position = end + len(closing)
        else:
            end = inside.find("\n", position) + 1 or len(inside)
            loose.append(inside[position:end])
            in_fence ^= loose[-1].lstrip().startswith("```")
            position = end
    body = "\n\n".join(part for part in (*parts, _trimmed("".join(loose))) if part)
    return Draft(_labelled_fields(body) | fields, body)


def _headed(text: str) -> Iterator[Draft]:
    document = outline(text)
    level = None
    for index, heading in enumerate(document.headings):
        if _NUMBERED.match(heading.title) and heading.level == (level := level or heading.level):
            draft = _with_children({"name": heading.title}, document.body(index))
            yield Draft(draft.fields, draft.body.removesuffix("---").rstrip())


def _listed(text: str) -> Iterator[Draft]:
    """Boxes elsewhere are criteria, so only those under a heading for tasks count, unless there is no other."""
    document = outline(text)
    titled = (i for i, each in enumerate(document.headings) if re.match(r"(?i)(tasks|steps|to-?do)\b", each.title))
    if (index := next(titled, None)) is not None:
        text = document.body(index)
    else:
        text = re.split(r"(?im)^#+ +(?:verif|success|accept|must.haves|done)|^<(?:verification|success_)", text)[0]
    for item in read_checklist(text):
        name, _, body = item.text.partition("\n")
        yield Draft(_labelled_fields(body) | {"id": item.label, "name": name}, body.strip(), item.done)


def _labelled_fields(body: str) -> dict[str, str]:
    """Parts in the manner of `**Files:** a.py`. Each runs to the next label, or to a blank line after its text."""
    fields: dict[str, str] = {}
    labels = list(_LABELLED.finditer(outline(body).visible))
    for label, end in zip(labels, [*(each.start() for each in labels[1:]), len(body)], strict=False):
        if (name := _field(label[1])) in _KNOWN and name != "name":
            value = body[label.end() : end].strip()
            value = value if name == "verify" else value.partition("\n\n")[0]
            fields[name] = f"{fields.get(name, '')}\n{value}".strip()
    return fields


def _numbered(draft: Draft) -> Draft:
    """`Task 2: Name` holds an id and a name."""
    name = " ".join(unescaped(draft.fields.get("name", "")).split())
    if found := _NUMBERED.match(name):
        draft.fields["id"] = draft.fields.get("id") or found[1]
    draft.fields["name"] = name[found.end() :] if found else name
    return draft


def _field(name: str) -> str:
    name = re.sub(r"[ -]", "_", name.strip().casefold())
    return _FIELDS.get(name, name)


def _without_commands(content: str) -> str:
    return re.sub(r"(?s)<automated>(?!\s*MISSING).*?(?:</automated>|\Z)|</?(?:manual|automated)>", "", content).strip()


def _labelled(name: str, content: str) -> str:
    return f"{name.replace('_', ' ').capitalize()}:\n{content}"


def _trimmed(content: str) -> str:
    first, _, rest = content.partition("\n")
    return f"{first.strip()}\n{textwrap.dedent(rest)}".strip()
