"""Calls to an agent in a scratch project, with no build around them."""

import os
import threading
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import msgspec
import psutil

from dodo_flow.agents.call import Request
from dodo_flow.agents.choice import Choice
from dodo_flow.base.settings.shape import Settings
from dodo_flow.calls.calls import Calls
from dodo_flow.store.history import History


class Verdict(msgspec.Struct):
    verdict: Literal["pass", "fail"]
    findings: list[str] = []


class Desk:
    """Each one is a separate run of flow on the same project."""

    def __init__(self, project, *, choice=None, watching=False, emit=None, allowance=None, **settings):
        settings["limits"] = {"timeout": "2m", **settings.get("limits", {})}
        self.project = project
        self.notes = []
        self.cancel = threading.Event()
        self.history = History(project.root / ".git/flow")
        checkout = SimpleNamespace(top=project.root)
        self.place = SimpleNamespace(top=project.root, readable=[], repository=SimpleNamespace(checkout=checkout))
        self.calls = Calls(
            msgspec.convert(settings, Settings),
            project.root / ".git/flow",
            "demo",
            choice=choice or Choice(),
            cancel=self.cancel,
            emit=emit or (lambda event: event.kind == "note" and self.notes.append(event.message)),
            watching=watching,
            allowance=allowance,
            root=project.root,
        )

    def request(self, prompt, **fields):
        defaults = {
            "change": "demo",
            "change_dir": "openspec/changes/demo",
            "target": "notes",
            "role": "writer",
            "mode": "create",
            "attempt": 1,
            "cwd": self.project.root,
            "env": dict(os.environ),
            "inputs": [],
            "outputs": ["notes.md"],
        }
        return Request(prompt=prompt, **defaults | fields)

    def ask(self, prompt="Write the notes.", **fields):
        return self.calls.ask(self.request(prompt, **fields), self.place)

    def review(self, prompt="Review the notes.", **fields):
        request = self.request(prompt, **{"role": "code-reviewer", "outputs": []} | fields)
        return self.calls.ask_for(request, self.place, Verdict)

    @property
    def outcomes(self):
        return [call.outcome for call in self.history.calls()]

    @property
    def prompts(self):
        return [self.history.transcript(call).prompt for call in self.history.calls()]


def children_of_this_test():
    """Live processes that were started with this test's own home folder, wherever they have got to."""
    found = []
    for process in psutil.process_iter(["environ", "status"]):
        is_ours = (process.info["environ"] or {}).get("HOME") == str(Path.home())
        if is_ours and process.pid != os.getpid() and process.info["status"] != psutil.STATUS_ZOMBIE:
            found.append(process)
    return found
