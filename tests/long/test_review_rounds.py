"""What people do to a change's branch between its push and its merge."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.code_host import Host
from tests.support.fleet import Fleet


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path / "project", run={"end": "pull-request"})


def test_lines_that_were_moved_by_hand_are_accepted_again(fleet, monkeypatch):
    fleet.plan("one", also="echo one >> registry.txt")
    Host(fleet, monkeypatch)
    fleet.run()
    fleet.git("switch", "-q", "flow/one")
    fleet.write("registry.txt", "one\nfirst\n")
    fleet.commit("Put it first")
    fleet.git("push", "-q")
    fleet.git("switch", "-q", "main")

    fleet.run()

    assert fleet.calls() == {"one task:1.1": 1, "one acceptance": 2}


def test_a_refused_command_leaves_the_branch_as_it_was_pushed(fleet, monkeypatch):
    fleet.plan("one")
    host = Host(fleet, monkeypatch)
    assert "merging" not in fleet.flow("run", "--afk=1").output

    assert "git switch flow/one" in fleet.flow("reopen", "one", exit=2).output
    assert "no target" in fleet.flow("revise", "task:9", "Be brief", "-c", "one", exit=2).output

    assert fleet.git("rev-parse", "flow/one") == host.git("rev-parse", "flow/one")
    assert "waits for its pull request" in fleet.flow("status").output
    assert "on its branch" in fleet.flow("revise", "task:1.1", "Be brief", "-c", "one").output


def test_feedback_that_a_merge_overtook_is_pointed_out(fleet, monkeypatch):
    fleet.plan("one")
    host = Host(fleet, monkeypatch)
    fleet.run()
    fleet.flow("revise", "task:1.1", "Be brief", "-c", "one")
    host.merge(1)
    fleet.git("pull", "-q", "origin", "main")

    said = fleet.flow("run", "one", exit=3).stderr

    drop = shlex.split(re.search("git worktree .*", said)[0])
    assert "Be brief" in Path(drop[-1], "openspec/changes/one/feedback.md").read_text()
    fleet.git(*drop[1:])
    assert "Nothing to run" in fleet.flow("run", "one").stdout
