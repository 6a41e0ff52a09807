"""What `PLAN.md` is held to. `strict` is for a plan that flow generated; to a person, those rules are advice."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding, Level, suggest
from dodo_flow.documents.markdown.structure import line_at, outline
from dodo_flow.documents.tasks.task import task_faults
from dodo_flow.documents.tasks.weak_checks import weakness
from dodo_flow.workflows.iflow.context import LockedDecision, mentioned
from dodo_flow.workflows.iflow.plan import COMMAND, MAX_TASKS, TASK_ID, PlanEntry, number_in, type_of, without_remarks

MAX_FILES, MAX_SCORE = 8, 15

_LARGE_FILES, _LARGE_SCORE = 5, 11
_TYPES = ("auto", "tdd", "checkpoint")
_FIELDS = {"after": "depends on", "writes": "files", "tests": "files", "checks": "verification"}
_IN_PLAN_WORDS = {"`after`": "Depends On", "`writes`": "Files", "give it a `kind`": "write 'Files: none'"}
_SHRINKING = re.compile(
    r"(?i)(?<![\w/.-])(?:v1|for\s+now|placeholder|stub(?:bed)?|hard-?coded|future\s+enhancement|TODO|TBD"
    r"|(?:simplified|basic|minimal|static)\s+version|(?:wired?|added|done|implemented)\s+(?:up\s+)?later"
    r"|in\s+a\s+(?:later|future)\s+(?:phase|cycle|iteration))(?![\w/-]|\.\w)"
)

_Fault = tuple[str, str, str]
"""The label of the field, the message and the remedy."""


def check_tasks(path: str, text: str, entries: Sequence[PlanEntry], prefix: str = "") -> list[Finding]:
    """What would stop the tasks from being built and proven as they are written."""
    if not 1 <= len(entries) <= MAX_TASKS:
        remedy = f"Give from 1 to {MAX_TASKS}, each under a heading such as '### Task 1: Add the model'."
        return [Finding(path, 1, f"the plan has {'too many' if entries else 'no'} tasks", remedy)]
    findings = list(_stray_commands(path, text, entries))
    for (number, *where), message, remedy in task_faults([each.task for each in entries], prefix=prefix):
        assert isinstance(number, int)
        for theirs, ours in _IN_PLAN_WORDS.items():
            message, remedy = message.replace(theirs, ours), remedy.replace(theirs, ours)
        label = _FIELDS.get(str(where[0]), "") if where else ""
        findings.append(_at(path, entries[number], (label, message, remedy)))
    findings += [_at(path, entry, fault) for entry in entries for fault in _own_faults(entry)]
    return sorted(findings, key=lambda finding: finding.line)


def check_coverage(
    path: str, entries: Sequence[PlanEntry], decisions: Sequence[LockedDecision], context: str
) -> list[Finding]:
    """Findings for locked decisions that no task covers, and for unknown ones. A checkpoint covers nothing."""
    locked = {each.number for each in decisions}
    named = [(entry, mentioned(f"{entry.block.title[2]} {entry.block.prose()}")) for entry in entries]
    covered = {number for entry, numbers in named if entry.task.kind != "manual" for number in numbers}
    remedy = "Name it under Decisions in the task that carries it out."
    findings = [
        Finding(path, 1, f"no task covers the locked decision {each.id} ({context}:{each.line})", remedy)
        for each in decisions
        if each.number not in covered
    ]
    for entry, numbers in named:
        unknown = (f"{context} locks no decision D-{number:02}" for number in numbers if number not in locked)
        findings += [_at(path, entry, ("decisions", message, "Correct it, or remove it.")) for message in unknown]
    return findings


def check_ambition(path: str, text: str, entries: Sequence[PlanEntry], asked: str, *, strict: bool) -> list[Finding]:
    """Findings for a shrunken scope, weak checks and large tasks. A phrase that people used in `asked` is allowed."""
    level: Level = "ERROR" if strict else "WARNING"
    allowed = {_folded(phrase) for phrase in _SHRINKING.findall(asked)}
    findings = []
    for number, line in enumerate(outline(text).visible.split("\n"), 1):
        for phrase in _SHRINKING.findall(re.sub(r"`[^`]*`", "", line)):
            if _folded(phrase) not in allowed:
                remedy = "Plan all that was asked for, in more tasks if need be. If it is a name, put it in backticks."
                findings.append(Finding(path, number, f"'{phrase}' shrinks the scope", remedy, level))
    for entry in entries:
        task = entry.task
        for why in filter(None, map(weakness, task.checks)):
            fault = ("verification", f"a command of task {task.id} {why}", "Leave its exit status alone.")
            findings.append(_at(path, entry, fault, level))
        if wide := next((each for each in task.writes if patterns.is_glob(each) or each.endswith("/")), None):
            fault = ("files", f"'{wide}' hides the size of task {task.id}", "Name each file.")
            findings.append(_at(path, entry, fault, level))
        is_large = len(task.writes) >= _LARGE_FILES or number_in(entry.block["score"]) >= _LARGE_SCORE
        if is_large and not _is_too_large(entry):
            findings.append(_at(path, entry, ("files", f"task {task.id} is large", "Split it if you can."), "WARNING"))
    return findings


def _own_faults(entry: PlanEntry) -> Iterator[_Fault]:
    task, block = entry.task, entry.block
    if type_of(block) not in _TYPES:
        yield "type", f"there is no type '{type_of(block)}'", suggest(type_of(block), _TYPES)
    if task.red and task.kind == "code" and not task.tests:
        yield "files", f"task {task.id} is tdd, and has no test file", "Add one, such as tests/test_NAME.py."
    if task.kind == "manual" and task.checks:
        yield "verification", "a checkpoint runs no command", "Move it to a task of its own, with 'Files: none'."
    if any(check.run.startswith("MISSING") for check in task.checks):
        yield "verification", f"task {task.id} has no real command", "Have the task write the test, and run that."
    if not _is_plain_list(block["depends on"]):
        yield "depends on", f"the dependencies of task {task.id} cannot be read", "Write 'Task 1, Task 2' or 'none'."
    if "``" in block["files"] or any(line.count("`") % 2 for line in block["files"].split("\n")):
        yield "files", f"the files of task {task.id} have a stray backtick", "Put each name between two."
    for label in (each.label for each in block.fields if re.fullmatch("depend(?:s|enc(?:y|ies))", each.label)):
        yield label, f"'{label.capitalize()}' sets no order", "Call it 'Depends On'."
    if _is_too_large(entry):
        remedy = f"Split it into tasks of at most {MAX_FILES} files and a score of {MAX_SCORE}."
        yield "files", f"task {task.id} is too large", remedy


def _is_plain_list(dependencies: str) -> bool:
    """Whether `dependencies` holds only task numbers. Part of a range or a name would be passed over."""
    bare = re.sub(r"(?i)\b(?:tasks?|and|none|n/a)\b", "", without_remarks(dependencies))
    return not re.search(r"\d *[-–] *\d", bare) and not re.search(r"\w", TASK_ID.sub("", bare))


def _is_too_large(entry: PlanEntry) -> bool:
    is_extra_large = re.match(r"(?i)[\W_]*XL", entry.block["complexity"])
    return len(entry.task.writes) > MAX_FILES or number_in(entry.block["score"]) > MAX_SCORE or bool(is_extra_large)


def _stray_commands(path: str, text: str, entries: Sequence[PlanEntry]) -> Iterator[Finding]:
    """Findings for commands that would never run, or that stand where an approval would ignore their formatting."""
    fields = (field for entry in entries for field in entry.block.fields if field.label == "verification")
    verifying = [edge for field in fields for edge in (field.start, field.end)]
    fenced = [edge for fence in outline(text).fences for edge in (fence.start, fence.end)]
    for opening in re.finditer(r"(?i)<automated>(?!`)", text):
        start, line = opening.start(), line_at(text, opening.start())
        if not (command := COMMAND.match(text, start)):
            yield Finding(path, line, "<automated> is never closed", "End the command with </automated>.")
        elif not bisect_right(verifying, start) % 2:
            remedy = "Put it under a task's Verification. A task with 'Files: none' only runs commands."
            yield Finding(path, line, "this command would never be run", remedy)
        elif not bisect_right(fenced, start) % 2 and (text[start - 1] != "`" or "\n" in command[0]):
            yield Finding(path, line, "this command is not in a fence", "Put a line of ``` above it and below it.")


def _at(path: str, entry: PlanEntry, fault: _Fault, level: Level = "ERROR") -> Finding:
    label, message, remedy = fault
    return Finding(path, (entry.block.field(label) or entry.block).line, message, remedy, level)


def _folded(phrase: str) -> str:
    return " ".join(phrase.casefold().split())
