"""An edit of a plan, made again in the checklist and the contract of the change that was imported from the plan."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any

import yaml
from msgspec.structs import asdict, replace

from dodo_flow.base import yaml_file
from dodo_flow.base.errors import UnreadableError
from dodo_flow.documents.markdown.normal_form import normal_form, without_ticks
from dodo_flow.documents.plans import change_files
from dodo_flow.documents.plans.plan import Plan, paragraphs
from dodo_flow.documents.plans.remainder import item_spans
from dodo_flow.documents.plans.three_way import (
    EditedTwiceError,
    merged_lines,
    merged_parts,
    merged_sequence,
    merged_set,
    merged_value,
)
from dodo_flow.documents.tasks.checklist import Item, read_checklist, with_ticks
from dodo_flow.documents.tasks.contract import read_contract
from dodo_flow.documents.tasks.task import Task

# Best first. An id comes last, since adding a task may renumber those after it.
_LIKENESSES: tuple[Callable[[Task], Hashable], ...] = (
    lambda task: (task.id, task.text),
    lambda task: task.text,
    lambda task: (task.id, task.title),
    lambda task: task.title,
    lambda task: task.id,
)
_REMOVED = " (which the plan has dropped)"


class PlanEdit:
    """Two versions of one plan. The merging methods raise `EditedTwiceError`, which names the task."""

    def __init__(self, old: Plan, new: Plan) -> None:
        self._old = old
        self._new_ids = _paired(old.tasks, new.tasks)
        self.removed = [task.id for task in old.tasks if task.id not in self._new_ids]
        self._new_ids |= {name: name + _REMOVED for name in self.removed}
        self._before = {task.id: task for task in map(self._renamed, old.tasks)}
        # flow ticks what it has proven. A task that the plan ticks later must keep its entry and its receipt.
        was_open = {name for name, task in self._before.items() if not task.ticked}
        self._new = replace(new, tasks=[replace(t, ticked=False) if t.id in was_open else t for t in new.tasks])
        self.added = [task.id for task in new.tasks if task.id not in self._before]
        self.changed = [task.id for task in self._new.tasks if _differs(self._before.get(task.id, task), task)]

    def checklist(self, text: str, contract: str | None) -> str:
        items = {self._new_ids.get(item.id, item.id): item for item in read_checklist(text)}
        self._refuse_if_renumbered(items)
        done = {name for name, item in items.items() if item.done}
        # Hints and their order are a task's text, so to add or mend those of a built task would have it built again.
        had_hints = {name for name, item in items.items() if change_files.has_hints(item.text)}
        needs_hints = self._new.tasks if contract is None and change_files.unbound(self._new) else []
        hinted = had_hints | {task.id for task in (*needs_hints, *change_files.unbound(self._new))} - done
        settled = done & self._before.keys()
        tasks = [replace(t, after=self._before[t.id].after) if t.id in settled else t for t in self._new.tasks]
        old_hinted = {old for old, new in self._new_ids.items() if new in had_hints}
        base = self._parts(change_files.checklist(self._old, old_hinted), self._new_ids)
        theirs = self._parts(change_files.checklist(replace(self._new, tasks=tasks), hinted), {})
        mine = self._parts(text, self._new_ids)
        mine |= {name: base[name] for name in base.keys() & mine.keys() - theirs.keys() if _is_like(base, mine, name)}
        merged = paragraphs(*merged_parts(base, mine, theirs, merged_text).values()) + "\n"
        reopened = {t.id for t in self._new.tasks if not t.ticked and self._before.get(t.id, t).ticked}
        claimed = {task.id for task in self._new.tasks if task.ticked and task.id not in items}
        return with_ticks(merged.encode(), dict.fromkeys(done - reopened | claimed, True)).decode()

    def contract(self, path: str, text: str) -> str:
        contract = read_contract(path, text)
        if contract.findings:
            raise UnreadableError(contract.findings[0])
        assert contract.fence is not None
        mine = {task.id: task for task in map(self._renamed, contract.tasks)}
        comments = _comments(contract.fence.body, list(mine))
        # The entry of a dropped task goes with the task. One that the plan cannot fill is left to the contract-builder.
        mine = {name: task for name, task in mine.items() if not name.endswith(_REMOVED)}
        unbound = {task.id for task in change_files.unbound(self._new)} - mine.keys()
        theirs = _entries(task for task in self._new.tasks if task.id not in unbound)
        was_unbound = {self._new_ids[task.id] for task in change_files.unbound(self._old)} - mine.keys()
        base = _entries(task for name, task in self._before.items() if name in theirs and name not in was_unbound)
        tasks = [_without_removed(task) for task in merged_parts(base, mine, theirs, _merged_entry).values()]
        if tasks == contract.tasks:
            return text
        entries = [comments.pop(task.id, "") + yaml_file.dump([change_files.entry(task)]) for task in tasks]
        start = text.index("\n", contract.fence.start) + 1
        block = "".join(["tasks:\n" if tasks else "tasks: []\n", *entries, *comments.values()])
        return text[:start] + block + text[start + len(contract.fence.body) :]

    def _refuse_if_renumbered(self, items: dict[str, Item]) -> None:
        """The change's tasks are known by their ids, so one that has another's id would get that one's edits."""
        titles = {name: item.text.partition("\n")[0] for name, item in items.items()}
        present = set(titles.values())
        for name, task in self._before.items():
            if task.title in present and titles.get(name) not in (None, task.title):
                raise EditedTwiceError(name)

    def _renamed(self, task: Task) -> Task:
        def new(name: str) -> str:
            return self._new_ids.get(name, name)

        return replace(task, id=new(task.id), after=tuple(map(new, task.after)), broken_until=new(task.broken_until))

    @staticmethod
    def _parts(text: str, new_ids: dict[str, str]) -> dict[str, str]:
        """A checklist without ticks, as its tasks by their new ids, and the paragraphs between them."""
        text = without_ticks(text)
        items = read_checklist(text)
        parts: dict[str, str] = {}
        seen: Counter[str] = Counter()
        position = 0
        for item, (start, end) in [*zip(items, item_spans(text, items), strict=True), (None, (len(text), len(text)))]:
            for paragraph in filter(str.strip, text[position:start].strip("\n").split("\n\n")):
                seen[paragraph] += 1
                parts[f"{paragraph}\n{seen[paragraph]}"] = paragraph
            if item:
                name, block = new_ids.get(item.id, item.id), text[start:end].rstrip()
                if name != item.id and not name.endswith(_REMOVED):
                    block = block.replace(change_files.label(item.id), change_files.label(name), 1)
                if parts.setdefault(name, block) != block:  # A task added by hand has the id that another now takes.
                    raise EditedTwiceError(name)
            position = end
        return parts


