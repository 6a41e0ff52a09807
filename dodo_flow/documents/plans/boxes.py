"""What each checkbox of a Markdown plan is: a task, a part of a task, a heading over tasks, or a tally of tasks."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from msgspec import Struct

from dodo_flow.base.settings.workflow_language import TaskKind
from dodo_flow.base.text import first_few
from dodo_flow.documents.markdown.structure import LIST_MARKER, Heading, outline
from dodo_flow.documents.plans.remainder import Span, item_spans
from dodo_flow.documents.tasks.checklist import Item, read_checklist

SPEC_KIT_ID = r"T\d+(?:\.\d+)*(?:[A-Za-z]{1,2}\d*|-(?!T\d)[A-Za-z]\w*)?"
MOST_NAMED = 40

_STAR = re.compile(rf"^([ \t>]*+{LIST_MARKER}\s*+\[.?\](?:[^\S\n]*+[\d.]++)?)[^\S\n]?\\?\*(?=\s|\d[\d.]*+\s)")
_PUT_OFF = re.compile(
    r"(?i)[^\[]*+\[(?:(?:skip(?:ped)?|deferred|postponed|cancell?ed|n/a)\]|.?\]\s*+(?:~.*~"
    r"|(?:[T\d][\d.]*+ ?)?[(\[（](?:optional|可选)[)\]）]))"
)
_TAGS = r"(?:(?:\[[\w -]+\]|\(\w+\)|[✅✓✔☑❌⚠️])\s*)*+"
_OPENING = re.compile(rf"({_TAGS})[*_`~\[]*({SPEC_KIT_ID}\b|\d+(?:\.\d+)+\b|\d+(?=[.:)]\s))[*_`~\]]*[:.)]?\s*")
_ID = r"(?:T\d++[a-z]?|\d++)(?:\.\d++)*+"
_RANGE = re.compile(rf"[\W_]*+(?i:tasks? )?({_ID})[*`]* ?(?:[-–—~,&]|\.\.+|to|through|and) ?[*`]*({_ID})\b")
_REFERENCE = re.compile(r"(?i)\bT\d+|\b(?:phase|wave|tasks?|steps?|story|US) ?\d|\ball\b.{0,30}\btasks\b|\d\.\d")
_ONLY_STATUS = re.compile(
    r"(?i)(?:[\W\d_]|(?:T\d+[a-z]?|US\d+|all|and|to|through|of|in|for|the|above|are|is|phases?|waves?|tasks?|steps?|user"
    r"|story|checkpoint|done|finished|completed?|merged|ticked|checked|implemented|pending|remaining|progress)\b"
    r"|完成|完了)*+"
)
_NAMED_GROUP = re.compile(
    r"(?i)[\W_]*+(?:phase|wave|user story|US) ?\d++\b.*(?:\(\W*T?\d+ ?[-–/]|\b(?:complete|done)\W*$)"
)
_TRACKER = re.compile(
    r"(?i)(?:[\W\d_]|(?:overall|current|implementation|tasks?|phases?|completion|and|at|a|glance|checklist)\b)*+"
    r"(?:(?:progress|status|summary|tracking|tracker|overview|milestones|tally|进度|進捗)[\W_]*+)++(?:checklist\W*)?"
)
_BY_A_PERSON = re.compile(
    rf"(?i){_TAGS}[*_]*(?:manual(?:ly)?|human)\W+(?:(?:smoke|browser|visual|UI)\W)?(?:test|verif|check|QA|review|validat)"
    r"|(?:\[\w+\] )*+[(\[](?:manual|human)[)\]]"
)


class Box(Struct):
    """`id` is as written, and may be empty or repeated."""

    id: str
    text: str
    done: bool
    line: int
    span: Span
    indent: int
    heading: Heading | None
    phase: Heading | None
    """The heading of the second level that the box is under."""
    is_optional: bool = False
    """Whether the box is marked as optional, is struck through, or is put off."""
    is_tally: bool = False

    @property
    def kind(self) -> TaskKind | None:
        return "deferred" if self.is_optional else "manual" if _BY_A_PERSON.match(self.text) else None


def read_boxes(text: str) -> list[Box]:
    lines = text.split("\n")
    # Kiro marks an optional task with a star, behind which the checklist's reader would see no id.
    plain = [_STAR.sub(r"\1 ", line) for line in lines]
    items = read_checklist("\n".join(plain))
    headings = outline(text).headings
    phases = [each for each in headings if each.level == 2]
    boxes = []
    for item, span in zip(items, item_spans(text, items), strict=True):
        line = lines[item.line - 1]
        name, words = _id_and_text(item)
        indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip(" >"))
        is_optional = plain[item.line - 1] != line or bool(_PUT_OFF.match(line))
        above = _above(item, headings), _above(item, phases)
        boxes.append(Box(name, words, item.done, item.line, span, indent, *above, is_optional))
    _mark_tallies(boxes, [plain[box.line - 1].partition("]")[2] for box in boxes])
    return boxes


def without_tallies(boxes: Iterable[Box], notes: list[str]) -> list[Box]:
    boxes = list(boxes)
    note_boxes("A box that only tallies other tasks is no task", [box for box in boxes if box.is_tally], notes)
    return [box for box in boxes if not box.is_tally]


def with_parts_joined(boxes: Iterable[Box], notes: list[str]) -> list[Box]:
    """The boxes without those that have no id and are indented under another, whose text they become."""
    tasks: list[Box] = []
    parts = []
    for box in boxes:
        last = tasks[-1] if tasks else None
        if last and last.id and not box.id and last.heading == box.heading and box.indent > last.indent:
            last.text += "\n- " + box.text.replace("\n", "\n  ")
            last.span = last.span[0], box.span[1]
            parts.append(box)
        else:
            tasks.append(box)
    note_boxes("A box with no id under a task is part of that task's text, and has no tick of its own", parts, notes)
    return tasks


def note_boxes(what: str, boxes: Sequence[Box], notes: list[str]) -> None:
    """Add a note that names each box by its line, and says which were ticked."""
    if boxes:
        lines = [f"{box.line}{' (ticked)' if box.done else ''}" for box in boxes]
        notes.append(f"{what}: line {first_few(lines, MOST_NAMED)}.")


def distinct_ids(written: Sequence[str], notes: list[str]) -> list[str]:
    """The ids as written. A task with none, or with a used one, is named after the one before, so none moves."""
    if not any(written):
        return [str(number) for number in range(1, len(written) + 1)]
    taken, seen = set(written), set()
    ids: list[str] = []
    made = []
    spare = _ids_after("0")
    for name in written:
        if name and name not in seen:
            seen.add(name)
            spare = _ids_after(name)
            ids.append(name)
        else:
            taken.add(new := next(each for each in spare if each not in taken))
            ids.append(new)
            made.append(f"{new} (a second {name})" if name else new)
    if made:
        notes.append(f"A task with no id of its own was given one: {first_few(made, MOST_NAMED)}.")
    return ids


def _ids_after(name: str) -> Iterator[str]:
    if re.fullmatch(r"\d{1,9}", name):
        yield str(int(name) + 1)
    yield from (name + letter for letter in "abcdefghijklmnopqrstuvwxyz")
    yield from (f"{name}-{number}" for number in count(1))


def _id_and_text(item: Item) -> tuple[str, str]:
    if item.label or not (opening := _OPENING.match(item.text)):
        return item.label, item.text
    return opening[2], opening[1] + item.text[opening.end() :]


def _above(item: Item, headings: list[Heading]) -> Heading | None:
    index = bisect(headings, item.line, key=lambda heading: heading.line)
    return headings[index - 1] if index else None


def _mark_tallies(boxes: list[Box], lines: list[str]) -> None:
    """`lines` are the boxes' first lines, ids included."""
    in_tracker = [any(each and _TRACKER.fullmatch(each.title) for each in (box.heading, box.phase)) for box in boxes]
    ranges = [_RANGE.match(line) for line in lines]
    plain = (box for box, *signs in zip(boxes, in_tracker, ranges, strict=True) if not any(signs))
    firsts = {box.id: box for box in reversed(list(plain))}
    for box, line, is_tracked, span in zip(boxes, lines, in_tracker, ranges, strict=True):
        title = box.text.partition("\n")[0]
        first = firsts.get(box.id) if box.id else None
        if first and first is not box:
            is_repeat = is_tracked or _ONLY_STATUS.fullmatch(title) or first.text.startswith(title)
            box.is_tally = bool(is_repeat) and first.heading != box.heading
        box.is_tally = box.is_tally or bool(
            firsts
            and (
                (span and span[1] != span[2] and firsts.keys() >= {span[1], span[2]})
                or (_REFERENCE.search(title) and _ONLY_STATUS.fullmatch(line))
                or (not box.id and (is_tracked or _NAMED_GROUP.match(title)) and any(firsts))
            )
        )
