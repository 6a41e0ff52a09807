"""Where flow cannot go on by itself, it gives a command or a setting, and that works."""

import subprocess

import pytest


@pytest.mark.parametrize("kind", ["command", "acp"])
def test_init_says_how_to_name_an_agent_that_needs_a_program(repository, kind):
    said = repository.flow("init", "--agent", kind, exit=2).stderr
    assert not repository.exists("flow.yaml")
    repository.flow("init")
    repository.write("flow.yaml", repository.read("flow.yaml") + said.partition("your own program: ")[2])
    assert kind in repository.flow("config").stdout


@pytest.mark.slow
def test_the_frontier_gives_the_command_that_verifies_a_pull_request(closed):
    closed.git("switch", "-qc", "work")
    closed.flow("team", "units", "set", "demo", "--pr", "7", "--branch", "work")
    closed.commit("Name the pull request")
    closed.git("switch", "-qc", "other")
    closed.git("commit", "-q", "--allow-empty", "-m", "Go on")
    closed.git("switch", "-q", "main")
    clone = closed.clone()
    clone.git("switch", "-q", "other")
    said = clone.flow("team", "frontier").stdout
    assert "NOT-VERIFIED" in said
    subprocess.run(said.partition("run: ")[2], shell=True, cwd=clone.root, check=True, capture_output=True)
    (layer,) = clone.json("team", "frontier")["stack"]
    assert (layer["verdict"], layer["next"]) == ("unit-test-verified", "")
