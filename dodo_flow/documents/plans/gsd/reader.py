"""Reading a plan's tasks, order, files and commands."""

import re
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from dodo_flow.base.commands import as_checks
from dodo_flow.documents.plans import shell
from dodo_flow.documents.plans.boxes import distinct_ids
from dodo_flow.documents.plans.gsd import human_steps
from dodo_flow.documents.plans.gsd.commands import checks_in, commands_among_prose
from dodo_flow.documents.plans.gsd.drafts import TaskDraft, drafts_in, tag_contents, unescaped
from dodo_flow.documents.plans.gsd.failing_tests import move_failing_checks, stop_before
from dodo_flow.documents.plans.gsd.links import links_in
from dodo_flow.documents.plans.gsd.prose import front_and_body, sections_in, strings_in
from dodo_flow.documents.plans.paths import listed_paths, mentioned_paths
from dodo_flow.documents.plans.plan import Plan, Surroundings, fenced, paragraphs, slug
from dodo_flow.documents.plans.remainder import without
from dodo_flow.documents.tasks.task import Task, is_test
from dodo_flow.documents.tasks.weak_checks import weakness

FORMAT = "GSD plan"

_NO_FILES = re.compile(
    r"(?i)[-–—\s]*+$|[\W_]*+(?:none|n/a|no (?:\w+ )?(?:files?|changes?)|(?:verification|read).only)\b"
)
_DEPENDS = re.compile(r"(?i)\b(?:depends(?: on|:)|blocked by|requires tasks?) ?((?:tasks? |T?[\d.]+\w?|, | and )+)")


def read(path: str, text: str, around: Surroundings) -> Plan:
    notes: list[str] = []
    front, body = front_and_body(path, text, notes)
    body = "\n" * (text.count("\n") - body.count("\n")) + body  # So that notes give the file's own lines.
    drafts = drafts_in(body, notes)
    rest = without(body, (span for draft in drafts for span in (draft.span, *draft.above)))
    sections = sections_in(rest, front)
    files = listed_paths("\n".join(strings_in(front.get("files_modified"))))
    named = [*files, *(each for draft in drafts for each in listed_paths(draft.fields.get("files", "")))]
    root = shell.authors_root(body, named, around)
    ids = distinct_ids([draft.fields.get("id", "").strip() for draft in drafts], notes)
    tasks = [_task(name, draft, files, root, notes) for name, draft in zip(ids, drafts, strict=True)]
    tasks = _in_order(drafts, tasks, notes)
    _add_closing_checks(tasks, sections["Verification"], root, notes)
    tasks = [
        _test_first(task) if _is_test_first(each, front) else task for each, task in zip(drafts, tasks, strict=True)
    ]
    title = _title(front, body, sections["Goal"])
    groups = {task.id: draft.group for draft, task in zip(drafts, tasks, strict=True) if draft.group}
    plan = Plan(FORMAT, title, tasks, _name(path, front, title), sections, groups, notes)
    left_failing = move_failing_checks(plan, [draft.outcome for draft in drafts])
    _add_human_steps(plan, drafts, body, rest)
    if left_failing and around.has_checks:
        stop_before(plan, left_failing[0])
    links = links_in(path, text)
    plan.depends_on, plan.superseded = links.depends_on, links.superseded
    notes += _unmapped(front, plan)
    if root and any(root in command for command in tag_contents(body, "verify") + tag_contents(body, "automated")):
        notes.append(f"Commands named {root}. That is taken for the project's root, so that they test the task's code.")
    return plan


def _task(name: str, draft: TaskDraft, plan_files: list[str], root: str, notes: list[str]) -> Task:
    fields = draft.fields
    title = fields["name"] or _type(draft).partition(":")[2].replace("-", " ").capitalize()
    verify = fields.get("verify", "")
    automated = [*tag_contents(verify, "automated"), *filter(None, [fields.get("automated")])]
    is_manual = re.match("checkpoint|manual|human", _type(draft))
    files = fields.get("files")
    own, has_none = listed_paths(files or ""), files is not None and _NO_FILES.match(files)
    # What does not become a boundary or a check is kept in words.
    unread = (
        [f"Files: {files}"] if files and not has_none and (is_manual or not own) and files not in draft.body else []
    )
    unread += [fenced(unescaped(each), "sh") for each in automated if is_manual and each not in draft.body]
    text = paragraphs(title, draft.body, *unread)
    task = Task(name, text=text.replace(f"{root}/", "") if root else text, ticked=draft.done)
    if is_manual:
        return replace(task, kind="manual")
    scripts = automated or tag_contents(draft.body, "automated") or commands_among_prose(verify)
    checks, negated = checks_in(scripts, root, f"{title}\n{draft.outcome}")
    notes += [f"In task {name}, `{each}` is meant to find nothing, so it has a `!` before it." for each in negated]
    if has_none and not own and checks:
        notes.append(f"'{task.title}' names no files, so only its commands are run, with no agent.")
        return replace(task, kind="check", checks=checks)
    writes = plan_files or mentioned_paths(title) if files is None else own
    reads = [paths[0] for line in fields.get("read_first", "").split("\n") if (paths := listed_paths(line))]
    task = replace(task, writes=_relative(writes, root), reads=_relative(reads, root), checks=checks)
    return replace(task, kind="deferred") if _type(draft) == "deferred" else task


