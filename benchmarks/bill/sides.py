"""What a person types to get the change built, and then to follow an edit, with flow and with OpenSpec."""

import json
import os
import shlex
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.bill.provider import Charge, Provider
from benchmarks.bill.workload import ALL_TESTS, NAME, SPEC, Workload
from benchmarks.tools import OPENSPEC
from tests.agents.real.programs import TOOLS, point_at
from tests.support.project import Project, isolated_environment

Ledgers = dict[str, list[Charge]]
FIRST_BUILD, EDIT = "First build", "One requirement edited"

_WAITING = 3
_HOUR = 3600


class Side:
    def __init__(self, program: str, workload: Workload) -> None:
        self.program = program
        self.workload = workload

    def measure(self) -> Ledgers:
        with tempfile.TemporaryDirectory() as name, Provider(self.workload) as self._provider:
            home = Path(name)
            self.env = isolated_environment(home) | point_at(self._provider.url, home)
            self.env["PATH"] = os.pathsep.join([str(TOOLS), str(Path(OPENSPEC).parent), self.env["PATH"]])
            self.project = Project(home / "shop")
            for path, text in self.workload.project.items():
                self.project.write(path, text.encode())
            self.run("git", "init", "--quiet", "--initial-branch=main")
            self._clock, self._hours_ago = home / "clock", 3
            self.let_an_hour_pass()
            self.set_up()
            self._commit("Start")
            self.plan()
            if self.workload.slow_approval:
                self.let_an_hour_pass()
            self.build()
            first = self._settle()
            self._edit()
            self.follow_edit()
            return {FIRST_BUILD: first, EDIT: self._settle()}

    def set_up(self) -> None:
        raise NotImplementedError

    def plan(self) -> None:
        raise NotImplementedError

    def build(self) -> None:
        raise NotImplementedError

    def follow_edit(self) -> None:
        raise NotImplementedError

    def let_an_hour_pass(self) -> None:
        """The cache expires. Python's clock is set back for the earlier steps, so that flow can tell."""
        self._provider.cache.clear()
        self._hours_ago -= 1
        folder = Project(self._clock / str(self._hours_ago))
        shift = f"time.time = lambda now=time.time: now() - {self._hours_ago * _HOUR}"
        folder.write("sitecustomize.py", f"import time\n{shift}\n")
        self.env["PYTHONPATH"] = str(folder.root)

    def run(self, *argv: str, stdin: str = "", may_exit: int = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(argv, cwd=self.project.root, env=self.env, input=stdin, capture_output=True, text=True)
        if self._provider.faults:
            raise self._provider.faults[0]
        if done.returncode not in (0, may_exit):
            raise RuntimeError(f"{shlex.join(argv)} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def _commit(self, message: str) -> None:
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", message)

    def _edit(self) -> None:
        before = self.workload.edited_task
        self.workload = self._provider.workload = replace(self.workload, edited=True)
        self.project.replace(SPEC, before.statement, self.workload.edited_task.statement)
        self.let_an_hour_pass()

    def _settle(self) -> list[Charge]:
        """A side that left work undone would have saved tokens by not doing the job."""
        for task in self.workload.tasks:
            if any(self.project.read(path) != text for path, text in task.files.items()):
                raise RuntimeError(f"{type(self).__name__} left task {task.id} undone")
        self._commit("Finish")
        ledger, self._provider.ledger = self._provider.ledger, []
        return ledger


class WithFlow(Side):
    def __init__(self, program: str, workload: Workload, flow: str) -> None:
        super().__init__(program, workload)
        self._flow = flow

    def set_up(self) -> None:
        """Default settings, but with the limits on spending lifted, so that no size of change stops at one."""
        agent = {"use": self.program} | ({"model": "sonnet"} if self.program == "claude" else {})
        settings = {"agents": {"default": agent}, "checks": [ALL_TESTS], "limits": {"calls": 1000, "usd": 1000}}
        self.project.write("flow.yaml", json.dumps(settings))

    def plan(self) -> None:
        self.run(self._flow, "new", NAME, self.workload.request)
        self.run(self._flow, "build", "closing", may_exit=_WAITING)

    def build(self) -> None:
        self.run(self._flow, "approve", "--yes")
        self.run(self._flow, "build", "closing")

    def follow_edit(self) -> None:
        if self.run(self._flow, "build", "closing", may_exit=_WAITING).returncode:
            self.build()


class WithOpenSpec(Side):
    """One conversation builds the change. The edit gets a new one, which is cheaper than the old one gone cold."""

    _session = ""

    def set_up(self) -> None:
        self.env |= {"OPENSPEC_TELEMETRY": "0", "DO_NOT_TRACK": "1"}
        # flow sets these too, and each shortens Claude Code's own prompt.
        self.env |= {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
        self.run(OPENSPEC, "init", "--tools", self.program)

    def plan(self) -> None:
        self._command("propose", f"{NAME}: {self.workload.request}")

    def build(self) -> None:
        self._command("apply", NAME)
        self._say('Review the code against the specs. Answer in JSON, with a "verdict" and "findings".')

    def follow_edit(self) -> None:
        self._session = ""
        edited = f"I edited the requirement Fee {self.workload.edited_task.number}"
        self._command("update", f"{NAME}: {edited}. Bring the rest into line, and do not ask me first.")
        self.build()

    def _command(self, name: str, words: str) -> None:
        skill = f"$openspec-{name}{'-change' * (name != 'propose')}"
        self._say(f"{f'/opsx:{name}' if self.program == 'claude' else skill} {words}")

    def _say(self, prompt: str) -> None:
        if self.program == "claude":
            options = ["--model", "sonnet", "--output-format", "json", "--permission-mode", "dontAsk"]
            tools = "Read,Grep,Glob,Edit,Write,Bash"
            options += ["--tools", tools, "--allowedTools", tools, *["--resume", self._session] * bool(self._session)]
            self._session = json.loads(self.run("claude", "-p", *options, stdin=prompt).stdout)["session_id"]
        else:
            options = ["--json", "-s", "workspace-write", "-c", 'approval_policy="never"']
            options += ["-c", "allow_login_shell=false", *["resume", self._session] * bool(self._session)]
            events = self.run("codex", "exec", *options, "-", stdin=prompt).stdout
            self._session = json.loads(events.splitlines()[0])["thread_id"]
