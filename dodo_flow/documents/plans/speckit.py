"""Spec Kit's `tasks.md`. It gives an order and names files, but has no boundaries and no commands."""

import re
from bisect import bisect
from pathlib import PurePosixPath

from msgspec import Struct

from dodo_flow.documents.markdown.front_matter import without_front_matter
from dodo_flow.documents.markdown.structure import LIST_MARKER, Heading, outline
from dodo_flow.documents.plans.paths import mentioned_paths
from dodo_flow.documents.plans.plan import Plan
from dodo_flow.documents.plans.remainder import item_spans, tidied, without
from dodo_flow.documents.tasks.checklist import Item, read_checklist
from dodo_flow.documents.tasks.task import Task

FORMAT = "Spec Kit tasks.md"

_ID = r"T\d+(?:\.\d+)*(?:[A-Za-z]{1,2}\d*|-[A-Za-z]\w*)?"
_OPENING = re.compile(rf"(?:\[\w+\]\s+)*[*_`~\[]*({_ID})\b[*_`~\]]*[:.]?\s*")
_TASK_LINE = re.compile(rf"(?m)^[ \t]*+{LIST_MARKER}[^\S\n]*+\[.?\][^\S\n]*+[*_`~\[]*+T\d{{3}}")
_PARALLEL = re.compile(r"(?:[*`]*\[[^\]\n]*\][*`]*\s*)*?[*`]*\[P\]")
_LEGEND = re.compile(r"\W*\[(?:P|Story)\](?! T\d)")
_STOCK_ADVICE = re.compile(r"(?i)\W*(?:format|parallel|implementation strategy|execution flow|task generation)")
_FILE_IN_FOLDER = re.compile(r"(?<!\S)`?([\w-]+\.[\w.]+)`? in `?([\w./-]+/)(?![\w.*\[(])`?")
_DEPENDS = re.compile(r"(?i)(?:depends?(?:\son|:)|blocked\sby|依赖)([^)\n]*)")
_REFERENCE = re.compile(r"(T\d+[A-Za-z]?)(?:\s*(?:[-–—~]|to|through)\s*(T\d+[A-Za-z]?))?\b", re.ASCII)


class _Entry(Struct):
    id: str
    text: str
    item: Item
    heading: Heading | None
    phase: Heading | None


def recognises(text: str) -> bool:
    return bool(_TASK_LINE.search(text))


def read(path: str, text: str) -> Plan:
    document = outline(text)
    notes: list[str] = []
    entries = _entries(text, document.headings, notes)
    tasks = [
        Task(each.id, text=each.text, ticked=each.item.done, after=after, writes=_files(each.text))
        for each, after in zip(entries, _order(entries, notes), strict=True)
    ]
    firsts = {each.heading: each for each in reversed(entries) if each.phase}
    groups = {each.id: _group(each) for each in firsts.values()}
    if len({each.phase for each in firsts.values()}) > 1:
        notes.append("Phases run in turn. To build stories side by side, loosen `after` in the contract.")
    top = next((each.title for each in document.headings if each.level == 1), "")
    title, folder = re.sub(r"(?i)^(?:\w+ )?tasks\s*[:：—–-]\s*", "", top), PurePosixPath(path).parent.name
    name = folder if re.match(r"\d+-", folder) else ""
    return Plan(FORMAT, title, tasks, name, {"Notes": _remarks(text, entries)}, groups, notes)


def _group(entry: _Entry) -> str:
    """A task's phase and heading as one title. The heading may say, for one, that its tests must fail first."""
    return " / ".join(heading.title for heading in dict.fromkeys((entry.phase, entry.heading)) if heading)


def _remarks(text: str, entries: list[_Entry]) -> str:
    """The file's text without its tasks and its stock advice, which leaves such things as each phase's goal."""
    document = outline(text)
    advice = [
        (heading.start, document.end_of(index))
        for index, heading in enumerate(document.headings)
        if heading.level == 2 and _STOCK_ADVICE.match(heading.title)
    ]
    tasks = item_spans(text, [each.item for each in entries])
    return tidied(re.sub(r"\A\s*# .*", "", without_front_matter(without(text, [*advice, *tasks]))))


def _entries(text: str, headings: list[Heading], notes: list[str]) -> list[_Entry]:
    """The file's tasks. A box with no id is part of the task above it, a task of a phase, or else a criterion."""
    lines, phases = text.split("\n"), [each for each in headings if each.level == 2]
    items = (item for item in read_checklist(text) if not _LEGEND.match(lines[item.line - 1]))
    found = [_entry(item, _above(item, headings), _above(item, phases)) for item in items]
    with_tasks = {each.phase for each in found if each.id}
    entries: list[_Entry] = []
    taken = set()
    skipped = []
    for each in found:
        last = entries[-1] if entries else None
        is_nested = last and last.heading == each.heading and _indent(lines, each) > _indent(lines, last)
        if last and is_nested and not each.id:
            last.text += f"\n- {each.text}"
        elif (
            not each.id
            and each.phase not in with_tasks
            and not re.match(r"(?i)\W*phase", each.phase.title if each.phase else "")
        ):
            skipped.append(each.item.line)
        else:
            if each.id in taken:
                notes.append(f"{each.id} is used again on line {each.item.line}; that task is {len(entries) + 1} here.")
            each.id = each.id if each.id and each.id not in taken else str(len(entries) + 1)
            taken.add(each.id)
            entries.append(each)
    if skipped:
        notes.append(f"A box with no id outside the phases is no task: {len(skipped)} in all, from line {skipped[0]}.")
    return entries


def _entry(item: Item, heading: Heading | None, phase: Heading | None) -> _Entry:
    opening = None if item.label else _OPENING.match(item.text)
    if opening is None:
        return _Entry(item.label, item.text, item, heading, phase)
    flag = "[P] " if "[P]" in opening[0] else ""
    return _Entry(opening[1], flag + item.text[opening.end() :], item, heading, phase)


def _order(entries: list[_Entry], notes: list[str]) -> list[tuple[str, ...]]:
    """The ids that each task follows. Neighbours marked [P] under one heading are one step, and steps run in turn."""
    ids = [each.id for each in entries]
    position = {name: index for index, name in enumerate(ids)}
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
        order.append(tuple(ids[number] for number in sorted(after)))
    return order


def _files(text: str) -> tuple[str, ...]:
    """The paths that a task's text names. `Create a.py in src/` names one file."""
    return tuple(mentioned_paths(_FILE_IN_FOLDER.sub(r"\2\1", text)))


def _above(item: Item, headings: list[Heading]) -> Heading | None:
    index = bisect(headings, item.line, key=lambda heading: heading.line)
    return headings[index - 1] if index else None


def _indent(lines: list[str], entry: _Entry) -> int:
    line = lines[entry.item.line - 1].expandtabs(4)
    return len(line) - len(line.lstrip())
