"""State is derived from the files, forward and backward, and nothing else records it."""

import shutil

import pytest

from tests.support.sflow import CHANGE, CONTRACT, DESIGN, TASKS


@pytest.mark.slow
def test_a_change_walks_all_nine_states_and_back(scenario):
    def state():
        return scenario.status()["state"]

    def state_without(path):
        (scenario.root / path).rename(scenario.root.parent / "aside")
        found = state()
        (scenario.root.parent / "aside").rename(scenario.root / path)
        return found

    scenario.start()
    assert state() == "exploring"
    scenario.write(f"{CHANGE}/proposal.md", "one() SHALL return 1. two() SHALL return 2.\n")
    assert state() == "specifying"
    scenario.flow("build", "specifying")
    assert state() == "bridging"

    scenario.write("package.json", '{"dependencies": {"react": "19"}}')
    assert state() == "ui-design"
    (scenario.root / "package.json").unlink()

    scenario.plan()
    assert state() == "bridging", "a contract that merely exists is not approved"
    scenario.approve()
    assert state() == "approved-for-build"
    scenario.flow("build", "task:1.1")
    assert state() == "executing"
    scenario.replace(TASKS, "[ ]", "[x]")
    assert state() == "executing", "a tick is a claim"
    scenario.flow("build", "executing")
    assert state() == "closing"

    scenario.write("calc/one.sh", "echo 9\n")
    scenario.flow("check", "checks", exit=1)
    assert state() == "debugging"
    scenario.git("checkout", "calc")
    scenario.finish()
    shutil.rmtree(scenario.root / ".git/flow")
    assert (state(), scenario.status()["complete"]) == ("closing", True)

    assert state_without(CONTRACT) == "bridging"
    assert state_without(DESIGN) == state_without(TASKS) == state_without(f"{CHANGE}/specs") == "specifying"
    assert state_without(f"{CHANGE}/VERIFICATION.md") == "closing"
    scenario.replace(CONTRACT, "As planned.", "As changed.")
    assert state() == "bridging"
    scenario.flow("abandon", "It has served")
    assert state() == "abandoned"
