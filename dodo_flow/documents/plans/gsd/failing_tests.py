"""Tasks that only write failing tests. flow lands no task whose checks fail, so a later task must run those tests."""

import re
import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check, as_checks
from dodo_flow.documents.plans import shell
from dodo_flow.documents.plans.plan import Plan
from dodo_flow.documents.tasks.task import Task, is_test

_TEST_FILE = re.compile(r"(?i:(?:^|[/._-])(?:tests?|specs?|e2e|fixtures?)(?:[/._-]|$))|Tests?(?:\.\w+$|/)")
_RED_TITLE = re.compile(r"\bRED\b|(?i:\bfailing\b.{0,60}\b(?:tests?|specs?)\b|\bred (?:phase|tests?)\b|\(red\)|^red\W)")
_MENDING_TITLE = re.compile(
    r"(?i)\bred.first|^\W*(?:fix|repair|mend|implement)|^\W*(?:update|remove|delete|skip)\b.{0,30}\bfailing"
    r"|\b(?:and|then) (?:fix|impl|make (?:it|them))"
)
_WRITING_TITLE = re.compile(r"(?i)\W*(?:write|add|create) (?:\w+ )?failing\b")
_FAILS = re.compile(
    r"(?<!\bno )(?<!\b0 )\b(?:and|tests?|cases|they|it|all|must|should|expected to|will|currently|now|still|but"
    r"|[1-9]),? (?:are |is )?(?:fail(?:s|ing)?|red)\b(?! (?:on|closed|fast|gracefully))"
    r"|\bfailing tests?\b|(?-i:\bRED\b)",
    re.IGNORECASE,
)
_SUPPOSING = re.compile(r"(?i)\b(?:if|when(?:ever)?|unless|would|future|breaks?|regress(?:es)?)\b")
_PASSES = re.compile(r"(?i)\b(?:pass(?:es|ing)?|green)\b")
_WANTS_FAILURE = re.compile(
    r"""^(?:cd \S+ && )?! (?!grep|test|\[|rg|git)|\$\? (?:-ne 0|!= 0|-eq 1|-gt 0)|echo ["']?RED"""
)
_PREPARES = re.compile(r"(?:(?:cd|export) [^\s;]+; *)*")
_JUDGES_ITSELF = re.compile(r"\$\?|! |\b(?:if|grep|exit)\b")
_ONLY_LOOKS = re.compile(r"(?:! )?(?:test|\[|grep|rg|ls|wc|cd|echo|cat|head)\b(?!.*\$\()|\[ ")
_TOLD = (
    "This task only writes tests, and they are meant to fail. Do not write the code that makes them pass, "
    "and do not skip them: {}."
)
_STOP = (
    "Keep the project's checks from running the tests of task {0}\n\n"
    "Those tests are meant to fail, and no task of this plan makes them pass. If the `checks` in flow.yaml run them, "
    "task {0} cannot land: move it to the plan that has the code, and import both again. Otherwise accept this task."
)


def move_failing_checks(plan: Plan, outcomes: Sequence[str]) -> list[str]:
    """Give each such task a check that its files are there, and return the ids of those that no later task mends.

    `outcomes` has what each task says must hold.
    """
    tasks = plan.tasks
    left_failing = []
    builders = [index for index, task in enumerate(tasks) if task.kind == "code" and not task.ticked]
    red = {index for index in builders if _is_red(tasks, index, outcomes[index])}
    for index in sorted(red):
        task = tasks[index]
        kept = [check for check in task.checks if _only_looks(check)]
        runs = [replace(each, run=_as_passing(each.run)) for each in task.checks if each not in kept]
        moved = [each for each in runs if each.run]
        if moved != runs:
            plan.warnings.append(f"a check of task '{task.id}' may demand that its tests fail, so it is left out")
        later = [each for each in builders if each > index and each not in red]
        green = next((each for each in later if set(moved) & set(tasks[each].checks)), max(later, default=None))
        files = [path for path in task.writes if _is_test(path) and not patterns.is_glob(path)]
        kept = kept or as_checks([" && ".join(f"test -s {shlex.quote(path)}" for path in files)])
        if green is None:
            until, when = "", "a later plan makes them pass"
            left_failing.append(task.id)
            plan.warnings.append(
                f"task '{task.id}' writes tests that are meant to fail, and no task of this plan makes them pass. "
                "It cannot land if the project's own checks run them; if so, move it to the plan that has the code"
            )
        else:
            until = tasks[green].id
            when = "a later task makes them pass"
            tasks[green] = replace(tasks[green], checks=tuple(as_checks([*tasks[green].checks, *moved])))
            plan.notes.append(f"Task {task.id} writes tests that are meant to fail, so they must pass in task {until}.")
        text = f"{task.text}\n\n{_TOLD.format(when)}"
        tasks[index] = replace(task, text=text, tests=(), checks=tuple(kept), broken_until=until)
    return left_failing


