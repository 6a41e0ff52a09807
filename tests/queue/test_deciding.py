"""Approving, answering and accepting from the checkout, for a change that stands in a worktree of `flow run`."""

from pathlib import Path

import pytest

from tests.support.project import Project

pytestmark = pytest.mark.slow

CONTRACT = "openspec/changes/one/execution-contract.md"


@pytest.fixture
def there(fleet):
    """The worktree, where the contract has been edited and waits for approval."""
    fleet.plan("one")
    [row] = fleet.json("run", exit=3)["changes"]
    there = Project(Path(row["worktree"]))
    there.replace(CONTRACT, "sh tests/one.sh", "sh ./tests/one.sh")
    there.commit("Edit the check")
    return there


def test_an_approval_goes_to_the_plan_on_the_branch_and_says_so(fleet, there):
    start = fleet.git("rev-parse", "HEAD")

    shown = fleet.flow("approve", "--yes").stdout

    assert str(there.root) in shown
    assert "$ sh ./tests/one.sh" in shown
    assert shown.endswith("Run: flow run one\n")
    assert (fleet.git("rev-parse", "HEAD"), fleet.git("status", "--porcelain")) == (start, "")
    fleet.flow("run", "one")
    assert fleet.merges() == ["one"]


def test_with_two_versions_of_the_plan_the_person_must_choose(fleet, there):
    start = there.git("rev-parse", "HEAD")
    fleet.replace(CONTRACT, "sh tests/one.sh", "sh -e tests/one.sh")
    assert f"flow -C {there.root} approve" in fleet.flow("approve", "--yes", exit=3).stderr
    fleet.commit("Edit it here too")
    assert f"flow -C {there.root} approve" in fleet.flow("approve", "--yes", exit=3).stderr
    assert there.git("rev-parse", "HEAD") == start


def test_an_answer_reaches_the_agent_that_asked_in_the_worktree(fleet):
    fleet.plan("one")
    fleet.script("""
        if target == "task:1.1" and "Say howdy" not in prompt:
            done = not print(json.dumps({"status": "question", "question": "Which greeting?"}))
    """)
    fleet.run(exit=3)

    assert "Which greeting?" in fleet.flow("answer", exit=3).stdout
    fleet.flow("answer", "task:1.1", "Say howdy", "-c", "one")

    fleet.run()
    assert fleet.merges() == ["one"]


def test_a_task_is_accepted_on_the_code_in_the_worktree(fleet):
    fleet.plan("one")
    fleet.script("done = not print(json.dumps({'status': 'question', 'question': 'Which greeting?'}))")
    there = Project(Path(fleet.run(exit=3)["one"]["worktree"]))
    there.write("app/one.sh", "echo hello\n")
    there.write("tests/one.sh", 'test "$(sh app/one.sh)" = hello\n')
    there.commit("Do it myself")

    assert str(there.root) in fleet.flow("accept", "task:1.1", "-c", "one").stdout

    assert fleet.git("status", "--porcelain") == ""
    fleet.script()
    fleet.run()
    assert (fleet.merges(), fleet.calls()["one task:1.1"]) == (["one"], 1)
