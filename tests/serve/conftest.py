import contextlib
import json
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from dodo_flow.cli.commands.client import command
from dodo_flow.graph.project import Project
from dodo_flow.ops.client.messages import REFUSALS
from dodo_flow.queue.options import RunOptions
from dodo_flow.serve.serving import attached
from tests.support.fleet import Fleet


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    """Two planned changes, in a repository that is too deep for a socket's address."""
    fleet = Fleet(tmp_path / ("deep" * 25) / "project")
    fleet.plan("one", commit=False)
    fleet.plan("two")
    monkeypatch.chdir(fleet.root)
    return fleet


@pytest.fixture
def owning(fleet):
    """Makes this process the owner, and gives a client. `.close()` ends the owner."""
    with contextlib.ExitStack() as stack:

        def own(**options):
            client, own.owner = stack.enter_context(attached(Project.open(fleet.root), RunOptions(**options)))
            return client

        own.close = stack.close
        yield own


@pytest.fixture
def ask():
    """Runs `flow client`, and checks the outcome and its exit status."""

    def run(outcome, *arguments, argv=()):
        done = CliRunner().invoke(
            command,
            [*arguments, "--json", *(["--", *argv] if argv else [])],
            standalone_mode=False,
            catch_exceptions=False,
        )
        envelope = json.loads(done.stdout)
        assert (envelope["outcome"], done.return_value) == (outcome, REFUSALS.get(outcome, 0)), envelope
        return envelope

    return run


@pytest.fixture
def curl():
    return shutil.which("curl") or pytest.skip("curl is not installed")


class Recorder:
    """A callback that notes how it was called. While `hold` exists, it does not end."""

    def __init__(self, folder):
        self._log, self.hold, self.program = folder / "called", folder / "hold", str(folder / "callback")
        self._log.touch()
        Path(self.program).write_text(
            f"#!{sys.executable} -S\nimport json, os, sys, time\n"
            "event = json.load(open(os.environ['FLOW_EVENT_PATH']))\n"
            "call = {'argv': sys.argv[1:], 'event': event, 'environment': dict(os.environ)}\n"
            f"os.write(os.open({str(self._log)!r}, os.O_WRONLY | os.O_APPEND), (json.dumps(call) + '\\n').encode())\n"
            f"while os.path.exists({str(self.hold)!r}): time.sleep(0.05)\n"
        )
        Path(self.program).chmod(0o755)

    def calls(self):
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    def told(self):
        events = (call["event"] for call in self.calls())
        return sorted((each["change"]["id"], each["change"]["episode"], each["event"]) for each in events)


@pytest.fixture
def recorder(tmp_path):
    return Recorder(tmp_path)
