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
_GREEN_TITLE = re.compile(
    r"(?i)\bgreen\b|\bred.first|\bpass\b|^\W*(?:fix|repair|mend|implement)|\b(?:and|then) (?:fix|impl)"
)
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
_ONLY_LOOKS = re.compile(r"(?:! )?(?:test|\[|grep|rg|ls|wc|cd|echo|cat|head)\b(?!.*\$\()|\[ ")
_TOLD = (
    "This task only writes tests, and they are meant to fail. Do not write the code that makes them pass, "
    "and do not skip them: {}."
)


def move_failing_checks(plan: Plan, outcomes: Sequence[str]) -> None:
    """Give each such task a check that its files are there. `outcomes` has what each task says must hold."""
    tasks = plan.tasks
    builders = [index for index, task in enumerate(tasks) if task.kind == "code" and not task.ticked]
    red = {index for index in builders if _is_red(tasks, index, outcomes[index])}
    for index in sorted(red):
        task = tasks[index]
        kept = [check for check in task.checks if _only_looks(check)]
        moved = [replace(each, run=_as_passing(each.run)) for each in task.checks if each not in kept]
        later = [each for each in builders if each > index and each not in red]
        green = next((each for each in later if set(moved) & set(tasks[each].checks)), max(later, default=None))
        files = [path for path in task.writes if _is_test(path) and not patterns.is_glob(path)]
        kept = kept or as_checks([" && ".join(f"test -s {shlex.quote(path)}" for path in files)])
        if green is None:
            until, when = "", "a later plan makes them pass"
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


def _is_red(tasks: list[Task], index: int, outcome: str) -> bool:
    task = tasks[index]
    if _GREEN_TITLE.search(task.title):
        return False
    if _RED_TITLE.search(task.title):
        return True
    if not task.writes or not all(map(_is_test, task.writes)):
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
    """The command that runs the tests, without what follows it to hide or to demand their failure."""
    if "\n" in command or re.search(r"[({]|^\w+=\S*;|^if |^bash -c", shell.masked(command)):
        return command
    first = command[: end.start()] if (end := re.search("[|;]", shell.masked(command))) else command
    steps = [each for each in shell.split_at("&&", first) if not re.match(r"echo\b|exit\b|false$", each)]
    runs = (each if _ONLY_LOOKS.match(each) else each.removeprefix("! ") for each in steps)
    return " && ".join(re.sub(r" 2>&1$", "", each) for each in runs)
