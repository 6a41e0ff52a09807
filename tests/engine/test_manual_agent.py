"""With no agent set, flow spends nothing: it shows each prompt, and takes up what a person did."""

import pytest

from tests.support.sflow import CHANGE, DESIGN, SPEC


def test_by_default_the_prompt_is_printed_and_flow_waits(repository):
    repository.flow("new", "demo", "Add due dates")
    shown = repository.flow("build", exit=3).stdout
    assert "Add due dates" in shown
    assert f"Write {CHANGE}/brief.md" in shown
    repository.write(f"{CHANGE}/brief.md", "Due dates.\n")
    assert "prompt for proposal" in repository.flow("build", exit=3).stdout


def test_a_revision_made_by_hand_is_taken_up(planned):
    planned.replace(SPEC, "return 2", "return 20")
    assert "+`two()` SHALL return 20." in planned.flow("build", "design", "--agent", "manual", exit=3).stdout
    planned.replace(DESIGN, "constant 2", "constant 20")
    planned.flow("build", "design", "--agent", "manual")
    assert (planned.statuses()["design"], planned.calls()) == ("fresh", [])


@pytest.mark.slow
def test_a_person_can_take_a_change_all_the_way(approved):
    approved.write("flow.yaml", "")
    approved.flow("build", exit=3)
    approved.flow("accept", "task:1.1", exit=1)
    for number, name in enumerate(("one", "two"), 1):
        approved.write(f"tests/{name}.sh", "true\n")
        assert f"Commit tests/{name}.sh yourself" in approved.flow("accept", f"task:1.{number}").stdout
    assert "flow accept review" in approved.flow("build", exit=3).stdout
    approved.flow("accept", "review")
    approved.flow("build", exit=3)
    approved.write(f"{CHANGE}/VERIFICATION.md", "---\nstatus: passed\n---\nI looked.\n")
    approved.flow("build")
    assert "done by hand" in approved.read(f"{CHANGE}/VERIFICATION.md")
    assert approved.calls() == []
