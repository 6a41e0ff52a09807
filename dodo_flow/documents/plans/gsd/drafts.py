"""Finding the tasks of a GSD plan in each of its dialects.

Nine in ten real plans are not well-formed XML, so known tags are scanned for and what is inside stays text.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, takewhile

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.text import first_few
from dodo_flow.documents.markdown.structure import LIST_MARKER, comment_spans, dedented, outline
from dodo_flow.documents.plans.boxes import MOST_NAMED, Box, note_boxes, read_boxes, with_parts_joined, without_tallies
from dodo_flow.documents.plans.remainder import Span

_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_ATTRIBUTES = r"""((?:\s+[\w-]+\s*=\s*(?:"[^"\n]*"|'[^'\n]*'|[\w.:-]+))*+)"""
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([\w.:-]+))""")
_CHILD = re.compile(rf"[ \t]*<([a-z][\w-]*){_ATTRIBUTES}\s*>")
_NUMBERED = re.compile(
    r"(?i)[\W_]*+(task|step)[\s#-]*+(T?\d++(?:\.\d++)*+[a-z]?|(?<= )(?-i:[A-Z])(?=[:.)]| [—–-]))"
    r"(?![^\W_])[*_\s:.：)—–-]*+"
)
_LABELLED = re.compile(
    rf"(?m)^[^\S\n]*+(?:{LIST_MARKER}[^\S\n]++)?(\*\*|__)([A-Za-z][A-Za-z _\xa0-]{{2,23}}?)"
    r"[:：]?\1[^\S\n]?[:：]?[^\S\n]*"
)
_FIELDS = {
    "file": "files",
    "title": "name",
    "verification": "verify",
    "depends": "depends_on",
    "dependencies": "depends_on",
    "done_when": "done",
    "acceptance": "acceptance_criteria",
}
_OUTCOMES = ("done", "acceptance_criteria", "fails_when", "expected")
_KNOWN = ("name", "files", "verify", "depends_on", "type", "read_first", "automated", "status", *_OUTCOMES)
_BOUNDS = {"files", "verify", "automated", "type"}
_DONE = re.compile(r"(?i)[\W_]*+(?:done|completed?|finished)\b|\W*[✅✓✔☑]")
_DONE_TITLE = re.compile(r"[✅✓✔☑]|\[[xX]\]|(?i:[(\[](?:done|completed?)[)\]])|[—–:-] \W*(?:DONE|COMPLETED?|Done)\W*$")
_BOX_IN_TITLE = re.compile(r"^\[[ xX]\] ")
_ONLY_CITES = re.compile(r"(?i)(?:\s*+(?:- )?[*_]*+(?:validates: )?requirements?\b.*+)*+\s*")


class TaskDraft(Struct):
    """One task as it is written. `fields` has its attributes and known parts, and `body` has all the rest."""

    fields: dict[str, str]
    body: str
    span: Span = (0, 0)
    done: bool = False
    group: str = ""
    """The heading that starts at this task."""
    above: tuple[Span, ...] = ()
    """Where the boxes are that are only headings over this task."""

    @property
    def outcome(self) -> str:
        """What the task says must hold afterwards, without its commands."""
        said = "\n".join(self.fields.get(name, "") for name in ("verify", *_OUTCOMES))
        said = re.sub(r"<fails_when>\s*", "\nFails when: ", _without_commands(said))
        return unescaped(re.sub("</?(?:expected|fails_when)>", "\n", said))


def drafts_in(text: str, notes: list[str]) -> list[TaskDraft]:
    """The tasks of a plan, as read in the first dialect that finds any."""
    found = list(_tagged(text, "task")) or list(_tagged(text, "feature")) or _in_markdown(text, notes)
    return [_numbered(draft) for draft in found]


def tag_contents(text: str, tag: str) -> list[str]:
    """The inside of each closed `<tag>`."""
    return [_trimmed(each) for each in re.findall(_block(tag), text)]


def without_tag(text: str, tag: str) -> str:
    return re.sub(_block(tag), "", text)


def unescaped(text: str) -> str:
    text = re.sub(r"<!\[CDATA\[|\]\]>", "", text) if "<![CDATA[" in text else text
    return re.sub("|".join(_ENTITIES), lambda found: _ENTITIES[found[0]], text)


def _block(tag: str) -> str:
    return rf"(?s)<{tag}(?: [^<>\n]*)?>((?:(?!</?{tag}[ >]).)*+)</{tag}>"


def _tagged(text: str, tag: str) -> Iterator[TaskDraft]:
    openings = _openings(text, tag)
    closing = re.compile(rf"(?m)</{tag}>[ \t]*+(?=$|<)|^[ \t]*+</{tag}s>")
    for opening, following in zip(openings, [*(each.start() for each in openings[1:]), len(text)], strict=False):
        closed = closing.search(text, opening.end(), following)
        inside_end, end = closed.span() if closed else (following, following)
        fields = {_field(name): unescaped("".join(values)) for name, *values in _ATTRIBUTE.findall(opening[1])}
        draft = _with_children(
            {"tdd": "true"} | fields if tag == "feature" else fields, text[opening.end() : inside_end]
        )
        yield replace(draft, span=(opening.start(), end))


def _openings(text: str, tag: str) -> list[re.Match[str]]:
    """The opening tags that start a line or follow another tag. A mention in prose or code is no opening.

    One with attributes that cannot all be read still counts, or its task would silently be left out.
    """
    pattern = rf"(?m)(?:^|<tasks>|(?<=</{tag}>))[^\S\n]*+<{tag}(?=[\s>]){_ATTRIBUTES}(?:\s*+|[^<>\n]*+)>"
    found = list(re.finditer(pattern, text))
    # A comment that opens within a task is that task's text, and hides no other.
    starts, ends = [each.start() for each in found], [each.start() for each in re.finditer(f"</{tag}>", text)]
    comments = (span for span in comment_spans(text) if bisect(starts, span[0]) <= bisect(ends, span[0]))
    found = _outside(found, comments)
    examples = (each for each in outline(text).fences if each.closed and each.body.lstrip().startswith(f"<{tag}"))
    # Tasks in fences are examples, unless the plan has no others.
    return _outside(found, ((each.start, each.end) for each in examples)) or found


def _outside(found: list[re.Match[str]], spans: Iterable[Span]) -> list[re.Match[str]]:
    edges = [edge for span in spans for edge in span]
    return [each for each in found if bisect(edges, each.start()) % 2 == 0]


def _with_children(fields: dict[str, str], inside: str) -> TaskDraft:
    parts: list[str] = []
    loose: list[str] = []
    position = 0
    last_closed = {found[1]: found.start() for found in re.finditer(r"</([\w-]+)>", inside)}
    in_fence = False  # A Markdown body may show HTML, which is no part of the task's own markup.
    while position < len(inside):
        child = _CHILD.match(inside, position)
        if child and not in_fence and last_closed.get(child[1], -1) >= child.end():
            end = inside.index(closing := f"</{child[1]}>", child.end())
            name, content = _field(child[1]), _trimmed(inside[child.end() : end])
            if name in _KNOWN:
                fields[name] = f"{fields.get(name, '')}\n{content}".strip()
            said = _without_commands(content) if name == "verify" else content
            if said and name not in ("name", "files", "automated"):
                parts += [_trimmed("".join(loose)), f"{name.replace('_', ' ').capitalize()}:\n{said}"]
                loose = []
            position = end + len(closing)
        else:
            end = inside.find("\n", position) + 1 or len(inside)
            loose.append(inside[position:end])
            in_fence ^= loose[-1].lstrip().startswith("```")
            position = end
    body = "\n\n".join(part for part in (*parts, _trimmed("".join(loose))) if part)
    return TaskDraft(_labelled_fields(body) | fields, body)


def _in_markdown(text: str, notes: list[str]) -> list[TaskDraft]:
    """The tasks that are headings, and those that are checkboxes."""
    boxes = without_tallies(read_boxes(text), notes)
    starts = [box.span[0] for box in boxes]
    headed, listed, groups = [], [], {}
    steps: list[Box] = []
    for draft in _headed(text):
        inside = boxes[bisect(starts, draft.span[0]) : bisect(starts, draft.span[1] - 1)]
        # Boxes with ids such as 2.1 are tasks, unless the heading has the files and commands, and they are its steps.
        if any(re.search(r"\d\.\d|^T", box.id) for box in inside) and not _BOUNDS & draft.fields.keys():
            listed += inside
            groups[inside[0].line] = draft.fields["name"]
        else:
            draft.done = draft.done or (bool(inside) and all(box.done for box in inside))
            steps += inside if not draft.done and any(box.done for box in inside) else []
            headed.append(draft)
    note_boxes("A task is open while any of its boxes is, and these are only part of its text", steps, notes)
    edges = [edge for draft in headed for edge in draft.span]
    free = [box for box in boxes if bisect(edges, box.span[0]) % 2 == 0]
    lines = {box.line for box in listed}
    is_in_a_list = _in_a_list(text)
    is_task = [box.line in lines or (is_in_a_list(box) and (bool(box.id) or not (headed or lines))) for box in free]
    note_boxes(
        "A box outside the tasks is no task", [b for b, own in zip(free, is_task, strict=True) if not own], notes
    )
    tasks = with_parts_joined(compress(free, is_task), notes)
    return sorted([*headed, *_listed(tasks, groups, notes)], key=lambda draft: draft.span)


def _headed(text: str) -> Iterator[TaskDraft]:
    """Each heading of a task, with all below it. Steps count only in a plan with no heading for a task."""
    document = outline(text)
    titles = [_BOX_IN_TITLE.sub("", each.title) for each in document.headings]
    words = {index: found[1].lower() for index, title in enumerate(titles) if (found := _NUMBERED.match(title))}
    wanted, following = "task" if "task" in words.values() else "step", 0
    for index, word in words.items():
        if word == wanted and index >= following:
            following = document.after(index)
            draft = _with_children({"name": titles[index]}, document.body(index))
            span = document.start_of(index), document.start_of(following)
            is_done = bool(_DONE_TITLE.search(document.headings[index].title))
            yield TaskDraft(draft.fields, draft.body.removesuffix("---").rstrip(), span, is_done)


def _in_a_list(text: str) -> Callable[[Box], bool]:
    """A test of whether a box is among the tasks. Elsewhere it is a criterion, unless it has an id such as 2.1."""
    document = outline(text)
    titled = (i for i, each in enumerate(document.headings) if re.match(r"(?i)(tasks|steps|to-?do)\b", each.title))
    lists = [(document.start_of(index), document.end_of(index)) for index in titled]
    criteria = re.search(r"(?im)^#+ +(?:verif|success|accept|must.haves|done)|^<(?:verification|success_)", text)
    starts, ends = map(sorted, zip(*lists or [(0, criteria.start() if criteria else len(text))], strict=True))
    return lambda box: "." in box.id or bisect(starts, box.span[0]) > bisect(ends, box.span[0])


def _listed(boxes: list[Box], groups: dict[int, str], notes: list[str]) -> Iterator[TaskDraft]:
    """The boxes as tasks. One that says nothing but its title over sub-tasks is their heading, and no work itself."""
    parents: list[Box] = []
    headings: list[Box] = []
    above: list[Box] = []
    for index, box in enumerate(boxes):
        name, _, body = box.text.partition("\n")
        was_under_one = bool(parents)
        parents = [each for each in parents if _is_under(box, each)]
        if _ONLY_CITES.fullmatch(body) and _is_done_by_sub_tasks(boxes, index):
            parents.append(box)
            above.append(box)
            continue
        group = " / ".join(_as_heading(each) for each in parents) if above else ""
        group = groups.get(box.line) or group or (f"Task {box.id}".strip() if was_under_one and not parents else "")
        body = "\n".join([body.strip(), *(each.text.partition("\n")[2].strip() for each in parents)]).strip()
        kind = box.kind or next((each.kind for each in parents if each.kind), None)
        fields = _labelled_fields(body) | {"id": box.id, "name": name}
        fields |= {"type": kind} if kind else {}
        yield TaskDraft(fields, body, box.span, box.done, group, tuple(each.span for each in above))
        headings, above = [*headings, *above], []
    if headings:
        named = [f"{box.id or f'line {box.line}'}{' (ticked)' if box.done else ''}" for box in headings]
        notes.append(f"A box that only heads its sub-tasks is their heading now: {first_few(named, MOST_NAMED)}.")


def _is_done_by_sub_tasks(boxes: list[Box], index: int) -> bool:
    """Optional sub-tasks are not built, so they cannot do the work of a required box that cites requirements."""
    box = boxes[index]
    below = takewhile(lambda each: _is_under(each, box), (boxes[later] for later in range(index + 1, len(boxes))))
    has_own_work = "\n" in box.text.strip() and not box.is_optional
    return any(not (has_own_work and each.is_optional) for each in below)


def _is_under(box: Box, parent: Box) -> bool:
    if box.id and parent.id:
        return box.id.startswith(f"{parent.id}.")
    return bool(box.id) and box.heading == parent.heading and box.indent > parent.indent


def _as_heading(box: Box) -> str:
    title = box.text.partition("\n")[0]
    return f"Task {box.id}: {title}" if box.id else title


def _labelled_fields(body: str) -> dict[str, str]:
    """The fields written like `**Files:** a.py`. Each runs to the next label, or to a blank line after its text."""
    fields: dict[str, str] = {}
    labels = list(_LABELLED.finditer(outline(body).visible))
    for label, end in zip(labels, [*(each.start() for each in labels[1:]), len(body)], strict=False):
        if (name := _field(label[2])) in _KNOWN and name != "name":
            value = body[label.end() : end].strip()
            value = value if name == "verify" else value.partition("\n\n")[0]
            fields[name] = f"{fields.get(name, '')}\n{value}".strip()
    return fields


def _numbered(draft: TaskDraft) -> TaskDraft:
    """The draft with a name such as `Task 2: Name` split into an id and a name."""
    name = " ".join(unescaped(draft.fields.get("name", "")).split())
    if found := _NUMBERED.match(name):
        draft.fields["id"] = draft.fields.get("id") or found[2]
        # Bold that began before the number may end after the name.
        name = name[found.end() :].removesuffix("**" if found[0].count("**") == 1 else "")
    draft.fields["name"] = name
    draft.done = draft.done or bool(_DONE.match(draft.fields.get("status", "")))
    return draft


def _field(name: str) -> str:
    name = re.sub(r"[\s-]", "_", name.strip().casefold())
    return _FIELDS.get(name, name)


def _without_commands(content: str) -> str:
    return re.sub(
        r"(?s)<automated>(?!\s*(?i:MISSING|MANUAL\W)).*?(?:</automated>|\Z)|</?(?:manual|automated)>", "", content
    ).strip()


def _trimmed(content: str) -> str:
    first, _, rest = content.partition("\n")
    return f"{first.strip()}\n{dedented(rest)}".strip()
