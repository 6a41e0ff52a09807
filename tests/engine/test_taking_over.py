"""A person's assistant takes over work on which an agent's attempts are used up."""

from pathlib import Path

import pytest

from tests.support.project import Project
from tests.support.sflow import CHANGE

pytestmark = pytest.mark.slow


@pytest.fixture
def stuck(scenario):
    scenario.start().script(f"if target == 'proposal': done = not write('{CHANGE}/proposal.md', 'No sections.')")
    assert "did the same twice" in scenario.flow("build", exit=1).output
    scenario.calls()
    return scenario


def submit(project, found, text, exit=0):
    Project(Path(found["work"]["workspace"])).write(f"{CHANGE}/proposal.md", text)
    return project.json("submit", exit=exit)


def test_the_work_is_handed_out_and_the_agent_is_not_called_again(stuck):
    found = stuck.json("next")
    assert (found["work"]["target"], found["work"]["attempt"]) == ("proposal", 1)
    assert "was not called again" in stuck.flow("build", exit=1).output

    why = "People need two functions, and have asked for them more than once."
    assert submit(stuck, found, f"## Why\n\n{why}\n\n## What Changes\n\n- Add them\n")["result"] == "accepted"
    assert stuck.calls() == []


def test_the_assistants_own_attempts_are_limited_and_the_advice_calls_no_agent(stuck):
    for _ in range(2):
        submit(stuck, stuck.json("next"), "Still no sections.", exit=1)

    [stop] = stuck.json("next", exit=1)["stops"]
    assert "try again: flow next --retry\n" in stop["fix"]
    assert stuck.json("next", "--retry")["work"]["attempt"] == 1
