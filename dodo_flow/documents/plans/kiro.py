"""A Kiro spec: `requirements.md` becomes a delta, and each task of `tasks.md` covers the requirements that it cites."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import SPECS
from dodo_flow.base.text import first_few
from dodo_flow.documents.markdown.lists import outer_items
from dodo_flow.documents.markdown.structure import RULE, outline
from dodo_flow.documents.openspec.spec import folded, read_spec
from dodo_flow.documents.plans.boxes import MOST_NAMED
from dodo_flow.documents.plans.gsd import reader
from dodo_flow.documents.plans.plan import Plan, Surroundings, paragraphs, slug
from dodo_flow.documents.plans.remainder import Span, tidied, without
from dodo_flow.documents.tasks.task import Task

FORMAT = "Kiro spec"
REQUIREMENTS = "requirements.md"
FILES = (REQUIREMENTS, "design.md")
"""Those that stand beside `tasks.md`."""

_NUMBERED = re.compile(
    r"[\W_]*+(?:((?-i:N?FR|NF))|[^\W\d]++)?[\s#-]*+(\d{1,4})(?![\w])(?!\.\d)[*_\s:.：)—–-]*+(.*)", re.I
)
_CRITERION = re.compile(r"^\s*+(?:[-*+] )?[*_]*+(?:\d+\.)?(\d{1,4})(?:[.):][*_]*|[*_]+)?\s+(?=\S)")
_CRITERIA = re.compile(r"(?im)^(?:#+ |[*_]{2})\W*acceptance criteria\W*$")
_CONDITION = re.compile(
    r"(?i:(when|if|while|where|given))\b[*_]* (.+?),? [*_]*(?:THEN\b[*_]* |(?=THE |the \S+ SHALL))(.+)"
)
_CITATION = re.compile(
    r"(?i)(?:\b|_)(?:requirements?|reqs?|requisitos|需求|要件)[*_]*+ ?[:：]?[*_]*+ ?((?:all\b|N?F?R?-?\d).*)"
)
_CITED = re.compile(r"(?<![\w.])(N?FR|NF)?-?(\d{1,4})(?:\.[\dx*]+)*+(?: ?(?:[-–—]|to|through) ?(\d{1,4})\.\d+)?")
_CHECKPOINT = re.compile(r"(?i)(?:final )?checkpoint\W+(?:ensure|make sure|verify) (?:that )?all tests pass")
_NAME_WORDS = 10


class _KiroRequirement(Struct):
    number: str
    name: str
    body: str
    span: Span


def recognises(path: str, around: Surroundings) -> bool:
    return REQUIREMENTS in around.beside or ".kiro" in PurePosixPath(path).parts


def read(path: str, text: str, around: Surroundings) -> Plan:
    plan = reader.read(path, text, around)
    folder = slug(PurePosixPath(path).parent.name)
    capability = folder or slug(plan.title) or "imported"
    written = around.beside.get(REQUIREMENTS, "")
    requirements = _requirements(written, capability)
    if not requirements and ".kiro" not in PurePosixPath(path).parts:
        return plan
    names = {each.number: f"{capability}/{each.name}" for each in requirements}
    tasks = [_with_covers(task, names, plan.notes) if names else task for task in plan.tasks]
    tasks = [replace(task, kind="check") if _CHECKPOINT.match(task.title) else task for task in tasks]
    remarks = tidied(re.sub(r"\A\s*# .*", "", without(written, (each.span for each in requirements))))
    plan = replace(plan, format=FORMAT, name=folder, tasks=tasks)
    plan.sections = {"Background": re.sub("(?m)^##", "###", remarks)} | plan.sections
    if not requirements:
        lack = "has no heading such as 'Requirement 1'" if written.strip() else "is absent or empty"
        plan.notes.append(f"{REQUIREMENTS} {lack}, so the change has no specs.")
        return plan
    covered = {name for task in tasks for name in task.covers}
    if covered and (uncited := [number for number, name in names.items() if name not in covered]):
        plan.notes.append(f"No task cites requirement {first_few(uncited, MOST_NAMED)}.")
    main = read_spec((around.tree and around.tree.text(f"{SPECS}/{capability}/spec.md")) or "")
    plan.deltas = {capability: _delta(requirements, remarks, {folded(each.name) for each in main.requirements})}
    return plan


def _requirements(text: str, capability: str) -> list[_KiroRequirement]:
    document = outline(text)
    found: dict[str, _KiroRequirement] = {}
    names: set[str] = set()
    numbered = {i: match for i, each in enumerate(document.headings) if (match := _NUMBERED.fullmatch(each.title))}
    # Where some headings say that they are requirements, the other numbered ones are chapters.
    called = {i: match for i, match in numbered.items() if match[1] or re.match(r"(?i)\W*req", match[0])}
    following = 0
    for index, match in (called or numbered).items():
        if index < following or document.headings[index].level == 1:
            continue
        following, body = document.after(index), document.body(index)
        number = (match[1] or "") + str(int(match[2]))
        if number in found:
            line = document.line_of(index)
            raise FlowError(f"{REQUIREMENTS}:{line}: two requirements have the number {number}", "Renumber one.")
        wish = re.search(r"(?i)\bI want (?:to )?([^,.\n]+?)(?= so that|[,.\n]|$)", body)
        name = match[3].strip("*_ ") or " ".join(wish[1].split()[:_NAME_WORDS] if wish else [capability, number])
        name = name[:1].upper() + name[1:] + (f" ({number})" if folded(name) in names else "")
        names.add(folded(name))
        found[number] = _KiroRequirement(number, name, body, (document.start_of(index), document.start_of(following)))
    return list(found.values())


def _with_covers(task: Task, names: dict[str, str], notes: list[str]) -> Task:
    cited: list[str] = []
    for line in _CITATION.findall(task.text):
        listed = re.match(r"(?i)(?:[\d\s.,;&–—*x-]|N?FR|NF|and|to|through|\([^()]*\))*", line)
        for kind, first, last in _CITED.findall(re.sub(r"\([^()]*\)", "", listed[0] if listed else "")):
            cited += [f"{kind}{number}" for number in range(int(first), max(int(first), int(last or 0)) + 1)]
        cited += names if line.casefold().startswith("all") else []
    if unknown := [number for number in dict.fromkeys(cited) if number not in names]:
        notes.append(f"Task {task.id} cites requirement {first_few(unknown, 8)}, which {REQUIREMENTS} does not have.")
    return replace(task, covers=tuple(dict.fromkeys(names[number] for number in cited if number in names)))


def _delta(requirements: list[_KiroRequirement], remarks: str, in_main: set[str]) -> str:
    document = outline(remarks)
    introduction = document.find("Introduction")
    purpose = "" if in_main or introduction is None else document.body(introduction).partition("\n\n")[0]
    parts = [f"## Purpose\n\n{purpose}"] if purpose and not purpose.startswith("#") else []
    for operation, is_known in (("ADDED", False), ("MODIFIED", True)):
        blocks = [_block(each) for each in requirements if (folded(each.name) in in_main) == is_known]
        parts += [f"## {operation} Requirements", *blocks] if blocks else []
    return paragraphs(*parts) + "\n"


def _block(requirement: _KiroRequirement) -> str:
    """A requirement as OpenSpec writes one. Each criterion is a scenario, named by the number that tasks cite."""
    body = re.sub(rf"(?m)^{RULE}$", "", requirement.body)
    story, *listed = _CRITERIA.split(body, maxsplit=1)
    statement, criteria = _criteria(listed[0] if listed else body)
    # A heading of its own would end the requirement, or pass for a scenario.
    statement = re.sub(r"(?m)^#+ +(.*)", r"**\1**", paragraphs(story if listed else "", statement))
    scenarios = (
        f"#### Scenario: {requirement.number}.{number}\n\n{_steps(text)}"
        for number, text in enumerate(criteria or [" ".join(statement.split()) or requirement.name], 1)
    )
    duty = "The system SHALL meet each criterion below."
    return paragraphs(f"### Requirement: {requirement.name}", duty, statement, *scenarios)


def _criteria(text: str) -> tuple[str, list[str]]:
    """The text around the outermost list, and that list's items."""
    lines = [line if line.startswith("  ") else _CRITERION.sub("1. ", line) for line in text.split("\n")]
    items = outer_items(enumerate(outline("\n".join(lines)).visible.split("\n")))
    texts = [item.text for item in items]
    return "\n".join(_unlisted(lines, texts, {item.line for item in items})).strip(), texts


def _unlisted(lines: list[str], items: list[str], starts: set[int]) -> Iterator[str]:
    following, current = iter(items), ""
    for number, line in enumerate(lines):
        if number in starts:
            current = next(following)
        elif not (line.strip() and line.strip() in current):
            yield line


def _steps(criterion: str) -> str:
    if found := _CONDITION.fullmatch(criterion.lstrip("*_")):
        opening = "" if found[1].casefold() == "when" else f"{found[1].lower()} "
        return f"- **WHEN** {opening}{found[2]}\n- **THEN** {found[3]}"
    return f"- **THEN** {criterion}"
