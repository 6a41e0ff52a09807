"""What a GSD plan leaves for a person to verify, outside its checkpoints."""

import re

from dodo_flow.documents.markdown.structure import LIST_MARKER, dedented
from dodo_flow.documents.plans.gsd.drafts import unescaped
from dodo_flow.documents.plans.plan import paragraphs
from dodo_flow.documents.tasks.task import Task

_TAGGED = re.compile(
    r"(?ims)(?<!`)<((?:human|manual)(?:[_-](?:check|verif\w+|test|review))?|how-to-verify)(?: [^<>\n]*)?>"
    r"(.*?)(?:</\1>|(?=</verif|</task|<automated|<done>|<\1)|\Z)"
)
_WRITTEN = re.compile(
    rf"(?im)^[ \t]*+(?:<automated>)?(?:{LIST_MARKER} +)?(?:\[.\] +)?[*_]*+((?:manual(?:ly)?|human|visual(?:ly)?)"
    r"(?:[*_]*+ ?[:—–]|[ ](?:check|verif|test|confirm|inspect|review|smoke|only|(?:open|run|click|visit)\b))"
    r"(?:.*:[*_ ]*(?:\n[ \t]*+(?:[-*+]|\d+[.)]) .*+)++|.*+)(?:\n[ \t]++(?![-*+] |\d+[.)] )\S.*+)*+)"
)
_LABEL = r"(?:(?:manual|human|visual)[\w *-]{0,24}?[:—–]?)?"
_NOT_NEEDED = re.compile(rf"(?i){_LABEL}[\W_]*+(?:$|none\b(?! of\b)|n/a\b|not (?:needed|required|applicable))")
_OPTIONAL = re.compile(rf"(?i){_LABEL}[\W_]*+optional(?:ly\b|[*_]*+ ?[:,)\]—–-]| (?:manual|smoke|check))")
_PART = re.compile(r"(?s)<(test|expected|why[_-]human|steps|how)>(.*?)</\1>")


def human_steps(markup: str, verify: str) -> list[str]:
    """The steps that are tagged anywhere in `markup`, and those in `verify` that say in words that they are manual."""
    tagged = (_PART.sub(_labelled, found[2]) for found in _TAGGED.finditer(markup))
    written = (found[1].replace("</automated>", "") for found in _WRITTEN.finditer(_TAGGED.sub("", verify)))
    steps = (dedented(unescaped(each)).strip() for each in (*tagged, *written))
    return [step for step in dict.fromkeys(steps) if not _NOT_NEEDED.match(step)]


def as_task(name: str, steps: list[str], after: Task) -> Task:
    """A task for a person. GSD asks at the end of a phase, so the task holds up only the verification."""
    title, _, rest = steps[0].partition("\n")
    text = paragraphs(f"Check by hand: {title}\n{dedented(rest)}", *steps[1:])
    is_optional = all(map(_OPTIONAL.match, steps))
    return Task(name, "deferred" if is_optional else "manual", text, after.ticked, after=(after.id,))


def _labelled(part: re.Match[str]) -> str:
    label = "" if part[1] == "test" else f"{re.sub('[_-]', ' ', part[1]).capitalize()}: "
    return f"\n{label}{part[2].strip()}\n"