def is_version_of(old: Plan, new: Plan) -> bool:
    """Whether `new` is `old` edited, and not another plan that was saved in its place."""
    shares_a_task = not {task.title for task in old.tasks}.isdisjoint(task.title for task in new.tasks)
    return old.format == new.format and (old.title == new.title or shares_a_task)


def merged_text(base: str, mine: str, theirs: str) -> str:
    """Markdown, merged by lines. A formatter's work is no edit to keep."""
    is_reformatted = base not in (mine, theirs) and normal_form(base) == normal_form(mine)
    return theirs if is_reformatted else merged_lines(base, mine, theirs)


def _is_like(base: dict[str, str], mine: dict[str, str], name: str) -> bool:
    return normal_form(base[name]) == normal_form(mine[name])


def _paired(old: list[Task], new: list[Task]) -> dict[str, str]:
    """The new id of each old task that is still there."""
    pairs: dict[str, str] = {}
    for likeness in _LIKENESSES:
        taken = set(pairs.values())
        free = defaultdict(list)
        for task in reversed(new):
            if task.id not in taken:
                free[likeness(task)].append(task.id)
        for task in old:
            if task.id not in pairs and (alike := free[likeness(task)]):
                pairs[task.id] = alike.pop()
    return pairs


def _differs(old: Task, new: Task) -> bool:
    return replace(old, after=(), reads=()) != replace(new, after=(), reads=())


def _entries(tasks: Iterable[Task]) -> dict[str, Task]:
    return {task.id: replace(task, text="") for task in tasks if not task.ticked}


def _merged_entry(base: Task, mine: Task, theirs: Task) -> Task:
    def merged(key: str, *sides: Any) -> Any:
        if key == "checks":
            return tuple(dict.fromkeys(merged_sequence(*sides)))
        return merged_set(*sides) if isinstance(sides[0], tuple) else merged_value(*sides)

    return Task(
        **{key: merged(key, was, getattr(mine, key), getattr(theirs, key)) for key, was in asdict(base).items()}
    )


def _without_removed(task: Task) -> Task:
    until = "" if task.broken_until.endswith(_REMOVED) else task.broken_until
    return replace(task, after=tuple(name for name in task.after if not name.endswith(_REMOVED)), broken_until=until)


def _comments(block: str, ids: Collection[str]) -> dict[str, str]:
    """The comments of a contract's YAML block, by the id of the entry that they are in or above."""
    root = yaml.compose(block, Loader=yaml.CBaseLoader)
    entries = root.value[0][1].value if root and ids else []
    starts = {node.start_mark.line: name for node, name in zip(entries, ids, strict=False)}
    found: dict[str, str] = defaultdict(str)
    owner, position = "", 0
    tokens: Iterable[Any] = yaml.scan(block, Loader=yaml.CBaseLoader)
    for token in tokens:
        above, owner = owner, starts.get(token.start_mark.line, owner)
        for comment in re.finditer(r"(\n[ \t]*)?(#.*)", block[position : token.start_mark.index]):
            found[owner if comment[1] else above] += f"{comment[2]}\n"
        position = max(position, token.end_mark.index)
    return found
