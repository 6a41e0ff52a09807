"""A repository with one change and the scripted agent, at any point on its way to `closing`."""

import json
import os
import sys
import textwrap
from pathlib import Path

import yaml

from tests.support.project import Project

AGENT = Path(__file__).with_name("agent.py")
CHANGE = "openspec/changes/demo"
SPEC = f"{CHANGE}/specs/calc/spec.md"
CONTRACT = f"{CHANGE}/execution-contract.md"
DESIGN = f"{CHANGE}/design.md"
TASKS = f"{CHANGE}/tasks.md"
LOCK = f"{CHANGE}/flow.lock"


def _label(target, role):
    if role == "bug-investigator":
        return f"{target}/fix"
    return f"{target}/review" if role == "code-reviewer" and target.startswith("task:") else target


class Scenario(Project):
    def __init__(self, root):
        super().__init__(root)
        self.agent_home = Path(os.environ["FLOW_TEST_AGENT"])
        self._calls_seen = len(self.all_calls())

    def configure(self, **settings):
        agent = {"use": "command", "run": [sys.executable, "-S", str(AGENT)]}
        self.write(
            "flow.yaml",
            yaml.safe_dump({"agents": {"default": agent}, "execution": {"mode": "sdd"}, **settings}, sort_keys=False),
        )

    def start(self, functions=("one", "two"), **settings):
        self.git("init", "-q", "-b", "main")
        self.configure(**settings)
        self.commit("Start")
        request = "".join(f"{name}() SHALL return {number}.\n" for number, name in enumerate(functions, 1))
        self.flow("new", "demo", request)
        return self

    def plan(self):
        self.flow("build", "closing", exit=3)
        self.calls()
        return self

    def approve(self):
        self.flow("approve", "--yes")
        return self

    def finish(self):
        self.flow("build", "closing")
        self.calls()
        return self

    def script(self, code=""):
        """Python for the agent to run before its usual work; see agent.py. `CHECKOUT` is the user's folder."""
        (self.agent_home / "script.py").write_text(f"CHECKOUT = Path({str(self.root)!r})\n{textwrap.dedent(code)}")

    def all_calls(self):
        log = self.agent_home / "calls.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def calls(self):
        """The calls since this was last asked, as `target`, `task:ID/review` or `target/fix`."""
        new = self.all_calls()[self._calls_seen :]
        self._calls_seen += len(new)
        return [_label(call["target"], call["role"]) for call in new]

    def last_prompt(self, target):
        return next(call["prompt"] for call in reversed(self.all_calls()) if call["target"] == target)

    def status(self):
        return self.json("status")["changes"][0]

    def statuses(self):
        return {target["id"]: target["status"] for target in self.status()["targets"]}

    def target(self, name):
        return next(target for target in self.status()["targets"] if target["id"] == name)

    def subjects(self):
        return self.git("log", "--reverse", "--format=%s").splitlines()

    def clone(self, name="clone"):
        self.git("clone", "-q", ".", str(self.root.with_name(name)))
        return Scenario(self.root.with_name(name))
