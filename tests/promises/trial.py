"""One flow command, run once undisturbed and then again with a fault, after which all must end the same."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections import Counter, namedtuple
from pathlib import Path

import psutil

LAUNCHER = Path(__file__).with_name("launcher.py")

_TIME = re.compile(rb"\d{4}-\d\d-\d\dT[\d:]{8}")

Step = namedtuple("Step", "thread kind subject")


def begin_own_work(project):
    """Staged, unstaged and untracked work, none of which is flow's business."""
    project.write("notes.txt", "Staged.\n")
    project.git("add", "notes.txt")
    project.write("notes.txt", "Staged.\nNot staged.\n")
    project.write("draft.txt", "Untracked.\n")


def assert_own_work_is_intact(project):
    assert project.git("show", ":notes.txt") == "Staged."
    assert project.read("notes.txt") == "Staged.\nNot staged.\n"
    assert project.read("draft.txt") == "Untracked.\n"
    assert project.git("status", "--porcelain", "notes.txt", "draft.txt") == "AM notes.txt\n?? draft.txt"


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


def processes_of(project):
    """Whatever flow started for this project and is still alive, however it has detached itself."""
    found = psutil.process_iter(["environ", "cmdline"])
    marker = str(project.agent_home)
    return [each for each in found if (each.info["environ"] or {}).get("FLOW_TEST_AGENT") == marker]


class Trial:
    def __init__(self, project, *arguments):
        self.project = project
        self.arguments = arguments
        self._trace = project.agent_home / "trace.jsonl"
        self._start = project.agent_home / "start"
        shutil.copytree(project.root, self._start)
        self._earlier_calls = len(project.all_calls())
        self._in_flight = Counter()
        began = time.monotonic()
        self._exit, self.output = self.run()
        self.seconds = time.monotonic() - began
        self.steps = self.traced()
        self._calls, self._state = self._calls_made(), self._observed()

    def points(self, *kinds):
        return [number for number, step in enumerate(self.steps) if not kinds or step.kind in kinds]

    def landing_points(self):
        """The steps between a plan going into the journal and its being crossed off."""
        points, is_landing = [], False
        for number, step in enumerate(self.steps):
            points += [number] if is_landing else []
            if Path(step.subject).name.startswith("journal"):
                is_landing = step.kind == "replace"
        return points

    def rewind(self):
        """The pool of workspaces stays as the last fault left it."""
        shutil.rmtree(self.project.root)
        shutil.copytree(self._start, self.project.root)
        self._earlier_calls = len(self.project.all_calls())
        self._in_flight.clear()

    def launch(self, fault="none", at=-1):
        self._trace.write_text("")
        return subprocess.Popen(
            [sys.executable, "-P", LAUNCHER, self._trace, fault, str(at), *self.arguments],
            cwd=self.project.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, fault="none", at=-1):
        return self.wait_for(self.launch(fault, at))

    def wait_for(self, flow):
        output, _ = flow.communicate(timeout=600)
        assert "\nTraceback" not in f"\n{output}", output
        self._in_flight.update(_in_flight(self.traced()))
        return flow.returncode, output

    def traced(self):
        return [Step(*json.loads(line)) for line in self._trace.read_text().splitlines()]

    def assert_nothing_is_harmed(self):
        assert eventually(lambda: not processes_of(self.project)), processes_of(self.project)
        self.project.git("fsck", "--full", "--strict", "--no-dangling")
        assert_own_work_is_intact(self.project)

    def assert_the_next_run_finishes(self):
        self.project.flow(*self.arguments, exit=self._exit)
        self.assert_nothing_is_harmed()
        state = self._observed()
        differing = [name for name in state | self._state if state.get(name) != self._state.get(name)]
        assert not differing, [(name, self._state.get(name), state.get(name)) for name in differing]
        calls = self._calls_made()
        assert not self._calls - calls, f"left out: {self._calls - calls}"
        repeated = calls - self._calls - self._in_flight
        assert not repeated, f"finished, yet repeated: {repeated}"

    def _calls_made(self):
        calls = self.project.all_calls()[self._earlier_calls :]
        return Counter(f"{call['target']} {call['role']}" for call in calls)

    def _observed(self):
        files = {path: _TIME.sub(b"", data) for path, data in self.project.contents().items()}
        status, log = self.project.git("status", "--porcelain"), sorted(self.project.subjects())
        return files | {"git status": status, "git log": log}


def _in_flight(steps):
    """A call is in flight until flow has stored its result, and in any case once flow runs something else."""
    flying, stored = {}, set()
    for step in steps:
        if step.thread in stored or step.kind == "run" or step.subject == "update-ref":
            flying.pop(step.thread, None)
            stored.discard(step.thread)
        if step.kind == "call":
            flying[step.thread] = step.subject
        # A step is traced before it is taken, so only the next one shows that it was.
        if step.kind == "replace" and Path(step.subject).name.startswith("Attempts"):
            stored.add(step.thread)
    return flying.values()
