"""flow and its peers, each bringing one change up to date with the same scripted agent."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import yaml

from benchmarks.tools import DVC, SPECIFY, dvc_environment
from tests.support.project import isolated_environment
from tests.support.sflow import AGENT, CHANGE, CONTRACT, DESIGN, SPEC, TASKS, Scenario

FUNCTIONS = [f"f{number}" for number in range(1, 21)]
REQUEST, BRIEF, PROPOSAL, REPORT = (f"{CHANGE}/{name}.md" for name in ("request", "brief", "proposal", "VERIFICATION"))


@contextlib.contextmanager
def new_project(functions: Sequence[str] = FUNCTIONS) -> Iterator[Scenario]:
    """A request for these functions, with nothing built yet. Child processes see none of the user's settings."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        variables = isolated_environment(home) | dvc_environment(home) | {"FLOW_TEST_AGENT": name}
        with mock.patch.dict(os.environ, variables, clear=True):
            project = Scenario(home / "project")
            project.write(".gitignore", ".doit.db*\n")
            yield project.start(functions, limits={"calls": 1000})


class Builder:
    def __init__(self, project: Scenario) -> None:
        self.project = project

    def build(self) -> None:
        raise NotImplementedError

    def hear_of(self, path: str, *, reworded: bool) -> None:
        """What a careful person tells the tool after editing a file."""

    def run(self, *argv: str) -> None:
        done = subprocess.run(argv, cwd=self.project.root, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{shlex.join(argv)} exited {done.returncode}:\n{done.stdout}{done.stderr}")


class Flow(Builder):
    def build(self) -> None:
        """The person approves what is put to them, and keeps their own version where an agent would undo it."""
        while self.project.flow("build", exit=None).returncode:
            waiting = next(name for name, status in self.project.statuses().items() if status == "waiting")
            self.project.flow(*(["approve", "--yes"] if waiting == "approval" else ["accept", waiting]))


class Rule(NamedTuple):
    output: str
    inputs: list[str]
    command: str
    code: Sequence[str] = ()


def _call(target: str, role: str = "spec-writer", outputs: str = "") -> str:
    variables = f"FLOW_CHANGE_DIR={CHANGE} FLOW_TARGET={target} FLOW_ROLE={role} FLOW_OUTPUTS={outputs}"
    agent = shlex.join([sys.executable, "-S", str(AGENT)])
    return f"FLOW_MODE=revise FLOW_ATTEMPT=1 {variables} {agent} </dev/null >/dev/null"


class FileGraph(Builder):
    """sflow's graph by files. Tasks leave stamps, so that an edit to code costs a peer nothing either."""

    def build(self) -> None:
        """The plan is built first, since it says which tasks there are."""
        for goal in (CONTRACT, REPORT):
            self.make(goal)

    def make(self, goal: str) -> None:
        raise NotImplementedError

    def rules(self) -> list[Rule]:
        functions = re.findall(r"Build (\w+)", self.project.read(TASKS)) if self.project.exists(TASKS) else []
        plan = [PROPOSAL, SPEC, DESIGN, TASKS, CONTRACT]
        tasks = [
            Rule(
                f"{name}.done",
                [SPEC, TASKS, CONTRACT],
                f"{_call(f'task:{name}', 'build-executor', f'calc/{name}.sh')} && sh tests/{name}.sh"
                f" && {_call(f'task:{name}', 'code-reviewer')} && cat calc/{name}.sh >{name}.done",
                (f"calc/{name}.sh", f"tests/{name}.sh"),
            )
            for name in functions
        ]
        built = [*plan, *(task.output for task in tasks)]
        rules = [
            Rule(REPORT, [*built, "review.done"], _call("verification", "release-archivist")),
            Rule("review.done", built, _call("review", "code-reviewer")),
            *tasks,
            Rule(CONTRACT, plan[:-1], _call("contract")),
            Rule(TASKS, [SPEC, DESIGN], _call("tasks")),
            Rule(DESIGN, [PROPOSAL, SPEC], _call("design")),
            Rule(SPEC, [PROPOSAL], _call("specs")),
            Rule(PROPOSAL, [BRIEF], _call("proposal")),
            Rule(BRIEF, [REQUEST], _call("brief")),
        ]
        return [rule._replace(command=f"{rule.command} && touch {rule.output}") for rule in rules]


class Make(FileGraph):
    def make(self, goal: str) -> None:
        text = "".join(f"{rule.output}: {' '.join(rule.inputs)}\n\t{rule.command}\n" for rule in self.rules())
        self.project.write("Makefile", text.encode())
        self.run("make", goal)


class Doit(FileGraph):
    def make(self, goal: str) -> None:
        tasks = [
            {"name": rule.output, "targets": [rule.output], "file_dep": rule.inputs, "actions": [rule.command]}
            for rule in self.rules()
        ]
        self.project.write("dodo.py", f"def task_build():\n    yield from {tasks!r}\n")
        self.run(sys.executable, "-B", "-m", "doit", goal)


class Dvc(FileGraph):
    """With the run cache, which is off for outputs that are `persist` or `cache: false`, so none is.

    The cache is outside the repository, where a new clone finds it. Code is an output, or the run cache would restore
    a task's stamp without its work.
    """

    def __init__(self, project: Scenario) -> None:
        super().__init__(project)
        self.run(DVC, "init")
        self.run(DVC, "cache", "dir", str(project.root.with_name("dvc-cache")))

    def hear_of(self, path: str, *, reworded: bool) -> None:
        """Or else `dvc repro` would put the cached version back."""
        for rule in self.rules():
            if path in (rule.output, *rule.code):
                self.run(DVC, "commit", "--force", _stage(rule.output))

    def build(self) -> None:
        if self.project.exists("dvc.lock") and not self.project.exists(BRIEF):
            self.run(DVC, "checkout")
        super().build()

    def make(self, goal: str) -> None:
        stages = {
            _stage(rule.output): {"cmd": rule.command, "deps": rule.inputs, "outs": [rule.output, *rule.code]}
            for rule in self.rules()
        }
        self.project.write("dvc.yaml", yaml.safe_dump({"stages": stages}))
        self.run(DVC, "repro", _stage(goal))


def _stage(output: str) -> str:
    return Path(output).stem


class SpecKit(Builder):
    """Its workflow runner, with the scripted agent in place of an integration's program.

    Spec Kit does not know what is stale, so the person chooses the steps, and here chooses as few as can be: those
    after the file that was edited, and only if its words changed. Its spec.md also holds what flow's proposal does,
    and it keeps no request, so an edit to that is free. One `implement` call builds every task.
    """

    steps: Sequence[str] = ("specify", "plan", "tasks", "implement")
    """Those of the workflow that it ships, less the gates."""

    def __init__(self, project: Scenario) -> None:
        super().__init__(project)
        self._due = self.steps
        work = {
            "specify": " && ".join(map(_call, ("brief", "proposal", "specs"))),
            "plan": _call("design"),
            "tasks": _call("tasks"),
            "analyze": _call("analyze", "code-reviewer"),
            "implement": _call("task:batch", "build-executor", f"\"$(sed -n 's/.* Build //p' {TASKS})\""),
            "converge": _call("converge", "code-reviewer"),
        }
        cases = "".join(f"/speckit?{step}*) {command} ;;\n" for step, command in work.items())
        self._agent = project.agent_home / "agent.sh"
        self._agent.write_text(f'#!/bin/sh\ncase "$2" in\n{cases}*) exit 1 ;;\nesac\n')
        self._agent.chmod(0o755)
        options = ("--here", "--force", "--non-interactive", "--ignore-agent-tools", "--integration", "claude")
        self.run(SPECIFY, "init", *options)

    def hear_of(self, path: str, *, reworded: bool) -> None:
        if reworded and (first := {PROPOSAL: "plan", SPEC: "plan", DESIGN: "tasks"}.get(path)):
            self._due = self.steps[self.steps.index(first) :]

    def build(self) -> None:
        if not self._due:
            return
        steps = [{"id": step, "command": f"speckit.{step}", "integration": "claude"} for step in self._due]
        about = {"id": "update", "name": "Update", "version": "1.0.0"}
        file = self.project.agent_home / "workflow.yml"
        file.write_text(yaml.safe_dump({"schema_version": "1.0", "workflow": about, "steps": steps}))
        self.run("env", f"SPECKIT_INTEGRATION_CLAUDE_EXECUTABLE={self._agent}", SPECIFY, "workflow", "run", str(file))
        self._due = ()


class SpecKitChecked(SpecKit):
    """With the two steps that its guide to changing a spec adds, which judge the plan and the code."""

    steps = ("specify", "plan", "tasks", "analyze", "implement", "converge")