def stop_before(plan: Plan, red: str) -> None:
    """Have the task `red` wait for a person. Only they can tell, before an agent is paid, whether it can land."""
    index, task = next((index, task) for index, task in enumerate(plan.tasks) if task.id == red)
    stop = Task(f"{red}-checks", "manual", _STOP.format(red), after=task.after, blocking=True)
    plan.tasks[index : index + 1] = [stop, replace(task, after=(stop.id,))]
    plan.notes.append(f"Task {red} waits until you accept task {stop.id}, to say that `checks` leave its tests out.")


def _is_red(tasks: list[Task], index: int, outcome: str) -> bool:
    task = tasks[index]
    are_tests = [_is_test(path) for path in task.writes]
    if _MENDING_TITLE.search(task.title) or (are_tests and not any(are_tests)):
        return False
    if are_tests and all(are_tests) and _WRITING_TITLE.match(task.title):
        return True
    if re.search(r"(?i)\b(?:green|pass)\b", task.title):
        return False
    if _RED_TITLE.search(task.title):
        return True
    if not are_tests or not all(are_tests):
        return False
    if _says_they_fail(outcome) or any(_WANTS_FAILURE.search(check.run) for check in task.checks):
        return True
    # With no word on how its tests end, the task is known by the code that follows it.
    following = next((each for each in tasks[index + 1 :] if not all(map(_is_test, each.writes))), None)
    if following is None or _PASSES.search(outcome):
        return False
    is_first = all(_is_test(path) for each in tasks[:index] for path in each.writes)
    return _says_they_fail(task.text) or (is_first and not set(task.checks).isdisjoint(following.checks))


def _says_they_fail(text: str) -> bool:
    """Whether the text says that tests fail now, and not that they would if something broke."""
    sentences = re.split(r"\.\s|\n\s*[-*]|\n\n", text)
    return any(_FAILS.search(each) and not _SUPPOSING.search(each) for each in sentences)


def _is_test(path: str) -> bool:
    return is_test(path, []) or bool(_TEST_FILE.search(path))


def _only_looks(check: Check) -> bool:
    return all(_ONLY_LOOKS.match(step.strip()) for step in re.split(r"&&|[|;\n]+", shell.masked(check.run)))


def _as_passing(command: str) -> str:
    """The command that runs the tests, without what follows it to hide or to demand their failure.

    A script cannot be taken apart. One that judges the result itself gives "", as it may fail once the tests pass.
    """
    command = _PREPARES.sub(lambda steps: re.sub("; *", " && ", steps[0]), command, count=1)
    if "\n" in command or re.search(r"[({]|^\w+=\S*;|^if |^bash -c", shell.masked(command)):
        return "" if _JUDGES_ITSELF.search(command) else command
    first = command[: end.start()] if (end := re.search("[|;]", shell.masked(command))) else command
    steps = [each for each in shell.split_at("&&", first) if not re.match(r"echo\b|exit\b|false$", each)]
    runs = (each if _ONLY_LOOKS.match(each) else each.removeprefix("! ") for each in steps)
    return " && ".join(re.sub(r" 2>&1$", "", each) for each in runs)
