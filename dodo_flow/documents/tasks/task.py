"""The one task model. Every source of tasks is read into it, so there is one executor."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check, as_checks, check_faults
from dodo_flow.base.dag import cycles
from dodo_flow.base.errors import Fault, suggest, under
from dodo_flow.base.layout import CHANGES, LESSONS, LOCK, SPECS, STANDING_ORDERS
from dodo_flow.base.settings.agents import Profile
from dodo_flow.base.settings.faults import spelling_faults
from dodo_flow.base.settings.workflow_language import OneOrMore, TaskEntry, TaskKind, as_list

PROTECTED = (
    "flow.yaml",
    f"**/{LOCK}",
    CHANGES,
    f"{SPECS}/**/spec.md",
    "openspec/config.y*ml",
    "openspec/schemas",
    LESSONS,
    STANDING_ORDERS,
)
"""What no task may write, whatever its `writes` say, in its own root or in another."""
_USUAL_TESTS = (
    "**/test",
    "**/tests",
    "**/__tests__",
    "**/test_*",
    "**/*_test.*",
    "**/*.test.*",
    "**/*.spec.*",
    "**/conftest.py",
    "**/__snapshots__",
    "**/testdata",
    "**/*_spec.rb",
)
_USUAL_CODE = ("**/*.rs", "**/src", "**/lib")

Exemption = Literal["not red", "only tests", "tests in the code", "no tests"]
"""Why a task is not held to failing first and passing afterwards."""


class Task(Struct, frozen=True, omit_defaults=True):
    id: str
    kind: TaskKind = "code"
    text: str = ""
    ticked: bool = False
    covers: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    red: bool = True
    alters: tuple[str, ...] = ()
    proves: tuple[str, ...] = ()
    broken_until: str = ""
    blocking: bool = False
    parallel: bool = False
    profile: Profile | None = None

    @property
    def holds_up_only_the_end(self) -> bool:
        return self.kind == "manual" and not self.blocking

    @property
    def title(self) -> str:
        return self.text.strip().partition("\n")[0]

    @property
    def exemption(self) -> Exemption | None:
        if not self.red:
            return "not red"
        if any(map(holds_code_too, self.tests)):
            return "tests in the code"
        if all(is_test(path, [self]) for path in self.writes):
            return "only tests"
        return None if self.tests else "no tests"

    @property
    def alterable(self) -> list[str]:
        """The tests of other work that this task may change: those in `alters`, and test files only in `writes`."""
        others = (path for path in self.writes if not patterns.matches(path, self.tests))
        return [*self.alters, *(path for path in others if _is_one_file(path) and is_test(path, []))]

    def names(self, path: str) -> bool:
        """Whether the task's entry names exactly `path`, and not just a folder or a glob that holds the path."""
        return path in self.writes or path in self.tests


def from_entry(entry: TaskEntry) -> Task:
    return Task(
        id=entry.id,
        kind=entry.kind,
        text=entry.text,
        covers=tuple(as_list(entry.covers)),
        after=tuple(as_list(entry.after)),
        reads=_paths(entry.reads),
        writes=_paths(entry.writes),
        tests=_paths(entry.tests),
        checks=tuple(as_checks(entry.checks)),
        red=entry.red,
        alters=_paths(entry.alters),
        proves=_paths(entry.proves),
        broken_until=entry.broken_until,
        blocking=entry.blocking,
        parallel=entry.parallel,
        profile=entry.profile,
    )


def _paths(written: OneOrMore) -> tuple[str, ...]:
    return tuple("**" if path in (".", "./") else path.removeprefix("./") for path in as_list(written))


def is_protected(path: str) -> bool:
    # Folded, because macOS would write `Flow.yaml` over `flow.yaml`.
    is_elsewhere = path.startswith("../")
    return patterns.matches(path.casefold(), [f"**/{each}" for each in PROTECTED] if is_elsewhere else PROTECTED)


