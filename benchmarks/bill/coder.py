"""A diligent coder, scripted. It reads what a piece of work needs, unless that text is in its context.

It learns what is asked from the latest prompt alone: from flow's heading for each target, the word `"verdict"`, or the
name of one of OpenSpec's commands.
"""

import re
from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace

from benchmarks.bill.workload import DOCUMENTS, NAME, SPEC, Task, Workload

_HEADING = re.compile(r"^# (\S+), for the change in \S+$", re.MULTILINE)
_OPENSPEC_COMMAND = re.compile(r"(?:/opsx:|\$openspec-)(propose|apply|update)")
# A line number, a diff's sign and a tick are no part of a line's text.
_MARGIN = re.compile(r"^(?:\d+\t)?[-+ \t]*(?:\[[ x]\] )?", re.MULTILINE)
_PLAN = ("proposal", "specs", "design", "tasks")
_MADE_FROM = {
    "specs": ["proposal"],
    "design": ["proposal", "specs"],
    "tasks": ["specs", "design"],
    "contract": list(_PLAN),
}


@dataclass
class Read:
    path: str


@dataclass
class Write:
    path: str
    text: str


@dataclass
class Edit:
    path: str
    old: str
    new: str


@dataclass
class Run:
    command: str


@dataclass
class Say:
    text: str


@dataclass
class Verdict:
    value: dict[str, object]


Step = Read | Write | Edit | Run | Say | Verdict
Work = Generator[list[Step], None, None]
"""Each item is one reply of the model."""


def is_a_request(text: str) -> bool:
    """A program also adds reminders of its own to a tool's result."""
    return bool(_HEADING.search(text))


def _lines(text: str) -> set[str]:
    return set(_MARGIN.sub("", text).splitlines()) - {""}


class Coder:
    """The answer to one prompt. The provider keeps `context` and `failure` up to date between replies."""

    def __init__(self, workload: Workload) -> None:
        self.context = ""
        self.failure = ""
        """What the last tool said, if it failed."""
        self.role = "plan"
        self._workload = workload
        self._files = workload.files
        self._before = replace(workload, edited=False).files
        self._due = [workload.edited_task] if workload.edited else workload.tasks

    def answer(self, prompt: str) -> Work:
        wants_verdict = '"verdict"' in prompt
        if targets := _HEADING.findall(prompt):
            for target in targets:
                yield from self._make(target, prompt, wants_verdict=wants_verdict)
        elif command := _OPENSPEC_COMMAND.search(prompt):
            yield from {"propose": self._propose, "apply": self._apply, "update": self._update}[command[1]]()
        elif wants_verdict:
            yield from self._review(self._due)
        else:
            raise RuntimeError(f"The coder cannot tell what this asks for:\n{prompt[:3000]}")
        if wants_verdict:
            yield [Verdict({"verdict": "pass", "findings": []})]
        yield [Say("That is done. I kept to the files that were named, and found nothing that needs a decision.")]

    def _make(self, target: str, prompt: str, *, wants_verdict: bool) -> Work:
        if target.startswith("task:"):
            tasks = self._workload.tasks
            named = [task for task in tasks if target == f"task:{task.id}"]
            named = named or [task for task in tasks if task.check in prompt]
            if wants_verdict:
                yield from self._review(named)
            else:
                for task in named:
                    yield from self._build(task)
        elif target == "review":
            yield from self._review(self._due)
        elif target == "verification":
            yield from self._review(self._due, role="verify")
            yield from self._put(DOCUMENTS[target])
        else:
            yield from self._plan(target)

    def _plan(self, name: str) -> Work:
        self.role = "plan"
        if self._workload.edited:
            yield from self._know([DOCUMENTS[name]], about=self._due)
        else:
            sources = [DOCUMENTS[each] for each in _MADE_FROM.get(name, [])]
            yield from self._know([*sources, *self._workload.modules_to_plan])
        yield from self._put(DOCUMENTS[name])

    def _build(self, task: Task) -> Work:
        self.role = "build"
        own = task.files if self._workload.edited else ()
        yield from self._know([DOCUMENTS["design"], *task.modules, *own], about=[task])
        yield from self._put(task.test)
        yield [Run(task.check)]
        yield from self._put(task.code)
        yield from self._use(Run(task.check))

    def _review(self, tasks: list[Task], role: str = "review") -> Work:
        self.role = role
        judged = [path for task in tasks for path in task.files]
        yield from self._know([*tasks[0].modules, *judged], about=tasks, is_built=True)

    def _propose(self) -> Work:
        yield from self._openspec("list --json", "context --json")
        yield from self._use(Read("openspec/config.yaml"))
        yield from self._openspec(f"new change {NAME}", f"status --change {NAME} --json")
        for name in _PLAN:
            yield from self._openspec(f"instructions {name} --change {NAME} --json")
            yield from self._plan(name)
            yield from self._openspec(f"status --change {NAME}{' --json' * (name != _PLAN[-1])}")

    def _apply(self) -> Work:
        self.role = "build"
        yield from self._openspec(f"status --change {NAME} --json", f"instructions apply --change {NAME} --json")
        yield from self._know(DOCUMENTS[name] for name in _PLAN)
        for task in self._due:
            yield from self._build(task)
            yield from self._edit(Edit(DOCUMENTS["tasks"], f"- [ ] {task.item}", f"- [x] {task.item}"))

    def _update(self) -> Work:
        yield from self._openspec(f"status --change {NAME} --json")
        yield from self._know(DOCUMENTS[name] for name in _PLAN)
        for task in self._due:
            yield from self._edit(Edit(DOCUMENTS["tasks"], f"- [x] {task.item}", f"- [ ] {task.item}"))

    def _openspec(self, *commands: str) -> Work:
        for command in commands:
            yield from self._use(Run(f"openspec {command}"))

    def _know(self, paths: Iterable[str], about: Iterable[Task] = (), *, is_built: bool = False) -> Work:
        """Read those of `paths` that the context lacks, and the spec if it lacks a requirement of `about`."""
        known = _lines(self.context)
        texts = self._files if is_built else self._before | {SPEC: self._files[SPEC]}
        lacking = [path for path in paths if not _lines(texts[path]) <= known]
        lacking += [SPEC for task in about if not _lines(task.requirement) <= known]
        reads = [Read(path) for path in dict.fromkeys(lacking)]
        for together in ([read] for read in reads) if self._workload.one_tool_a_turn else filter(None, [reads]):
            yield from self._use(*together)

    def _put(self, path: str) -> Work:
        """Write a new file whole. In an old one, change the lines that the edit bears on."""
        if not self._workload.edited:
            yield from self._use(Write(path, self._files[path]))
            return
        for old, new in zip(self._before[path].splitlines(), self._files[path].splitlines(), strict=True):
            if old != new and path != SPEC:
                yield from self._know([path])
                yield from self._edit(Edit(path, old, new))

    def _edit(self, edit: Edit) -> Work:
        yield [edit]
        if self.failure:
            # A program may insist that a file be read with its own tool first.
            yield from self._use(Read(edit.path))
            yield from self._use(edit)

    def _use(self, *steps: Step) -> Work:
        yield list(steps)
        if self.failure:
            raise RuntimeError(f"{str(steps)[:200]} failed: {self.failure}")
