"""A repository with many planned changes, each of which adds one script and its test."""

import json
import subprocess
import sys
import textwrap
import time
from collections import Counter
from pathlib import Path

import yaml

from tests.support.project import FLOW, Project

AGENT = Path(__file__).with_name("fleet_agent.py")
ALL_TESTS = 'for test in tests/*.sh; do sh "$test" || { echo "$test fails"; exit 1; }; done'
# The least that is still approved, built and proven. sflow adds a review and a verification to each change.
LEAN = {
    "targets": {
        "contract": {"in": "tasks.md", "out": "execution-contract.md"},
        "approval": {"type": "gate", "needs": "contract", "afk": 1},
        "code": {"type": "tasks", "needs": "approval", "from": "execution-contract.md", "checklist": "tasks.md"},
    }
}


class Fleet(Project):
    def __init__(self, root, *, workflow="lean", **settings):
        super().__init__(root)
        self.home = root.with_name("fleet-agent")
        (self.home / "work").mkdir(parents=True)
        self.script()
        self.git("init", "-q", "-b", "main")
        self.write("greet.sh", "echo hello\n")
        self.write("registry.txt", "first\n")
        self.write("tests/start.sh", "test -f registry.txt\n")
        self._settings = {
            "workflow": workflow,
            "workflows": {"lean": LEAN},
            "agents": {"default": {"use": "command", "run": [sys.executable, "-S", str(AGENT), str(self.home)]}},
            "execution": {"mode": "inline"},
            "checks": [ALL_TESTS],
            "shared_writes": ["registry.txt"],
        }
        self.configure(**settings)

    def configure(self, **settings):
        self._settings |= settings
        self.write("flow.yaml", yaml.safe_dump(self._settings, sort_keys=False))
        self.commit("Configure")

    def plan(self, name, *, after=(), priority="medium", body="echo hello", also="", writes=(), commit=True):
        """`body` becomes app/<name>.sh, which must print hello. `also` is more shell for the builder to run."""
        folder = f"openspec/changes/{name}"
        why = f"People who use the program need {name}, and have asked for it more than once."
        declared = f"---\npriority: {priority}\ndependencies: {json.dumps(list(after))}\n---\n"
        self.write(f"{folder}/proposal.md", f"{declared}## Why\n\n{why}\n\n## What Changes\n\n- Add {name}\n")
        self.write(f"{folder}/specs/{name}/spec.md", f"## ADDED Requirements\n\n{requirement('Greets')}")
        self.write(f"{folder}/tasks.md", f"## 1. Work\n\n- [ ] 1.1 Build {name}\n")
        app, test = f"app/{name}.sh", f"tests/{name}.sh"
        entry = {"id": "1.1", "covers": [f"{name}/Greets"], "writes": [app, test, *writes], "checks": [f"sh {test}"]}
        sections = ("Intent Lock", "Approved Behavior", "Design Constraints", "Test Obligations")
        head = "".join(f"## {each}\n\nAs planned.\n\n" for each in sections)
        block = yaml.safe_dump({"tasks": [entry]})
        self.write(f"{folder}/execution-contract.md", f"{head}## Task Batches\n\n```yaml\n{block}```\n")
        work = f"mkdir -p app\necho '{body}' > {app}\necho 'test \"$(sh {app})\" = hello' > {test}\n{also}\n"
        (self.home / "work" / f"{name}.sh").write_text(work)
        if commit:
            self.commit(f"Plan {name}")

    def plan_text_conflict(self, **options):
        for name in ("left", "right"):
            self.plan(name, also=f"echo {name} >> registry.txt", **options)

    def plan_hidden_conflict(self, **options):
        """Each passes alone, and git merges them cleanly."""
        self.plan("caller", body="sh greet.sh", **options)
        self.plan("rename", also="mv greet.sh hello.sh", writes=["greet.sh", "hello.sh"], **options)

    def script(self, code=""):
        (self.home / "script.py").write_text(f"CHECKOUT = Path({str(self.root)!r})\n{textwrap.dedent(code)}")

    def run(self, *arguments, exit=0):
        """Each change's row, by its id."""
        return {row["id"]: row for row in self.json("run", "--afk=1", *arguments, exit=exit)["changes"]}

    def begin(self, *arguments):
        argv = [FLOW, "run", "--afk=1", *arguments]
        return subprocess.Popen(argv, cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def log(self):
        file = self.home / "calls.jsonl"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def calls(self, edge="begin"):
        return Counter(f"{each['change']} {each['target']}" for each in self.log() if each["edge"] == edge)

    def most_at_once(self):
        running, most = 0, 0
        for each in self.log():
            running += 1 if each["edge"] == "begin" else -1
            most = max(most, running)
        return most

    def merges(self):
        """The changes on the base's first-parent line, oldest first."""
        subjects = self.git("log", "--first-parent", "--merges", "--reverse", "--format=%s").splitlines()
        return [subject.removesuffix(": merge") for subject in subjects]

    def failing_commits(self):
        """Those on the base's first-parent line at which the project's checks fail."""
        clone = Project(self.root.with_name("every-commit"))
        clone.git("clone", "-q", str(self.root), ".")
        failing = []
        for commit in self.git("rev-list", "--first-parent", "HEAD").split():
            clone.git("checkout", "-q", commit)
            failing += [commit] if subprocess.run(["sh", "-c", ALL_TESTS], cwd=clone.root).returncode else []
        return failing


def requirement(name, says="hello"):
    scenario = "#### Scenario: Run\n\n- **WHEN** it is run\n- **THEN** it answers\n"
    return f"### Requirement: {name}\n\nThe script SHALL print {says}.\n\n{scenario}"


def phases(rows):
    return {name: row["phase"] for name, row in rows.items()}


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