def is_test(path: str, tasks: Sequence[Task]) -> bool:
    return patterns.matches(path, [*_USUAL_TESTS, *(pattern for task in tasks for pattern in task.tests)])


def holds_code_too(test_path: str) -> bool:
    """Whether a path that is given as a test is a source file with tests in it, as in Rust."""
    is_source = patterns.matches(test_path, _USUAL_CODE) and not patterns.matches(test_path, _USUAL_TESTS)
    return is_source and (_is_one_file(test_path) or test_path.endswith(".rs"))


def _is_one_file(pattern: str) -> bool:
    return not patterns.is_glob(pattern) and "." in pattern.rpartition("/")[2]


def task_faults(tasks: Sequence[Task], finished: Sequence[str] = (), prefix: str = "") -> Iterator[Fault]:
    """What is wrong with a list of tasks in itself. `finished` names tasks that exist but need no entry.

    `prefix` is the root's place in its repository, up to whose top a path may climb.
    """
    position: dict[str, int] = {}
    known = {*finished, *(task.id for task in tasks)}
    for number, task in enumerate(tasks):
        if position.setdefault(task.id, number) != number:
            yield (number, "id"), f"task '{task.id}' has two entries", "Keep one."
        if "=" in task.id or task.id.split() != [task.id]:
            yield (number, "id"), f"'{task.id}' cannot be an id", "Use no spaces and no '='."
        if task.id == "batch":
            yield (number, "id"), "'batch' is flow's name for all tasks at once", "Choose another id."
        for index, other in enumerate(task.after):
            if other == task.id:
                yield ((number, "after", index), f"task '{task.id}' comes after itself", "Remove it from `after`.")
            elif other not in known:
                yield (number, "after", index), f"there is no task '{other}'", suggest(other, known)
        if task.broken_until and task.broken_until not in known - {task.id}:
            remedy = f"Name the task that makes the project's checks pass again. {suggest(task.broken_until, known)}"
            yield (number, "broken_until"), f"there is no other task '{task.broken_until}'", remedy
        yield from under([number], _known_faults(task, prefix))
    for cycle in cycles({task.id: [other for other in task.after if other != task.id] for task in tasks}):
        message = f"tasks wait for each other: {' -> '.join(cycle)}"
        yield (position[cycle[0]], "after"), message, "Remove one of these from `after`."


@lru_cache(maxsize=4096)
def _known_faults(task: Task, prefix: str) -> list[Fault]:
    """A build checks the whole plan again after each task that it lands."""
    return list(_own_faults(task, prefix))


def _own_faults(task: Task, prefix: str) -> Iterator[Fault]:
    depth = prefix.count("/")
    if task.kind == "code" and not task.writes:
        yield ((), f"task '{task.id}' has no `writes`", "List the paths that it may change, or give it a `kind`.")
    if task.kind in ("code", "check") and not task.checks:
        yield (), f"task '{task.id}' has no check", "Add a command that fails until the task is done."
    if task.proves and not task.tests:
        yield ("proves",), f"task '{task.id}' has no `tests`", "Name the tests that prove those files."
    if task.blocking and task.kind != "manual":
        yield ("blocking",), f"task '{task.id}' is not manual, so it takes no `blocking`", "Remove it."
    for key in ("writes", "tests", "reads", "alters", "proves"):
        yield from under([key], spelling_faults(getattr(task, key), prefix))
        for index, path in enumerate(getattr(task, key)):
            if not path or path.startswith(("/", "~")) or patterns.leaves_project(path, depth):
                yield (key, index), f"'{path}' is outside the project", "Give a path relative to its root."
            elif key == "writes" and is_protected(path):
                remedy = "Remove it. If the task is to edit the plan or the specs, use `kind: manual`."
                yield (key, index), f"no task may write '{path}'", remedy
    yield from under(["checks"], check_faults(task.checks, depth))
