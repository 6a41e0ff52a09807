"""Telling from its content which tool a plan was written for, and reading it. No plan comes out empty."""

import re
from pathlib import PurePosixPath

from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.commands import check_faults
from dodo_flow.base.dag import cycles
from dodo_flow.base.errors import FlowError
from dodo_flow.base.text import first_few
from dodo_flow.documents.plans import conflux, flow_plan, kiro, shell, speckit, workflow_json
from dodo_flow.documents.plans.boxes import MOST_NAMED
from dodo_flow.documents.plans.gsd import reader as gsd
from dodo_flow.documents.plans.hopeless import mend_checks
from dodo_flow.documents.plans.json_file import JsonFile
from dodo_flow.documents.plans.plan import Plan, Surroundings, which_task
from dodo_flow.documents.tasks.contract import MAX_TASKS
from dodo_flow.documents.tasks.task import Task, is_protected

_KNOWN = "flow reads a GSD PLAN.md, a Spec Kit or Kiro tasks.md, a Conflux tasks.json, a Flow plan and a workflow.json."
_REPORT = re.compile(r"(?i)(?:^|-)(verification|summary|uat|context|research|validation|roadmap|state)\.md$")


def read_plan(path: str, text: str, around: Surroundings | None = None) -> Plan:
    around = around or Surroundings()
    is_json = path.casefold().endswith(".json") or text.lstrip().startswith("{")
    plan = _read_json(path, text) if is_json else _read_markdown(path, text, around)
    if not plan.tasks:
        where = "" if is_json else ": no <task> or <feature>, no heading such as 'Task 1', and no checkbox"
        raise FlowError(f"{path} has no tasks{where}", _KNOWN)
    if len(plan.tasks) > MAX_TASKS:
        raise FlowError(f"{path} has over {MAX_TASKS} tasks", "Split it.")
    if faults := _faults(plan.tasks):
        raise FlowError(f"{path} cannot be built as it is", "\n  ".join(["Mend these:", *faults]))
    plan.tasks = [_within_bounds(task, plan.notes) for task in plan.tasks]
    # A drawing's commands are exact, and the person who drew them decides what becomes of them.
    mend_checks(plan, around.tree, may_drop=plan.format != workflow_json.FORMAT)
    if optional := [task.id for task in plan.tasks if task.kind == "deferred" and not task.ticked]:
        plan.notes.append(
            f"A task that is optional or struck out is deferred, and is not built: {first_few(optional, MOST_NAMED)}. "
            "To have one built, take its mark away and import again."
        )
    return plan


def _read_json(path: str, text: str) -> Plan:
    data = JsonFile(path, text).data
    keys = set(data) if isinstance(data, dict) else set()
    name = PurePosixPath(path).name
    if keys & {"nodes", "edges"} or name == "workflow.json":
        return workflow_json.read(path, text)
    if keys & {"plan", "features"}:
        return flow_plan.read(path, text)
    if keys & {"schema_version", "tasks"}:
        return conflux.read(path, text)
    raise FlowError(f"{path} is no plan: it has no 'nodes', 'plan' or 'tasks'", _KNOWN)


def _read_markdown(path: str, text: str, around: Surroundings) -> Plan:
    name = PurePosixPath(path).name
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # Colours, from a terminal, would hide the task on their line.
    report = None if "plan" in name.casefold() else _REPORT.search(name)
    if report or re.match(r"\s*---\n(?:.*\n){0,3}verified:", text):
        kind = report[1].upper() if report else "VERIFICATION"
        raise FlowError(f"{path} is GSD's {kind} document, and no plan", "Import the PLAN.md that it belongs to.")
    if speckit.recognises(text) and not re.search(r"(?m)^[ \t]*<task[ >]", text):
        return speckit.read(path, text)
    return kiro.read(path, text, around) if kiro.recognises(path, around) else gsd.read(path, text, around)


def _faults(tasks: list[Task]) -> list[str]:
    faults = []
    known, seen = {task.id for task in tasks}, set()
    for task in tasks:
        faults += [f"two tasks are called '{task.id}'. Rename one."] if task.id in seen else []
        seen.add(task.id)
        faults += [f"task '{task.id}' is empty. Say what it is to do."] if not task.text.strip() else []
        for other in (each for each in task.after if each not in known):
            faults.append(f"'{task.id}' depends on '{other}', which is no task. {which_task(other, known)}")
        faults += [f"in '{task.id}', {what}. {fix}" for _, what, fix in check_faults(task.checks)]
    loops = cycles({task.id: list(task.after) for task in tasks})
    return faults + [f"tasks wait for each other: {' -> '.join(loop)}. Remove one link." for loop in loops]


def _within_bounds(task: Task, notes: list[str]) -> Task:
    def is_inside(path: str) -> bool:
        return bool(path) and not re.match(r"[/~$]|\w:/", path) and not patterns.leaves_project(path)

    writes = tuple(path for path in task.writes if is_inside(path) and not is_protected(path))
    kept = set(writes)
    if (dropped := [path for path in task.writes if path not in kept]) and not task.ticked:
        notes.append(f"No task may write {', '.join(dropped)}, which task {task.id} names.")
    if any(shell.names_a_home(check.run) for check in task.checks):
        notes.append(f"A command of task {task.id} names a folder outside the project, which may not exist here.")
    tests = tuple(path for path in task.tests if path in kept)
    text = re.sub(r"\r\n?", "\n", task.text)  # JSON can hold either, and a file would be read back as LF.
    return replace(task, text=text, writes=writes, tests=tests, reads=tuple(filter(is_inside, task.reads)))
