"""A plan as the documents of an ordinary change."""

import re
from collections.abc import Collection, Sequence
from itertools import count

import msgspec
from msgspec.structs import replace

from dodo_flow.base import yaml_file
from dodo_flow.documents.plans.plan import Plan, fenced, paragraphs
from dodo_flow.documents.tasks.checklist import read_checklist
from dodo_flow.documents.tasks.contract import SECTIONS
from dodo_flow.documents.tasks.task import Task

# What would end a list item, start another task or hide the ones that follow.
_STRUCTURE = re.compile(r"```|~~~|<!--|^[ \t>]*(?:#|(?:[-*+]|\d+[.)])\s*\[)", re.MULTILINE)
_HINT = re.compile(r"(?m)^(?:- (?:Kind|After|Files|Covers|Broken until): |Check:\n\n`{3,}sh$)")


def with_checklist_ids(plan: Plan) -> Plan:
    """The plan with a number for each id that no checklist can hold. The old id then starts the task's title."""
    kept = {task.id for task in plan.tasks if task.id != "batch" and label(task.id)}
    free = (name for number in count(1) if (name := str(number)) not in kept)
    ids = {task.id: task.id if task.id in kept else next(free) for task in plan.tasks}
    tasks = [
        replace(
            task,
            id=ids[task.id],
            text=task.text if task.id in kept else f"{task.id}: {task.text.strip()}",
            after=tuple(ids[other] for other in task.after),
            broken_until=ids.get(task.broken_until, ""),
        )
        for task in plan.tasks
    ]
    return replace(plan, tasks=tasks, groups={ids[first]: title for first, title in plan.groups.items()})


def unbound(plan: Plan) -> list[Task]:
    """The open tasks for which the plan does not give all that a contract needs."""
    lacking = (task for task in plan.tasks if not task.checks or (task.kind == "code" and not task.writes))
    return [task for task in lacking if not task.ticked and task.kind in ("code", "check")]


def request(plan: Plan, origin: str, companions: Sequence[str]) -> str:
    beside = f" It was written with {', '.join(f'`{path}`' for path in companions)}." if companions else ""
    title = " ".join(plan.title.split()) or "Imported plan"
    order = f"Do the tasks of the {plan.format} `{origin}`, of which `source/` has a copy.{beside}"
    return paragraphs(f"# {title}", order, plan.prose) + "\n"


def checklist(plan: Plan, hinted: Collection[str] | None = None) -> str:
    """The plan's `tasks.md`. The `hinted` tasks list what the plan gave: all, if it is too thin for a contract."""
    position = {task.id: index for index, task in enumerate(plan.tasks)}
    if hinted is None:
        hinted = position if unbound(plan) else ()
    parts = ["# Tasks"]
    for task in plan.tasks:
        title, _, body = task.text.strip().partition("\n")
        inert = fenced(body.strip("\n")) if _STRUCTURE.search(body) else body
        details = paragraphs(inert, *(_hints(task, position) if task.id in hinted else ()))
        line = f"- [{'x' if task.ticked else ' '}] {label(task.id)} {_uncommented(title)}"
        parts += [f"## {_uncommented(plan.groups[task.id])}"] if task.id in plan.groups else []
        # Not textwrap, which would leave a line of no-break spaces unindented, and so end the task there.
        parts.append(paragraphs(line, re.sub("(?m)^(?=.)", "  ", details)))
    return paragraphs(*parts) + "\n"


def has_hints(text: str) -> bool:
    return bool(_HINT.search(text))


def entry(task: Task) -> object:
    """A task as a contract has it. Its text and its tick are in the checklist."""
    return msgspec.to_builtins(replace(task, text="", ticked=False))


def contract(plan: Plan) -> str:
    entries = [entry(task) for task in plan.tasks if not task.ticked]
    bodies = (
        f"Carry out the imported {plan.format}, and nothing beyond it.",
        "What request.md and the tasks in tasks.md describe.",
        "Those that request.md and each task state.",
        "The plan's own commands prove each task. Only a task that the plan marks as test-first has a red run.",
        fenced(yaml_file.dump({"tasks": entries}).rstrip("\n"), "yaml"),
    )
    sections = (f"## {title}\n\n{body}" for title, body in zip(SECTIONS, bodies, strict=True))
    return paragraphs("# Execution Contract", *sections) + "\n"


def label(name: str) -> str:
    """How to write an id so that the checklist reads it back, or "" if there is no way."""
    forms = (name, f"{name}.", f"Task {name}:", f"Task `{name}`:")
    return next((form for form in forms if read_checklist(f"- [ ] {form} x")[0].label == name), "")


def _uncommented(line: str) -> str:
    return line.replace("<!--", "&lt;!--")


def _hints(task: Task, position: dict[str, int]) -> list[str]:
    numbers = [position.get(other, -1) for other in task.after]
    is_run = len(numbers) > 3 and numbers == list(range(numbers[0], numbers[-1] + 1))
    lines = {
        "Kind": "" if task.kind == "code" else task.kind + (", with `blocking: true`" if task.blocking else ""),
        "After": f"{task.after[0]} to {task.after[-1]}" if is_run else ", ".join(task.after),
        "Broken until": task.broken_until,
        "Covers": "; ".join(task.covers),
        "Files": ", ".join(f"`{path}`" for path in task.writes),
    }
    listed = "\n".join(f"- {name}: {value}" for name, value in lines.items() if value)
    return [listed, *(f"Check:\n\n{fenced(check.run, 'sh')}" for check in task.checks)]
