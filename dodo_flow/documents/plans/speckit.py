"""Spec Kit's `tasks.md`. It gives an order and names files, but has no boundaries and no commands."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, product
from pathlib import PurePosixPath

from dodo_flow.documents.markdown.front_matter import without_front_matter
from dodo_flow.documents.markdown.structure import LIST_MARKER, outline
from dodo_flow.documents.plans.boxes import Box, note_boxes, read_boxes, with_parts_joined, without_tallies
from dodo_flow.documents.plans.paths import mentioned_paths
from dodo_flow.documents.plans.plan import Plan
from dodo_flow.documents.plans.remainder import tidied, without
from dodo_flow.documents.tasks.task import Task

FORMAT = "Spec Kit tasks.md"

_TASK_LINE = re.compile(rf"(?m)^[ \t]*+{LIST_MARKER}[^\S\n]*+\[.?\]\*?[^\S\n]*+[*_`~\[]*+[Tt]\d{{3}}")
_PARALLEL = re.compile(r"(?:[*`]*\[[^\]\n]*\][*`]*\s*)*?[*`]*\[[Pp]\]")
_LEGEND = re.compile(r"\W*\[(?:P|Story)\](?! T\d)")
_STOCK_ADVICE = re.compile(r"(?i)\W*(?:format|parallel|implementation strategy|execution flow|task generation)")
_FILE_IN_FOLDER = re.compile(r"(?<!\S)`?([\w-]+\.[\w.]+)`? in `?([\w./-]+/)(?![\w.*\[(])`?")
_DEPENDS = re.compile(
    r"(?i)(?:depends?(?:\son|:)|dependencies:|blocked\sby|\((?:after|requires|needs)\s|依赖)([^)\n]*)"
)
_LINK = re.compile(r"(?i) (?:(before|blocks?)|after|depends? on|requires?|blocked by) ")
_REFERENCE = re.compile(r"(T\d+[A-Za-z]?)(?:\s*(?:[-–—~]|to|through)\s*(T\d+[A-Za-z]?))?\b", re.ASCII)


def recognises(text: str) -> bool:
    return bool(_TASK_LINE.search(text))


def read(path: str, text: str) -> Plan:
    document = outline(text)
    notes: list[str] = []
    entries = _entries(text, notes)
    remarks = _remarks(text, entries)
    tasks = [
        Task(each.id, each.kind or "code", each.text, each.done, after=after, writes=_files(each.text))
        for each, after in zip(entries, _order(entries, remarks, notes), strict=True)
    ]
    firsts = {each.heading: each for each in reversed(entries) if each.phase}
    groups = {each.id: _group(each) for each in firsts.values()}
    if len({each.phase for each in firsts.values()}) > 1:
        notes.append("Phases run in turn. To build stories side by side, loosen `after` in the contract.")
    top = next((each.title for each in document.headings if each.level == 1), "")
    title, folder = re.sub(r"(?i)^(?:\w+ )?tasks\s*[:：—–-]\s*", "", top), PurePosixPath(path).parent.name
    name = folder if re.match(r"\d+-", folder) else ""
    return Plan(FORMAT, title, tasks, name, {"Notes": remarks}, groups, notes)


def _group(entry: Box) -> str:
    """A task's phase and heading as one title. The heading may say, for one, that its tests must fail first."""
    return " / ".join(heading.title for heading in dict.fromkeys((entry.phase, entry.heading)) if heading)


def _remarks(text: str, entries: list[Box]) -> str:
    """The file's text without its tasks and its stock advice, which leaves such things as each phase's goal."""
    document = outline(text)
    advice = [
        (heading.start, document.end_of(index))
        for index, heading in enumerate(document.headings)
        if heading.level == 2 and _STOCK_ADVICE.match(heading.title)
    ]
    tasks = [each.span for each in entries]
    return tidied(re.sub(r"\A\s*# .*", "", without_front_matter(without(text, [*advice, *tasks]))))


def _entries(text: str, notes: list[str]) -> list[Box]:
    """The file's tasks. A box with no id is part of the task above it, a task of a phase, or else a criterion."""
    lines = text.split("\n")
    boxes = without_tallies((box for box in read_boxes(text) if not _LEGEND.match(lines[box.line - 1])), notes)
    with_tasks = {box.phase for box in boxes if box.id}
    entries: list[Box] = []
    taken = set()
    criteria = []
    for box in with_parts_joined(boxes, notes):
        if box.phase not in with_tasks and not re.match(r"(?i)\W*phase", box.phase.title if box.phase else ""):
            criteria.append(box)
            continue
        if not box.id or box.id in taken:
            lack = f"repeats the id {box.id}" if box.id else "has no id"
            box.id = next(name for number in count(len(entries) + 1) if (name := str(number)) not in taken)
            notes.append(f"The task on line {box.line} {lack}, so it is task {box.id} here.")
        taken.add(box.id)
        entries.append(box)
    note_boxes("A box with no id outside the phases is no task", criteria, notes)
    return entries


def _order(entries: list[Box], remarks: str, notes: list[str]) -> list[tuple[str, ...]]:
    """The ids that each task follows. Neighbours marked [P] under one heading are one step, and steps run in turn."""
    ids = [each.id for each in entries]
    position = {name: index for index, name in enumerate(ids)}
    linked = defaultdict(list)
    for earlier, later in _links(remarks, position):
        for index in later:
            linked[index].append(earlier)
    order = []
    before, start = range(0), 0
    for index, each in enumerate(entries):
        last = entries[index - 1]
        if not (index and last.heading == each.heading and _PARALLEL.match(last.text) and _PARALLEL.match(each.text)):
            before, start = range(start, index), index
        after = set(before)
        for first, final in _REFERENCE.findall(" ".join(_DEPENDS.findall(each.text))):
            if max(position.get(first, index), position.get(final or first, index)) < index:
                after.update(range(position[first], position[final or first] + 1))
            else:
                notes.append(f"{each.id} depends on {final or first}, which is no earlier task.")
        for earlier in linked[index]:
            after.update(range(max(earlier.start, start), min(earlier.stop, index)))  # Earlier steps come first anyway.
            if earlier.start > index:
                notes.append(f"{each.id} depends on {ids[earlier.start]}, which is no earlier task.")
        order.append(tuple(ids[number] for number in sorted(after)))
    return order


def _links(remarks: str, position: dict[str, int]) -> Iterator[tuple[range, range]]:
    """The earlier and the later tasks of each remark such as `T008 blocks T009-T011`."""
    for clause in re.split(r"[\n;]|\. ", remarks):
        left, *others = _LINK.split(clause)
        if len(others) == 2:
            sides = [
                [
                    range(position[a], position[b or a] + 1)
                    for a, b in _REFERENCE.findall(side)
                    if {a, b or a} <= position.keys()
                ]
                for side in (left, others[1])
            ]
            yield from product(sides[0], sides[1]) if others[0] else product(sides[1], sides[0])


def _files(text: str) -> tuple[str, ...]:
    """The paths that a task's text names. `Create a.py in src/` names one file."""
    return tuple(mentioned_paths(_FILE_IN_FOLDER.sub(r"\2\1", text)))
