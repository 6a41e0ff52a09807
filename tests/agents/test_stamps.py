"""An agent's stamp changes when it is repaired, and at no other time."""

import pytest

from tests.support.desk import Desk


def stamp(project, **agent):
    return Desk(project, agents={"default": {"use": "command", **agent}}).calls.agent_stamp("notes", "writer")


@pytest.mark.parametrize("run", [["./agent.sh"], ["sh", "agent.sh"], ["sh", "-c", "sh 'agent.sh' >> log.txt"]])
def test_the_stamp_follows_the_script_on_disk_and_as_committed_and_nothing_else(repository, run):
    repository.write("agent.sh", "exit 1\n").chmod(0o755)
    repository.commit("Add the agent")
    broken = stamp(repository, run=run)
    repository.write("log.txt", "It ran.\n")
    repository.commit("Something else")
    assert stamp(repository, run=run) == broken
    repository.write("agent.sh", "exit 0\n")
    edited = stamp(repository, run=run)
    repository.commit("Repair the agent")
    assert len({broken, edited, stamp(repository, run=run)}) == 3


def test_the_stamp_follows_the_settings_and_a_program_on_path(repository, tmp_path):
    agent = {"run": ["helper"], "env": {"PATH": str(tmp_path)}}
    absent = stamp(repository, **agent)
    (tmp_path / "helper").write_text("#!/bin/sh\n")
    (tmp_path / "helper").chmod(0o755)
    assert len({absent, stamp(repository, **agent), stamp(repository, **agent, options=["-v"])}) == 3
