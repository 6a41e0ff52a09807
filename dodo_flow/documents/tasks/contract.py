"""The execution contract: prose for the person who approves, and one YAML block of tasks for flow."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache

import msgspec
from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.errors import Fault, Finding, Level, UnreadableError, suggest
from dodo_flow.base.files import decode, encode_like
from dodo_flow.base.settings.workflow_language import TaskEntry
from dodo_flow.base.yaml_file import YamlFile
from dodo_flow.documents.markdown.structure import Fence, outline
from dodo_flow.documents.openspec.spec import folded
from dodo_flow.documents.tasks.checklist import Item
from dodo_flow.documents.tasks.task import Task, from_entry, task_faults
from dodo_flow.documents.tasks.weak_checks import weak_checks

SECTIONS = ("Intent Lock", "Approved Behavior", "Design Constraints", "Test Obligations", "Task Batches")
MAX_TASKS = 2000


class _Block(Struct, forbid_unknown_fields=True):
    tasks: list[TaskEntry] = []


class Contract(Struct, frozen=True):
    """`tasks` are the entries that could be read, and `ids` names those that could not as well."""

    tasks: list[Task]
    findings: list[Finding]
    ids: list[str] = []
    block: YamlFile | None = None
    fence: Fence | None = None
    positions: list[int] = []
    """Where each of `tasks` stands among all the entries written."""

    def finding(self, fault: Fault) -> Finding:
        assert self.block is not None
        (number, *rest), message, remedy = fault
        assert isinstance(number, int)
        return self.block.finding(["tasks", self.positions[number], *rest], message, remedy)


@lru_cache(maxsize=16)
def read_contract(path: str, text: str) -> Contract:
    document = outline(text)
    fences = [fence for fence in document.fences if re.search(r"^ *['\"]?tasks['\"]?:", fence.body, re.MULTILINE)]
    batches = next((i for i, each in enumerate(document.headings) if _is_titled(each.title, SECTIONS[-1])), None)
    if batches is not None:
        fences = [fence for fence in fences if document.start_of(batches) < fence.start < document.end_of(batches)]
    if len(fences) != 1:
        line = fences[1].line if fences else document.line_of(batches)
        message = f"there is {'more than one' if fences else 'no'} fenced YAML block of `tasks:`"
        return Contract([], [Finding(path, line, message, f"Put exactly one under '## {SECTIONS[-1]}'.")])
    if not fences[0].closed:
        return Contract(
            [], [Finding(path, fences[0].line, "this fence is never closed", f"End it with {fences[0].marker}.")]
        )
    try:
        block = YamlFile(path, fences[0].body, fences[0].line + 1)
    except UnreadableError as error:
        return Contract([], [error.finding])
    parsed, findings = block.convert(_Block)
    if not parsed or not parsed.tasks:
        return Contract([], findings, [], block, fences[0])
    if len(parsed.tasks) > MAX_TASKS:
        return Contract([], [block.finding(["tasks"], f"there are over {MAX_TASKS} tasks", "Split the change.")])
    ids = [str(entry.get("id")) if isinstance(entry, dict) else "" for entry in block.data["tasks"]]
    written = iter(enumerate(ids))
    positions = [next(index for index, name in written if name == entry.id) for entry in parsed.tasks]
    return Contract([from_entry(entry) for entry in parsed.tasks], findings, ids, block, fences[0], positions)


def check_sections(path: str, text: str, strict: bool) -> list[Finding]:
    """A finding if the tasks' section is missing. The other sections would only repeat the proposal and the design."""
    if any(_is_titled(heading.title, SECTIONS[-1]) for heading in outline(text).headings):
        return []
    level: Level = "ERROR" if strict else "WARNING"
    return [Finding(path, 1, f"there is no section '{SECTIONS[-1]}'", f"Add '## {SECTIONS[-1]}'.", level)]


