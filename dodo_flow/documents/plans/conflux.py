"""Conflux's `tasks.json`, which is a change's checklist as it stands. Only a status is ever written to it."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal
from zlib import crc32

from msgspec import Struct

from dodo_flow.base.commands import Text
from dodo_flow.base.errors import Fault, Finding, UnreadableError
from dodo_flow.documents.plans.json_file import JsonFile, Pointer
from dodo_flow.documents.plans.plan import Plan, bullets, paragraphs, refusal
from dodo_flow.documents.tasks.checklist import Item
from dodo_flow.documents.tasks.task import Task

FORMAT = "Conflux tasks.json"

_FINDINGS = ("acceptance_follow_up", "findings")
_DONE_AND_OPEN = {"status": ('"completed"', '"pending"'), "remediation_claimed": ("true", "false")}


class _Verification(Struct):
    kind: Literal["unit", "integration", "e2e", "manual", "benchmark", "not-testable"] | None = None
    command: str | None = None


class _Task(Struct):
    id: Text
    title: Text
    status: Literal["pending", "in_progress", "completed"]
    section: Literal["implementation", "specification"]
    verification: _Verification | None = None


class _Finding(Struct):
    text: Text
    identity: str | None = None
    remediation_claimed: bool = False


class _Blocker(Struct):
    text: str = ""


class _FollowUp(Struct):
    findings: list[_Finding] = []
    external_blockers: list[_Blocker] = []


class _File(Struct):
    schema_version: Literal[1]
    tasks: list[_Task]
    acceptance_follow_up: _FollowUp | None = None


def check(path: str, text: str) -> list[Finding]:
    return _parse(path, text)[2]


def read_items(path: str, text: str) -> list[Item]:
    return [item for item, _ in _entries(path, text)]


def with_ticks(path: str, data: bytes, ticks: Mapping[str, bool]) -> bytes:
    """`data` with these tasks' statuses set, and every other byte as it was."""
    text = data.decode("utf-8-sig")
    places = _parse(path, text)[0].places
    edits = []
    for item, state in _entries(path, text):
        if ticks.get(item.id, item.done) != item.done:
            value = _DONE_AND_OPEN[str(state[-1])][item.done]
            if state in places:
                edits.append((places[state].start, places[state].end, value))
            else:
                edits.append((places[state[:-1]].end, places[state[:-1]].end, f'"{state[-1]}": {value}, '))
    for start, end, value in sorted(edits, reverse=True):
        text = text[:start] + value + text[end:]
    return text.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")


def read(path: str, text: str) -> Plan:
    _, file, findings = _parse(path, text)
    if file is None:
        raise refusal(path, findings)
    blockers = [each.text for each in (file.acceptance_follow_up or _FollowUp()).external_blockers]
    tasks = [Task(item.id, text=item.text, ticked=item.done) for item in read_items(path, text)]
    notes = [f"An external blocker holds up nothing here: {each}" for each in blockers]
    return Plan(FORMAT, "", tasks, sections={"External blockers": bullets(blockers)}, notes=notes)


@lru_cache(maxsize=16)
def _parse(path: str, text: str) -> tuple[JsonFile, _File | None, list[Finding]]:
    source = JsonFile(path, text)
    return source, *source.convert(_File, _repeats(source))


def _repeats(source: JsonFile) -> Iterator[Fault]:
    first: dict[str, int] = {}
    for index, task in source.objects("tasks"):
        if isinstance(name := task.get("id"), str) and first.setdefault(_usable(name), index) != index:
            yield ("tasks", index, "id"), f"/tasks/{first[_usable(name)]} has the same id", "Change one."


def _entries(path: str, text: str) -> Iterator[tuple[Item, Pointer]]:
    """Each task and each finding of the last acceptance, with the place of its state."""
    source, file, findings = _parse(path, text)
    if file is None:
        raise UnreadableError(findings[0])
    for index, task in enumerate(file.tasks):
        how = task.verification or _Verification()
        proof = " ".join(filter(None, [how.kind, how.command and f"`{how.command}`"]))
        body, line = paragraphs(task.title.strip(), proof and f"Verification: {proof}"), source.places["tasks", index]
        yield Item(_usable(task.id), body, line.line, task.status == "completed", task.id), ("tasks", index, "status")
    times: Counter[str] = Counter()
    for index, finding in enumerate((file.acceptance_follow_up or _FollowUp()).findings):
        name = f"finding-{crc32(f'{finding.identity} {finding.text}'.encode()) & 0xFFFFFF:06x}"
        times[name] += 1
        name += f"-{times[name]}" if times[name] > 1 else ""
        item = Item(name, finding.text.strip(), source.places[*_FINDINGS, index].line, finding.remediation_claimed)
        yield item, (*_FINDINGS, index, "remediation_claimed")


def _usable(name: str) -> str:
    return re.sub(r"[\s=]+", "-", name.strip())
