"""A GSD `PLAN.md`, and plans in plain Markdown that are laid out like one."""

import re
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from dodo_flow.base.commands import Check, as_checks
from dodo_flow.documents.markdown.structure import LIST_MARKER, outline
from dodo_flow.documents.plans import shell
from dodo_flow.documents.plans.gsd_prose import front_and_body, sections_in
from dodo_flow.documents.plans.gsd_tasks import TaskDraft, drafts_in, tag_contents, unescaped
from dodo_flow.documents.plans.paths import listed_paths, mentioned_paths
from dodo_flow.documents.plans.plan import Plan, Surroundings, fenced, paragraphs, slug
from dodo_flow.documents.plans.remainder import without
from dodo_flow.documents.tasks.task import Task, is_test
from dodo_flow.documents.tasks.weak_checks import weakness

FORMAT = "GSD plan"

_NO_FILES = re.compile(
    r"(?i)[-–—\s]*+$|[\W_]*+(?:none|n/a|no (?:\w+ )?(?:files?|changes?)|(?:verification|read).only)\b"
)


def read(path: str, text: str, around: Surroundings) -> Plan:
    notes: list[str] = []
    front, body = front_and_body(path, text, notes)
    drafts = drafts_in(body)
    sections = sections_in(without(body, (draft.span for draft in drafts)), front)
    files = listed_paths("\n".join(_strings(front.get("files_modified"))))
    named = [*files, *(each for draft in drafts for each in listed_paths(draft.fields.get("files", "")))]
    root = shell.authors_root(body, named, around)
    tasks = _in_order(drafts, [_task(draft, files, root, notes) for draft in drafts], notes)
    _add_closing_checks(tasks, sections["Verification"], root, notes)
    tasks = [
        _test_first(task) if _is_test_first(each, front) else task for each, task in zip(drafts, tasks, strict=True)
    ]
    notes += _unmapped(front, sections)
    if root and any(root in command for command in tag_contents(body, "verify") + tag_contents(body, "automated")):
        notes.append(f"Commands named {root}. That is taken for the project's root, so that they test the task's code.")
    title = _title(front, body, sections["Goal"])
    number = re.sub(r"(?i)-?plan$", "", PurePosixPath(path).stem)
    topic = slug(re.sub(r"^[\d.]+", "", "".join(_strings(front.get("phase"))))) or slug(title)
    name = "-".join([*slug(number).split("-"), *topic.split("-")[:4]])
    return Plan(FORMAT, title, tasks, name, sections, notes=notes)


def _task(draft: TaskDraft, plan_files: list[str], root: str, notes: list[str]) -> Task:
    fields = draft.fields
    name = fields["name"] or _type(draft).partition(":")[2].replace("-", " ").capitalize()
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
    text = paragraphs(name, draft.body, *unread)
    task = Task(fields.get("id", "").strip(), text=text.replace(f"{root}/", "") if root else text, ticked=draft.done)
    if is_manual:
        return replace(task, kind="manual")
    checks = _checks(automated or tag_contents(draft.body, "automated") or _commands_among_prose(verify), root)
    if has_none and not own and checks:
        notes.append(f"'{task.title}' names no files, so only its commands are run, with no agent.")
        return replace(task, kind="check", checks=checks)
    writes = plan_files or mentioned_paths(name) if files is None else own
    reads = [paths[0] for line in fields.get("read_first", "").split("\n") if (paths := listed_paths(line))]
    return replace(task, writes=_relative(writes, root), reads=_relative(reads, root), checks=checks)


def _type(draft: TaskDraft) -> str:
    return draft.fields.get("type", "").strip("`*_ \n").casefold()


def _is_test_first(draft: TaskDraft, front: dict[str, Any]) -> bool:
    by_type = _type(draft).startswith("tdd") or str(front.get("type")).casefold() == "tdd"
    return draft.fields.get("tdd", str(by_type)).casefold() == "true"