def check_tasks(
    contract: Contract,
    *,
    checklist: tuple[str, Sequence[Item]] | None,
    requirements: Mapping[str, tuple[str, int]],
    resolves: Callable[[str], bool],
    prefix: str = "",
) -> list[Finding]:
    """All findings on a contract's tasks. `requirements` has the place of each one to cover, by `capability/name`."""
    if contract.block is None:
        return contract.findings
    list_path, items = checklist or ("", [])
    faults = list(task_faults(contract.tasks, [*contract.ids, *(item.id for item in items)], prefix))
    faults += _reference_faults(contract.tasks, requirements, resolves)
    if checklist:
        faults += _unlisted(contract.tasks, list_path, {item.id for item in items})
    findings = [*contract.findings, *map(contract.finding, faults)]
    weak = map(contract.finding, weak_checks(contract.tasks))
    findings += [msgspec.structs.replace(finding, level="WARNING") for finding in weak]
    entered = set(contract.ids)
    for item in items:
        if not item.done and item.id not in entered:
            message = f"task '{item.id}' ({list_path}:{item.line}) is open and has no entry"
            findings.append(contract.block.finding(["tasks"], message, f'Add one with id "{item.id}".'))
    done_before = any(item.done and item.id not in entered for item in items)
    for name, (path, line) in _uncovered(contract.tasks, requirements):
        message = f"no task covers requirement '{name}' ({path}:{line})"
        finding = contract.block.finding(["tasks"], message, "Add it to the `covers` of the task that builds it.")
        findings.append(msgspec.structs.replace(finding, level="WARNING") if done_before else finding)
    return sorted(findings, key=lambda finding: finding.line)


def with_wider_writes(path: str, data: bytes, task_id: str, paths: Sequence[str]) -> bytes:
    """`data` with `paths` added to one task's `writes`, and nothing else changed."""
    text = decode(path, data)
    contract = read_contract(path, text)
    assert contract.block is not None
    assert contract.fence is not None
    writes = next(task.writes for task in contract.tasks if task.id == task_id)
    _, node = contract.block.locate(["tasks", contract.ids.index(task_id), "writes"])
    assert node is not None
    body = text.index("\n", contract.fence.start) + 1
    added = [msgspec.json.encode(each).decode() for each in paths if not patterns.allows(each, writes)]
    if isinstance(node.value, list):
        at = body + node.value[-1].end_mark.index
        separator = ", " if text[body + node.start_mark.index] == "[" else f"\n{' ' * node.start_mark.column}- "
        widened = text[:at] + "".join(separator + each for each in added) + text[at:]
    else:
        together = ", ".join([msgspec.json.encode(node.value).decode(), *added])
        end = len(text[: body + node.end_mark.index].rstrip(" \t\n"))  # A block scalar takes in its last line break.
        widened = f"{text[: body + node.start_mark.index]}[{together}]{text[end:]}"
    return encode_like(data, widened)


def _is_titled(title: str, name: str) -> bool:
    return name.casefold() in folded(title).replace("behaviour", "behavior")


def _reference_faults(
    tasks: Sequence[Task], requirements: Collection[str], resolves: Callable[[str], bool]
) -> Iterator[Fault]:
    for number, task in enumerate(tasks):
        for index, name in enumerate(task.covers):
            if not resolves(name):
                remedy = f"Write capability/requirement or file.md#Heading. {suggest(name, requirements)}"
                yield (number, "covers", index), f"'{name}' names no requirement or section", remedy


def _unlisted(tasks: Sequence[Task], list_path: str, listed: set[str]) -> Iterator[Fault]:
    for number, task in enumerate(tasks):
        if task.id not in listed:
            remedy = f"Remove the entry, or correct its id. {suggest(task.id, listed)}"
            yield (number, "id"), f"{list_path} has no task '{task.id}'", remedy


def _uncovered(tasks: Sequence[Task], requirements: Mapping[str, tuple[str, int]]) -> list[tuple[str, tuple[str, int]]]:
    # A code task that names nothing depends on, and so answers for, all the specs.
    if any(task.kind == "code" and not task.covers for task in tasks):
        return []
    covered = {folded(name) for task in tasks for name in task.covers}
    return [(name, place) for name, place in requirements.items() if folded(name) not in covered]