def _type(draft: TaskDraft) -> str:
    return draft.fields.get("type", "").strip("`*_ \n").casefold()


def _is_test_first(draft: TaskDraft, front: dict[str, Any]) -> bool:
    by_type = _type(draft).startswith("tdd") or str(front.get("type")).casefold() == "tdd"
    return draft.fields.get("tdd", str(by_type)).casefold() == "true"


def _in_order(drafts: list[TaskDraft], tasks: list[Task], notes: list[str]) -> list[Task]:
    """The tasks, each after the one before. GSD runs tasks in turn, whatever else they depend on."""
    ids = [task.id for task in tasks]
    position = {name: index for index, name in enumerate(ids)}
    # To depend on a heading is to depend on the last task under it.
    position = {name.partition(".")[0]: index for index, name in enumerate(ids)} | position
    # A checkpoint stops the tasks after it. With none, it need not keep the checks and the review waiting.
    last_work = max((index for index, task in enumerate(tasks) if task.kind in ("code", "check")), default=0)
    ordered = []
    for index, (draft, task) in enumerate(zip(drafts, tasks, strict=True)):
        written = draft.fields.get("depends_on") or " ".join(_DEPENDS.findall(task.title))
        named = re.findall(r"(?<![\w.-])[\w.-]*\d\w*", written)
        earlier = {name: position[name] for name in named if position.get(name, index) < index}
        notes += [
            f"Task {task.id} depends on {name}, which is no earlier task." for name in named if name not in earlier
        ]
        after = tuple(ids[each] for each in sorted({*earlier.values(), *range(max(index - 1, 0), index)}))
        ordered.append(replace(task, after=after, blocking=task.kind == "manual" and index < last_work))
    return ordered


def _add_closing_checks(tasks: list[Task], verification: str, root: str, notes: list[str]) -> None:
    """Add the whole plan's commands to its last task, since they can pass only once that task is done."""
    checks, negated = checks_in(tag_contents(verification, "automated"), root, verification)
    last = next((index for index in reversed(range(len(tasks))) if tasks[index].kind in ("code", "check")), None)
    if checks and last is not None:
        tasks[last] = replace(tasks[last], checks=tuple(as_checks([*tasks[last].checks, *checks])))
        notes += [f"`{each}` is meant to find nothing, so it has a `!` before it." for each in negated]
    elif verification:
        notes.append(
            "The closing verification has no <automated> command. The reviewer reads it; flow does not run it."
        )


def _add_human_steps(plan: Plan, drafts: list[TaskDraft], body: str, rest: str) -> None:
    """Add a task for a person after each task that asks for one. `rest` is `body` without its tasks."""
    tasks = []
    for draft, task in zip(drafts, plan.tasks, strict=True):
        steps = human_steps.human_steps(body[slice(*draft.span)], draft.outcome)
        is_asked = steps and task.kind in ("code", "check")
        tasks += [task, human_steps.as_task(f"{task.id}-human", steps, task)] if is_asked else [task]
    # In words, the closing verification often only repeats what a task asks.
    has_person = any(task.kind == "manual" for task in tasks)
    if tasks and (steps := human_steps.human_steps(rest, "" if has_person else plan.sections["Verification"])):
        tasks.append(human_steps.as_task("human", steps, plan.tasks[-1]))
    known = {task.id for task in plan.tasks}
    if added := [task.id for task in tasks if task.id not in known and task.kind == "manual"]:
        plan.notes.append(f"What a person must check is task {', '.join(added)}. The verification waits for your word.")
    plan.tasks = tasks


def _test_first(task: Task) -> Task:
    can_be_red = any(not weakness(check) for check in task.checks)
    return replace(task, tests=tuple(path for path in task.writes if can_be_red and is_test(path, [])))


def _unmapped(front: dict[str, Any], plan: Plan) -> list[str]:
    notes = []
    if plan.sections["Must haves"]:
        notes.append("must_haves are in request.md for the reviewer. They are not checked by a command.")
    if front.get("user_setup"):
        notes.append("user_setup is left to you; see the copy of the plan.")
    if str(front.get("autonomous")).casefold() == "false" and all(task.kind != "manual" for task in plan.tasks):
        notes.append("It says `autonomous: false`, but has no step for a person, so flow will not stop for one.")
    return notes


def _title(front: dict[str, Any], body: str, goal: str) -> str:
    heading = re.match(r"\s*# +(?:Plan: )?(.+)", body)
    sentence = re.split(r"\.\s|\n", goal.strip(), maxsplit=1)[0].rstrip(".")
    return " ".join(strings_in(front.get("title"))) or (heading[1] if heading else sentence)


def _name(path: str, front: dict[str, Any], title: str) -> str:
    number = re.sub(r"(?i)-?plan$", "", PurePosixPath(path).stem)
    topic = slug(re.sub(r"^[\d.]+", "", "".join(strings_in(front.get("phase"))))) or slug(title)
    return "-".join([*slug(number).split("-"), *topic.split("-")[:4]])


def _relative(paths: list[str], root: str) -> tuple[str, ...]:
    return tuple(path.removeprefix(f"{root}/") if root else path for path in paths)
