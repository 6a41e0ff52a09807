"""`PLAN.md`, read into the task model. Each task is a heading `Task N: title` with labelled items."""

import re
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check
from dodo_flow.base.files import decode, encode_like
from dodo_flow.base.settings.workflow_language import TaskKind
from dodo_flow.documents.markdown.labelled import Block, blocks, listed, with_names
from dodo_flow.documents.markdown.structure import dedented
from dodo_flow.documents.plans.shell import strict_script, with_plain_spaces
from dodo_flow.documents.tasks.task import Task, is_test
from dodo_flow.workflows.iflow.context import LockedDecision, mentioned

MAX_TASKS = 100
TASK_ID = re.compile(r"\d{1,6}(?:\.\d{1,6})*")
COMMAND = re.compile(r"(?is)<automated>((?:(?!</?automated>).)*+)</automated>")

_TITLE = re.compile(rf"(?i)[\W_]*+task\s+#?({TASK_ID.pattern})[*_\s:：.)–—-]*(.*)")
# None of these is in a task's text, so renumbering or scoring the plan again builds nothing again.
_BOOKKEEPING = ("type", "complexity", "score", "wave", "depends on", "files", "verification", "assessment")
_LABELS = (*_BOOKKEEPING, "actions", "decisions")


class PlanEntry(Struct, frozen=True):
    task: Task
    block: Block


def read_plan(text: str, decisions: Sequence[LockedDecision] = ()) -> list[PlanEntry]:
    """The plan's tasks. Each task's text ends with the decisions it names, so a changed decision makes it stale."""
    found = list(islice(blocks(text, _TITLE, _LABELS, _BOOKKEEPING), MAX_TASKS + 1))
    locked = {each.number: f"- {each.id}: {each.text}" for each in decisions}
    waves: dict[int, list[str]] = {}
    for block in found:
        waves.setdefault(number_in(block["wave"]) or 1, []).append(block.title[1])
    return [PlanEntry(_task(block, locked, waves), block) for block in found]


def type_of(block: Block) -> str:
    return block["type"].strip("`*_ ").casefold().partition(":")[0].partition(" ")[0] or "auto"


def number_in(value: str) -> int:
    return int(found[0]) if (found := re.search(r"\d{1,6}", value)) else 0


def without_remarks(value: str) -> str:
    return re.sub(r"\([^()]*\)", "", value)


def with_more_files(path: str, data: bytes, task_id: str, paths: Sequence[str]) -> bytes:
    """`data` with `paths` added to one task's Files. Its other names are put in backticks if they were not."""
    text = decode(path, data)
    entry = next(each for each in read_plan(text) if each.task.id == task_id)
    field = entry.block.field("files")
    assert field is not None
    added = [each for each in paths if not patterns.matches(each, entry.task.writes)]
    written = text[field.start : field.end].rstrip()
    widened = text[: field.start] + with_names(written, added) + text[field.start + len(written) :]
    return encode_like(data, widened)


def _task(block: Block, locked: dict[int, str], waves: dict[int, list[str]]) -> Task:
    names = (name for field in block.fields if field.label == "files" for name in listed(field.value))
    files = tuple(name.removeprefix("./") for name in dict.fromkeys(names))
    only_checks = block.field("files") and not files
    kind: TaskKind = "manual" if type_of(block) == "checkpoint" else "check" if only_checks else "code"
    # What a person is to verify is their task, and no command.
    unsaid = [label for label in _BOOKKEEPING if not (kind == "manual" and label == "verification")]
    text = f"{block.title[2].rstrip('*_ ')}\n\n{block.prose(without=unsaid)}".strip()
    if named := [locked[number] for number in mentioned(text) if number in locked]:
        text += "\n\nLocked decisions:\n\n" + "\n".join(named)
    wave = number_in(block["wave"])
    earlier = max((each for each in waves if each < wave), default=0)
    return Task(
        id=block.title[1],
        kind=kind,
        text=text,
        after=tuple(TASK_ID.findall(without_remarks(block["depends on"])) or waves.get(earlier, [])),
        writes=files if kind == "code" else (),
        tests=tuple(path for path in files if kind == "code" and is_test(path, ())),
        checks=tuple(filter(None, map(_check, COMMAND.findall(block["verification"])))),
        red=type_of(block) == "tdd",
    )


def _check(written: str) -> Check | None:
    command = dedented(with_plain_spaces(written)).strip()
    return Check(strict_script(command) if "\n" in command else command) if command else None
