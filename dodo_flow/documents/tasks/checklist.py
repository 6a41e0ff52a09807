"""Reading and ticking a list of tasks written as checkboxes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from zlib import crc32

from msgspec import Struct

from dodo_flow.base.errors import Finding, Level
from dodo_flow.base.files import decode
from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.documents.markdown.structure import (
    FRONT_MATTER_AS_SKIPPED,
    LIST_MARKER,
    RULE,
    dedented,
    hide,
    line_at,
    outline,
)

# A box that is followed by `(` or `[` is a link, unless it is blank or the `[x]` of `[x][P]`.
# Longer marks are sifted by `_is_task`.
_BOX = (
    rf"(?P<margin>[ \t>]*+){LIST_MARKER}[ \t\xa0\u3000]*+"
    r"\[(?P<mark>[^\S\n]+(?=\])|[xX](?=\]\[)|[^\[\]\n]{0,24}(?=\](?![(\[])))\]"
)
_TASK = lazy_pattern(rf"\n{_BOX}")
_TASK_IN_LINE = lazy_pattern(rf"\ufeff?{_BOX}")
_STATE = lazy_pattern(
    r"wip|to[ -]?do|doing|done|in[ _-]?(?:progress|review)|blocked|pending|waiting|on[ -]hold|partial|started"
    r"|skip(?:ped)?|deferred|postponed|cancell?ed|completed?|n/a|tbd|[进進]行中|[已未]完成|待.{1,2}|阻塞|跳过",
    re.IGNORECASE,
)
_LABEL = lazy_pattern(
    r"""(?P<bold>\*\*|__)?
    (?: (?i:task)[ ]+(?: (?P<named>T?\d+(?:\.\d+)*[A-Za-z]?) | `(?P<quoted>\w[\w.-]{0,63})`(?=:) )
      | (?P<bare>\d+(?:\.\d+)+[A-Za-z]{0,2} | T\d+(?:\.\d+)*[a-z]? | \d+[a-z]?(?=\\?[.):]|(?P=bold)) ) )
    (?:\\?[.):：、])? (?P<closed>(?P=bold)[.:：]?)?
    (?: [ \t]+(?:[-–—][ \t]+)? | $ | (?=[^\x00-\x7f]) )""",
    re.VERBOSE | re.ASCII,
)
_NEW_BLOCK = lazy_pattern(rf"[ \t]*(?:{LIST_MARKER}(?:[ \t]|$)|#|>|<|\||```|~~~|\*\*[^*]+\*\*:?$)|{RULE}$")
_END_OF_PARAGRAPH = lazy_pattern(rf"\n[ \t]*(?:\n|{LIST_MARKER}[ \t]|```|~~~)")
_LIST_ITEM = lazy_pattern(rf"^ {{0,3}}{LIST_MARKER}[ \t]+\S", re.MULTILINE)
_GROUP = lazy_pattern(r"(\d+)\.(?:\s|$)")
_GROUPED_LABEL = lazy_pattern(r"(\d+)\.\d")


class Item(Struct, frozen=True):
    """`label` is the id as written, if any. It is also `id`, unless an earlier task has taken it."""

    id: str
    text: str
    line: int
    done: bool
    label: str = ""


class _Draft(Struct):
    line: int
    done: bool
    margin: str
    lines: list[str]


def tally(text: str) -> tuple[int, int]:
    """How many tasks are ticked, and how many there are."""
    boxes = _boxes(text)
    return sum(map(_is_ticked, boxes)), len(boxes)


@lru_cache(maxsize=4)
def read_checklist(text: str) -> list[Item]:
    """The tasks of a checklist. The list is cached and shared, so callers must not change it."""
    items = []
    labels: set[str] = set()
    derived: Counter[str] = Counter()
    for draft in _drafts(text):
        label, first = _split_label(draft.lines[0].strip())
        body = "\n".join([first, dedented("\n".join(draft.lines[1:]))]).strip()
        if label and label not in labels:
            labels.add(name := label)
        else:
            derived[name := _derived_id(body)] += 1
            name += f"-{derived[name]}" if derived[name] > 1 else ""
        items.append(Item(name, body, draft.line, draft.done, label))
    return items


def with_ticks(data: bytes, ticks: Mapping[str, bool]) -> bytes:
    """`data` with these tasks' boxes ticked or cleared, and every other byte as it was."""
    lines = data.splitlines(keepends=True)
    for item in read_checklist(decode("tasks.md", data)):
        if ticks.get(item.id, item.done) != item.done:
            line = lines[item.line - 1].decode()
            box = _TASK_IN_LINE.match(line)
            assert box is not None
            ticked = box_before(" " if item.done else "x", line[box.end() :])
            lines[item.line - 1] = (line[: box.start("mark") - 1] + ticked).encode()
    return b"".join(lines)


def box_before(mark: str, rest: str) -> str:
    """A box with `mark`, followed by `rest`. A space goes before `(`, since `[x](` would be a link and no task."""
    return f"[{mark}] {rest}" if rest.startswith("(") else f"[{mark}]{rest}"


def check_checklist(path: str, text: str, *, strict: bool) -> list[Finding]:
    """All findings on a checklist. With `strict`, for a generated list, tasks must exist and have distinct ids."""
    findings = check_has_tasks(path, text, "ERROR" if strict else "WARNING")
    if strict and not findings and not _boxes(text):
        findings.append(Finding(path, 1, "there is no task", "Write each as '- [ ] 1.1 What to do'."))
    return findings + check_numbering(path, text, strict=strict)


