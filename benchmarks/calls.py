"""Agent calls over a day of edits to a 20-task change: flow beside make and plain doit, with one scripted agent."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from tests.support.project import isolated_environment
from tests.support.sflow import AGENT, CHANGE, CONTRACT, DESIGN, SPEC, TASKS, Scenario

FUNCTIONS = [f"f{number}" for number in range(1, 21)]
REQUEST, BRIEF, PROPOSAL, REPORT = (f"{CHANGE}/{name}.md" for name in ("request", "brief", "proposal", "VERIFICATION"))


class Rule(NamedTuple):
    output: str
    inputs: list[str]
    command: str


def rules(project: Scenario) -> list[Rule]:
    """sflow's graph by files. Tasks leave stamps, so that an edit to code costs a peer nothing either."""

    def call(target: str, role: str = "spec-writer", outputs: str = "") -> str:
        variables = f"FLOW_CHANGE_DIR={CHANGE} FLOW_TARGET={target} FLOW_ROLE={role} FLOW_OUTPUTS={outputs}"
        agent = shlex.join([sys.executable, "-S", str(AGENT)])
        return f"FLOW_MODE=revise FLOW_ATTEMPT=1 {variables} {agent} </dev/null >/dev/null"

    functions = re.findall(r"Build (\w+)", project.read(TASKS)) if project.exists(TASKS) else []
    plan = [PROPOSAL, SPEC, DESIGN, TASKS, CONTRACT]
    tasks = [
        Rule(
            f"{name}.done",
            [SPEC, TASKS, CONTRACT],
            f"{call(f'task:{name}', 'build-executor', f'calc/{name}.sh')} && sh tests/{name}.sh"
            f" && {call(f'task:{name}', 'code-reviewer')} && cat calc/{name}.sh >{name}.done",
        )
        for name in functions
    ]
    built = [*plan, *(task.output for task in tasks)]
    return [
        Rule(REPORT, [*built, "review.done"], call("verification", "release-archivist")),
        Rule("review.done", built, call("review", "code-reviewer")),
        *tasks,
        Rule(CONTRACT, plan[:-1], call("contract")),
        Rule(TASKS, [SPEC, DESIGN], call("tasks")),
        Rule(DESIGN, [PROPOSAL, SPEC], call("design")),
        Rule(SPEC, [PROPOSAL], call("specs")),
        Rule(PROPOSAL, [BRIEF], call("proposal")),
        Rule(BRIEF, [REQUEST], call("brief")),
    ]


def with_make(project: Scenario) -> None:
    """The plan is built first, since it says which tasks there are."""
    for goal in (CONTRACT, REPORT):
        text = "".join(
            f"{out}: {' '.join(inputs)}\n\t{command} && touch $@\n" for out, inputs, command in rules(project)
        )
        project.write("Makefile", text.encode())
        subprocess.run(["make", goal], cwd=project.root, check=True, capture_output=True)


def with_doit(project: Scenario) -> None:
    for goal in (CONTRACT, REPORT):
        tasks = [
            {"name": out, "targets": [out], "file_dep": inputs, "actions": [f"{command} && touch {out}"]}
            for out, inputs, command in rules(project)
        ]
        project.write("dodo.py", f"def task_build():\n    yield from {tasks!r}\n")
        subprocess.run([sys.executable, "-B", "-m", "doit", goal], cwd=project.root, check=True, capture_output=True)


def with_flow(project: Scenario) -> None:
    """The person approves what is put to them, and keeps their own version where an agent would undo it."""
    while project.flow("build", exit=None).returncode:
        waiting = next(name for name, status in project.statuses().items() if status == "waiting")
        project.flow(*(["approve", "--yes"] if waiting == "approval" else ["accept", waiting]))


class Edit(NamedTuple):
    title: str
    make: Callable[[Scenario], object]
    leaves: tuple[str, str] | None = None
    """A file, and the words in it that must last."""


def _appending(path: str, text: str) -> Callable[[Scenario], object]:
    return lambda project: project.write(path, project.read(path) + text)


def _switch_branch_and_back(project: Scenario) -> None:
    project.git("switch", "-q", "--detach", project.git("rev-list", "--max-parents=0", "HEAD"))
    project.git("switch", "-q", "main")


def _clone_afresh(project: Scenario) -> None:
    clone = project.clone()
    shutil.rmtree(project.root)
    clone.root.rename(project.root)


_EXTRA = "### Requirement: extra\n\n`extra()` SHALL return 99.\n\n#### Scenario: Called\n\n- **WHEN** a\n- **THEN** b\n"
EDITS = [
    Edit("Save the spec unchanged", lambda project: (project.root / SPEC).touch()),
    Edit("Edit a requirement", lambda project: project.replace(SPEC, "return 7.", "return 70.")),
    Edit("Take that back", lambda project: project.replace(SPEC, "return 70.", "return 7.")),
    Edit("Add a note to the design", _appending(DESIGN, "\nWe stay on POSIX sh.\n"), (DESIGN, "POSIX")),
    Edit("Run a formatter", lambda project: project.replace(SPEC, "- **", "* **")),
    Edit("Edit another requirement", lambda project: project.replace(SPEC, "return 9.", "return 90."), (SPEC, "90.")),
    Edit("Add a sentence to the request", _appending(REQUEST, "\nIt is for the shop.\n"), (REQUEST, "shop")),
    Edit("Add a sentence to the proposal", _appending(PROPOSAL, "\nSales asked for it.\n"), (PROPOSAL, "Sales")),
    Edit("Add a requirement", _appending(SPEC, _EXTRA), (SPEC, "extra()")),
    Edit("Comment the code", _appending("calc/f3.sh", "# Three, by law.\n"), ("calc/f3.sh", "by law")),
    Edit("Switch branch and back", _switch_branch_and_back),
    Edit("Clone afresh", _clone_afresh),
]


def day_with(build: Callable[[Scenario], None]) -> list[int]:
    """The calls for each edit, their sum, and how many edits were lost."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with mock.patch.dict(os.environ, isolated_environment(folder) | {"FLOW_TEST_AGENT": name}, clear=True):
            project = Scenario(folder / "project")
            project.write(".gitignore", ".doit.db*\n")
            project.start(FUNCTIONS, limits={"calls": 1000})
            calls = []
            for edit in [Edit("The first build", lambda _: None), *EDITS]:
                edit.make(project)
                build(project)
                calls.append(len(project.calls()))
                project.git("add", "-A")
                project.git("commit", "-q", "--allow-empty", "-m", edit.title)
            kept = (edit.leaves for edit in EDITS if edit.leaves)
            return [*calls[1:], sum(calls[1:]), sum(words not in project.read(path) for path, words in kept)]


def main() -> None:
    columns = [day_with(build) for build in (with_flow, with_make, with_doit)]
    print("| Calls after | flow | make | doit |\n|---|--:|--:|--:|")
    titles = [*(edit.title for edit in EDITS), "**All twelve**", "**Hand edits lost**"]
    for title, *figures in zip(titles, *columns, strict=True):
        print(f"| {title} | {' | '.join(map(str, figures))} |")
    ours, *peers = (column[-2] for column in columns)
    print(f"\nThe best peer makes {min(peers) / ours:.1f} times as many calls.")


if __name__ == "__main__":
    main()
