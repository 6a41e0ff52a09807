"""Someone who follows the manual: they have a project and a shell, and type what is shown."""

import os
import re
import shutil
import socket
from pathlib import Path

from tests.manual.terminal import Terminal
from tests.support.fleet import eventually
from tests.support.sflow import Scenario

_AGENT_PROGRAMS = ("claude", "codex", "gemini", "opencode")


class Reader:
    def __init__(self, folders, monkeypatch, cleanup):
        self.monkeypatch, self._folders, self._cleanup = monkeypatch, folders, cleanup
        self.project = None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = str(probe.getsockname()[1])
        # Words in an example that stand for something of the reader's own.
        self.own_words = {
            "8080": port,
            "8765": port,
            "/usr/local/bin/notify": shutil.which("true"),
        }
        if not shutil.which("dot"):
            self.own_words[" | dot -Tsvg"] = ""
        for name, value in {"TERM": "dumb", "GIT_PAGER": "cat", "EDITOR": "true", "BROWSER": "true"}.items():
            monkeypatch.setenv(name, value)
        self._hide_real_agents()

    def _hide_real_agents(self):
        """Examples name them, and a developer may have them installed and logged in."""
        folder = self._folders.mktemp("bin")
        for name in _AGENT_PROGRAMS:
            (folder / name).write_text("#!/bin/sh\necho 'A test has no real agent.' >&2; exit 1\n")
            (folder / name).chmod(0o755)
        self.monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    @property
    def home(self):
        return Path(os.environ["HOME"])

    def begin(self, situation):
        folder = self._folders.mktemp("desk")
        (folder / "agent").mkdir()
        self.monkeypatch.setenv("FLOW_TEST_AGENT", str(folder / "agent"))
        self.project = Scenario(folder / "project")
        situation(self)

    def reach_once(self, situation):
        """Runs it the first time in a session, and copies that result afterwards."""
        saved, folder = self._folders.getbasetemp() / f"manual-{situation.__name__}", self.project.root.parent
        if saved.exists():
            shutil.copytree(saved, folder, dirs_exist_ok=True)
        else:
            situation(self)
            shutil.copytree(folder, saved)

    def enter(self, command):
        command = re.sub("|".join(map(re.escape, self.own_words)), lambda word: self.own_words[word[0]], command)
        terminal = Terminal(command, self.project.root)
        self._cleanup.callback(terminal.close)
        return terminal

    def follow(self, shown, step):
        if step.first:
            step.first(self)
        terminal = self.enter(shown.command)
        terminal.type(step.types)
        if step.meanwhile:
            cue, action = step.meanwhile
            terminal.wait_for(cue)
            action(self)
        for text in (*shown.output, step.says, step.until):
            terminal.wait_for(text)
        if step.stays:
            eventually(lambda: self.project.exists(step.makes))
            return
        if step.until:
            terminal.interrupt()
        status = terminal.exit_status()
        assert status == step.exit, f"{shown.place}: it exited {status}\n{terminal}"
        assert self.project.exists(step.makes), f"{shown.place}: there is no {step.makes}\n{terminal}"