def check_has_tasks(path: str, text: str, level: Level) -> list[Finding]:
    if _boxes(text):
        return []
    front_matter = re.match(FRONT_MATTER_AS_SKIPPED, text)
    if not (item := _LIST_ITEM.search(hide(text)[0], front_matter.end() if front_matter else 0)):
        return []
    message = "no list item has a checkbox, so this counts as no tasks"
    return [Finding(path, line_at(text, item.start()), message, "Write each as '- [ ] 1.1 What to do'.", level)]


def check_numbering(path: str, text: str, *, strict: bool) -> list[Finding]:
    """Findings for repeated ids, and ids under another number's heading. Without `strict`, only under `## N.`."""
    headings = [heading for heading in reversed(outline(text).headings) if heading.level == 2]
    findings = []
    group: re.Match[str] | None = None
    first_lines: dict[str, int] = {}
    for line, box in _numbered(text).items():
        while headings and headings[-1].line < line:
            group = _GROUP.match(headings.pop().title)
        label, _ = _split_label(text[box.end() - 1 : box.end() + 80].partition("\n")[0].strip())
        grouped = _GROUPED_LABEL.match(label)
        if group and grouped and grouped[1].lstrip("0") != group[1].lstrip("0"):
            message = f"task {label} is under heading {group[1]}"
            findings.append(Finding(path, line, message, "Move it, or renumber it.", "WARNING"))
        if label and (strict or (group and grouped)) and first_lines.setdefault(label, line) != line:
            message = f"task {label} has the same id as the one on line {first_lines[label]}"
            findings.append(Finding(path, line, message, "Renumber it.", "ERROR" if strict else "WARNING"))
    return findings


@lru_cache(maxsize=1)
def _boxes(text: str) -> list[re.Match[str]]:
    """Each task's box. Offsets are one ahead of `text`, so a match starts where its line does there."""
    visible, fences = hide(text)
    if fences and not fences[-1].closed:
        # A forgotten closing line must not make unfinished work look finished.
        visible = visible[: fences[-1].start] + text[fences[-1].start :]
    found = list(_TASK.finditer(f"\n{visible}"))
    return [box for index, box in enumerate(found) if len(box["mark"]) < 2 or _is_task(found, index)]


def _is_task(found: list[re.Match[str]], index: int) -> bool:
    """Whether words in brackets are a box and not a tag: they name a state, or stand in a list of boxes."""
    box = found[index]
    if _is_plain(box) or _STATE.fullmatch(box["mark"].strip()):
        return True
    return any(
        _is_plain(other)
        and other["margin"] == box["margin"]
        and box.string.find("\n\n", *sorted((box.start(), other.start() + 1))) < 0
        and box.string.find("\n#", *sorted((box.start(), other.start()))) < 0
        for other in found[max(index - 3, 0) : index + 4]
    )


def _is_plain(box: re.Match[str]) -> bool:
    return len(box["mark"].strip()) < 2


def _is_ticked(box: re.Match[str]) -> bool:
    return box["mark"].strip() in ("x", "X")


def _numbered(text: str) -> dict[int, re.Match[str]]:
    boxes, line, counted = {}, 1, 0
    for box in _boxes(text):
        line += text.count("\n", counted, box.start())
        counted = box.start()
        boxes[line] = box
    return boxes


def _drafts(text: str) -> list[_Draft]:
    """Each task with its own lines: those indented under it or running on from it, less its sub-tasks'."""
    boxes = _numbered(text)
    drafts: list[_Draft] = []
    enclosing: list[_Draft] = []
    runs_on = False
    for number, line in enumerate(text.split("\n"), 1):
        if box := boxes.get(number):
            draft = _Draft(number, _is_ticked(box), box["margin"].expandtabs(4), [line[len(box[0]) - 1 :]])
            while enclosing and len(enclosing[-1].margin) >= len(draft.margin):
                enclosing.pop()
            drafts.append(draft)
            enclosing.append(draft)
        elif enclosing:
            content = line.lstrip(" \t>" if ">" in enclosing[-1].margin else " \t")
            indent = len(line[: len(line) - len(content)].expandtabs(4))
            if content and not (runs_on and not _NEW_BLOCK.match(content)):
                while enclosing and len(enclosing[-1].margin) >= indent:
                    enclosing.pop()
            if enclosing:
                enclosing[-1].lines.append(" " * indent + content if content else "")
        runs_on = bool(line.strip(" \t>"))
    return drafts


@lru_cache(maxsize=4096)
def _split_label(line: str) -> tuple[str, str]:
    """Cached, because a build reads the list again after each tick."""
    if not (match := _LABEL.match(line)):
        return "", line
    still_bold = "" if match["closed"] else match["bold"] or ""
    return match["named"] or match["quoted"] or match["bare"], still_bold + line[match.end() :]


def _derived_id(text: str) -> str:
    """A few words and a short hash of the first paragraph's letters and digits, which formatters keep."""
    opening = unicodedata.normalize("NFKD", _END_OF_PARAGRAPH.split(text, maxsplit=1)[0]).casefold()
    letters = "".join(re.findall(r"[^\W_]+", opening))
    words = re.findall(r"[a-z0-9]+", re.sub("[\u0300-\u036f]", "", opening))
    return f"{'-'.join(words[:3])[:20].rstrip('-') or 'task'}-{crc32(letters.encode()) & 0xFFFF:04x}"