def _commands_among_prose(verify: str) -> list[str]:
    """The plain commands in `verify` that must succeed. `grep x` that "finds nothing" must not become a check."""
    document = outline(verify)
    scripts = (fence.body for fence in document.fences if fence.info in ("", "sh", "bash", "shell"))
    firsts = ((script, next(iter(shell.commands_in(script)), "").removeprefix("set -e\n")) for script in scripts)
    found = [script for script, first in firsts if shell.is_command(first.partition("\n")[0])]
    lines = []
    for line in document.visible.split("\n"):
        line = re.sub(rf"^\s*(?:{LIST_MARKER}\s+)?(?:\[.\]\s+)?", "", line).strip()
        quoted = re.fullmatch(
            r"(?i)(?:run:? )?`([^`]+)`(?:\W+(?:pass|succe|compiles|builds|exits (?:with )?0)[^`]*)?\.?", line
        )
        lines += [command] if shell.is_command(command := quoted[1] if quoted else line) else []
    return [*found, "\n".join(lines)]  # Together, as one may be a `cd` for the next.


def _checks(scripts: list[str], root: str) -> tuple[Check, ...]:
    checks: list[Check | str] = []
    for script in (unescaped(each).strip() for each in scripts):
        fences = outline(script).fences
        script = fences[0].body if fences else re.sub(r"^`([^`]+)`$", r"\1", script)
        if not re.match(r"(?i)(missing|n/a|none|manual)(?![\w/=-]|\.\w)", script):
            checks += [shell.for_sh(shell.within_workspace(each, root)) for each in shell.commands_in(script)]
    return tuple(as_checks(checks))


def _in_order(drafts: list[TaskDraft], tasks: list[Task], notes: list[str]) -> list[Task]:
    """The tasks with ids, each after the one before. GSD runs tasks in turn, whatever else they depend on."""
    ids = [task.id for task in tasks]
    if "" in ids or len(set(ids)) < len(ids):
        ids = [str(number) for number in range(1, len(tasks) + 1)]
    position = {name: index for index, name in enumerate(ids)}
    # A checkpoint stops the tasks after it. With none, it need not keep the checks and the review waiting.
    last_work = max((index for index, task in enumerate(tasks) if task.kind != "manual"), default=0)
    ordered = []
    for index, (draft, task) in enumerate(zip(drafts, tasks, strict=True)):
        named = re.findall(r"(?<![\w.-])[\w.-]*\d\w*", draft.fields.get("depends_on", ""))
        earlier = {name for name in named if position.get(name, index) < index}
        notes += [
            f"Task {ids[index]} depends on {name}, which is no earlier task." for name in named if name not in earlier
        ]
        after = sorted({*earlier, *ids[max(index - 1, 0) : index]}, key=position.__getitem__)
        blocking = task.kind == "manual" and index < last_work
        ordered.append(replace(task, id=ids[index], after=tuple(after), blocking=blocking))
    return ordered


def _add_closing_checks(tasks: list[Task], verification: str, root: str, notes: list[str]) -> None:
    """Add the whole plan's commands to its last task, since they can pass only once that task is done."""
    checks = _checks(tag_contents(verification, "automated"), root)
    last = next((index for index in reversed(range(len(tasks))) if tasks[index].kind != "manual"), None)
    if checks and last is not None:
        tasks[last] = replace(tasks[last], checks=tuple(as_checks([*tasks[last].checks, *checks])))
    elif verification:
        notes.append(
            "The closing verification has no <automated> command. The reviewer reads it; flow does not run it."
        )


def _test_first(task: Task) -> Task:
    can_be_red = any(not weakness(check) for check in task.checks)
    return replace(task, tests=tuple(path for path in task.writes if can_be_red and is_test(path, [])))


def _unmapped(front: dict[str, Any], sections: dict[str, str]) -> list[str]:
    notes = []
    if others := _strings(front.get("depends_on")):
        notes.append(f"It depends on other plans ({', '.join(others)}). Import and build those first.")
    if sections["Must haves"]:
        notes.append("must_haves are in request.md for the reviewer. They are not checked by a command.")
    if front.get("user_setup"):
        notes.append("user_setup is left to you; see the copy of the plan.")
    return notes


def _title(front: dict[str, Any], body: str, goal: str) -> str:
    heading = re.match(r"\s*# +(?:Plan: )?(.+)", body)
    sentence = re.split(r"\.\s|\n", goal.strip(), maxsplit=1)[0].rstrip(".")
    return " ".join(_strings(front.get("title"))) or (heading[1] if heading else sentence)


def _relative(paths: list[str], root: str) -> tuple[str, ...]:
    return tuple(path.removeprefix(f"{root}/") if root else path for path in paths)


def _strings(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
