"""What a GSD plan says around its tasks: its front matter, and its sections."""

import re
from typing import Any

from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.yaml_file import YamlFile
from dodo_flow.documents.markdown.front_matter import without_front_matter
from dodo_flow.documents.markdown.structure import outline
from dodo_flow.documents.plans.gsd.drafts import tag_contents, without_tag
from dodo_flow.documents.plans.plan import fenced, paragraphs
from dodo_flow.documents.plans.remainder import tidied, without

_TITLE = re.compile(r"\A\s*+# .*\n?")
_SECTIONS = {
    "Goal": ("objective", "goal"),
    "Context": ("context",),
    "Interfaces": ("interfaces",),
    "Must haves": ("must_haves", "must haves", "must-haves"),
    "Threat model": ("threat_model",),
    "Verification": ("verification",),
    "Success criteria": ("success_criteria", "success criteria"),
}
"""The first name is the tag, and any of them may be the heading."""
_FOR_GSD_ITSELF = ("execution_context", "output")


def front_and_body(path: str, text: str, notes: list[str]) -> tuple[dict[str, Any], str]:
    rest = without_front_matter(text)
    if head := text.removesuffix(rest):
        written, body = head.rstrip().removesuffix("---"), "".join(_TITLE.findall(head)) + rest
    else:
        fences = (each.body for each in outline(text).fences[:1] if re.search(r"(?m)^(phase|plan|wave):", each.body))
        written, body = next(fences, ""), text
    front: dict[str, Any] = {}
    # Key by key, as one stray quote or backslash in `must_haves` is common and must not cost the list of files.
    for entry in re.split(r"(?m)^(?=[\w-]+:)", written):
        spelled, _, value = entry.partition(":")
        key = spelled.casefold().replace("-", "_")
        if key == "must_haves":
            front[key] = value.strip("\n")
        elif re.fullmatch(r"\w+", key):
            try:
                front[key] = YamlFile(path, f"value: {value}").data.get("value")
            except UnreadableError:
                front[key] = value.strip()
                notes.append(f"'{spelled}' in the front matter is not valid YAML, so it is taken as text.")
    return front, body


def strings_in(value: object) -> list[str]:
    """A value of the front matter as a list of texts."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def sections_in(text: str, front: dict[str, Any]) -> dict[str, str]:
    """The sections of `text`, a plan without its tasks, by title. Text in no known section goes under Notes."""
    for tag in _FOR_GSD_ITSELF:
        text = without_tag(text, tag)
    sections = {}
    for title, (tag, *_) in _SECTIONS.items():
        sections[title], text = paragraphs(*tag_contents(text, tag)), without_tag(text, tag)
    if must_haves := front.get("must_haves"):
        sections["Must haves"] = paragraphs(fenced(f"must_haves:\n{must_haves}", "yaml"), sections["Must haves"])
    document, taken = outline(text), []
    for title, names in _SECTIONS.items():
        index = next((index for name in names if (index := document.find(name)) is not None), None)
        if index is not None:
            sections[title] = paragraphs(sections[title], document.body(index))
            taken.append((document.start_of(index), document.end_of(index)))
    return sections | {"Notes": tidied(re.sub("</?tasks>", "", _TITLE.sub("", without(text, taken))))}
