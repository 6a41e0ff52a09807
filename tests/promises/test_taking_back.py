"""A small edit is a small rebuild, and taking it back is free, by whatever road."""

import pytest

from tests.support.sflow import CHANGE, CONTRACT, DESIGN, SPEC, TASKS


def rebuild(project):
    if project.flow("build", exit=None).returncode:
        project.approve().flow("build")
    return project.calls()


@pytest.mark.slow
def test_one_requirement_of_twenty_costs_seven_calls_and_taking_it_back_costs_none(scenario):
    """The twenty are done by hand, which is quicker and leaves the same graph."""
    names = [f"f{number}" for number in range(1, 21)]
    scenario.start(names).plan().approve()
    for number, name in enumerate(names, 1):
        scenario.write(f"calc/{name}.sh", f"echo {number}\n")
        scenario.write(f"tests/{name}.sh", f'test "$(sh calc/{name}.sh)" = {number}\n')
    scenario.replace(TASKS, "[ ]", "[x]")
    scenario.commit("By hand")
    before = scenario.finish().contents()
    assert scenario.status()["tasks"] == {"done": 20, "total": 20}

    scenario.replace(SPEC, "return 7.", "return 70.")
    assert rebuild(scenario) == ["design", "tasks", "contract", "task:1.7", "task:1.7/review", "review", "verification"]
    assert scenario.read("calc/f7.sh") == "echo 70\n"

    scenario.replace(SPEC, "return 70.", "return 7.")
    scenario.flow("build")
    assert scenario.calls() == []
    changed = {path for path, _ in scenario.contents().items() ^ before.items()}
    assert changed == {f"{CHANGE}/decisions.jsonl"}, "only the record of the second approval remains"


@pytest.mark.slow
def test_an_edit_made_in_a_clone_is_taken_back_for_free(closed):
    clone = closed.clone()
    clone.replace(SPEC, "return 2.", "return 20.")
    rebuild(clone)
    clone.replace(SPEC, "return 20.", "return 2.")
    assert rebuild(clone) == []


def test_an_edit_and_a_note_made_with_it_are_taken_back_for_free(planned):
    planned.write(DESIGN, f"{planned.read(DESIGN)}\nMine.\n")
    planned.replace(SPEC, "return 2.", "return 20.")
    planned.plan().replace(DESIGN, "\nMine.\n", "")
    planned.replace(SPEC, "return 20.", "return 2.")
    planned.flow("build", exit=3)
    assert planned.calls() == []


@pytest.mark.slow
def test_a_task_that_was_renumbered_still_returns_to_its_earlier_result(closed):
    closed.replace(SPEC, "return 2.", "return 20.")
    rebuild(closed)
    closed.write(f"{CHANGE}/request.md", "two() SHALL return 2.\none() SHALL return 1.\n")
    closed.flow("build", exit=3)
    closed.flow("accept", "specs", "--candidate")
    assert [call for call in rebuild(closed) if call.startswith("task:")] == []
    assert closed.read("calc/two.sh") == "echo 2\n"


@pytest.mark.slow
@pytest.mark.parametrize("value", [2, 30], ids=["a restore", "a revision"])
def test_lines_that_a_person_put_in_order_are_not_put_back(planned, value):
    planned.replace(SPEC, "return 2.", "return 20.")
    first, second = "## Architecture", "## Constraints"
    architecture, _, constraints = planned.plan().read(DESIGN).partition(second)
    planned.write(DESIGN, f"{second}{constraints}\n{architecture}")
    planned.replace(SPEC, "return 20.", f"return {value}.")
    planned.flow("build", exit=3)
    assert planned.read(DESIGN).index(second) < planned.read(DESIGN).index(first)


@pytest.mark.slow
def test_a_contract_cannot_drop_a_task_that_has_to_be_done_again(closed):
    closed.replace(SPEC, "return 2.", "return 20.")
    entry = closed.read(CONTRACT).partition('  - id: "1.2"')[2].removesuffix("```\n")
    closed.script(f"""
        if target == "contract" and attempt == 1:
            path = CHANGE / "execution-contract.md"
            write(path, read(path).replace('  - id: "1.2"' + {entry!r}, ""))
            done = True
    """)
    rebuild(closed)
    assert closed.read("calc/two.sh") == "echo 20\n"


@pytest.mark.slow
def test_another_task_under_an_old_number_has_to_prove_itself(closed):
    closed.write(f"{CHANGE}/request.md", "one() SHALL return 1.\nthree() SHALL return 3.\n")
    closed.plan().approve().script("""
        if role == "build-executor":
            write("calc/three.sh", "echo wrong")
            write("tests/three.sh", "true")
            done = True
    """)
    assert "tests alone" in closed.flow("build", exit=1).stderr


@pytest.mark.slow
def test_restoring_one_task_of_a_batch_leaves_the_others_code_alone(approved):
    start = approved.git("rev-parse", "HEAD")
    approved.configure(execution={"mode": "batch-inline"})
    approved.finish().replace(SPEC, "return 1.", "return 10.")
    rebuild(approved)
    approved.git("switch", "-qc", "other", start)
    approved.replace(SPEC, "return 1.", "return 11.")
    approved.replace(SPEC, "return 2.", "return 22.")
    rebuild(approved)
    approved.replace(SPEC, "return 11.", "return 1.")
    rebuild(approved)
    assert (approved.read("calc/one.sh"), approved.read("calc/two.sh")) == ("echo 1\n", "echo 22\n")


@pytest.mark.slow
def test_a_candidate_that_was_turned_down_is_not_offered_again(planned):
    planned.replace(DESIGN, "No dependency.\n", "")
    planned.replace(SPEC, "return 2.", "return 20.")
    planned.plan().flow("accept", "design")
    planned.plan().replace(SPEC, "return 20.", "return 30.")
    planned.script("if target == 'design': write(CHANGE / 'design.md', read(CHANGE / 'design.md') + '30'); done = True")
    planned.plan().replace(SPEC, "return 30.", "return 20.")
    planned.flow("build", "design")
    assert planned.calls() == []


@pytest.mark.slow
def test_a_line_that_a_person_removed_stays_out_after_a_second_revision(planned):
    planned.replace(DESIGN, "No dependency.\n", "")
    planned.replace(SPEC, "return 2.", "return 20.")
    planned.flow("accept", "design")
    planned.replace(SPEC, "return 20.", "return 30.")
    planned.flow("build", "design", exit=None)
    assert "No dependency" not in planned.read(DESIGN)


@pytest.mark.slow
def test_a_list_item_that_a_person_nested_stays_nested(planned):
    planned.replace(DESIGN, "- two", "  - two")
    planned.replace(SPEC, "return 1.", "return 10.")
    planned.script("write(CHANGE / 'design.md', read(CHANGE / 'design.md').replace('  - ', '- ')); done = True")
    planned.flow("build", "design", exit=None)
    assert "  - two" in planned.read(DESIGN)
