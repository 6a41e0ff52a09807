"""A person's text is never lost, and what is taken back is never paid for."""

import pytest

from tests.support.sflow import CHANGE, CONTRACT, DESIGN, SPEC, TASKS

MINE = "We must stay on POSIX sh."
OVERWRITES = """
    if done := target == "design":
        write(CHANGE / "design.md", f"## Architecture\\n\\n{requirements()}\\n\\n## Constraints\\n\\nNone.\\n")
"""


def edit_design(project):
    project.write(DESIGN, f"{project.read(DESIGN)}\n{MINE}\n")


def test_a_hand_edit_is_kept_and_makes_only_its_dependents_stale(planned):
    edit_design(planned)
    assert (planned.target("design")["status"], planned.target("design")["edited"]) == ("fresh", True)
    assert f"+{MINE}" in planned.flow("why", "design").stdout
    planned.flow("build", exit=3)
    assert planned.calls() == ["tasks", "contract"]
    assert MINE in planned.read(DESIGN)


def test_a_revision_that_undoes_an_edit_is_retried_once_and_then_kept_back(planned):
    edit_design(planned)
    mine = planned.read(DESIGN)
    planned.replace(SPEC, "return 2", "return 20")
    planned.script(OVERWRITES)
    planned.flow("build", exit=3)
    assert planned.calls() == ["design", "design"]
    assert MINE in planned.last_prompt("design")
    assert (planned.read(DESIGN), planned.statuses()["design"]) == (mine, "waiting")
    assert f"-{MINE}" in planned.flow("why", "design").stdout
    planned.flow("build", exit=3)
    assert planned.calls() == []

    planned.flow("accept", "design", "--candidate")
    assert MINE not in planned.read(DESIGN)
    assert planned.statuses()["design"] == "fresh"
    planned.flow("undo", "design")
    assert planned.read(DESIGN) == mine
    planned.flow("undo", "design", "--redo")
    assert MINE not in planned.read(DESIGN)


@pytest.mark.slow
def test_an_edit_stays_protected_through_later_revisions_and_in_a_clone(planned):
    edit_design(planned)
    planned.replace(SPEC, "return 2", "return 20")
    planned.plan().approve()
    assert not planned.target("design")["edited"]
    clone = planned.clone()
    clone.replace(SPEC, "return 20", "return 30")
    clone.script(OVERWRITES)
    clone.flow("build", exit=3)
    assert MINE in clone.read(DESIGN)

    clone.script()
    clone.flow("build", "-B", "design")
    assert "constant 30" in clone.read(DESIGN)


@pytest.mark.slow
def test_a_line_that_a_person_removed_does_not_come_back(planned):
    planned.replace(DESIGN, "No dependency.\n", "")
    planned.replace(SPEC, "return 2", "return 20")
    assert "brings back the line: No dependency." in planned.flow("build", exit=3).stdout
    assert "No dependency" not in planned.read(DESIGN)


@pytest.mark.slow
def test_accepting_a_stale_document_costs_nothing(planned):
    planned.replace(SPEC, "return 2", "return 20")
    planned.flow("accept", "design")
    planned.flow("build", exit=3)
    assert planned.calls() == ["tasks", "contract"]


@pytest.mark.slow
def test_taking_back_an_input_keeps_an_edit_made_before_it(planned):
    edit_design(planned)
    planned.plan()
    mine = planned.read(DESIGN)
    planned.replace(SPEC, "return 2", "return 20")
    planned.plan().replace(SPEC, "return 20", "return 2")
    planned.flow("build", exit=3)
    assert (planned.calls(), planned.read(DESIGN)) == ([], mine)


@pytest.mark.slow
def test_a_restore_never_undoes_an_edit_made_since(planned):
    planned.replace(SPEC, "return 2", "return 20")
    planned.plan()
    edit_design(planned)
    planned.replace(SPEC, "return 20", "return 2")
    planned.flow("build", exit=3)
    assert MINE in planned.read(DESIGN)
    assert "constant 2\n" in planned.read(DESIGN)


def test_an_output_edited_during_the_call_stays(planned):
    planned.replace(SPEC, "return 2", "return 20")
    planned.script(f"write(CHECKOUT / {DESIGN!r}, read({DESIGN!r}) + '\\nTyped meanwhile.\\n')")
    planned.flow("build", "design", exit=3)
    assert planned.read(DESIGN).endswith("Typed meanwhile.\n")
    planned.flow("accept", "design", "--candidate")
    assert "constant 20" in planned.read(DESIGN)


@pytest.mark.slow
def test_a_document_that_a_person_wrote_first_stays(scenario):
    scenario.start().script("write(CHECKOUT / CHANGE / 'brief.md', 'My own brief.')")
    scenario.flow("build", "brief")
    assert scenario.read(f"{CHANGE}/brief.md") == "My own brief."


@pytest.mark.slow
def test_an_input_edited_during_the_call_leaves_the_target_stale(scenario):
    scenario.start().script("write(CHECKOUT / CHANGE / 'request.md', 'Something else.')")
    scenario.flow("build", "brief", exit=1)
    assert (scenario.calls(), scenario.statuses()["brief"]) == (["brief"], "stale")


def test_a_deleted_document_sends_the_state_back_and_is_restored(closed):
    before = closed.contents()
    (closed.root / DESIGN).unlink()
    closed.write(TASKS, "")
    assert closed.status()["state"] == "specifying"
    closed.flow("build")
    assert (closed.calls(), closed.contents()) == ([], before)


@pytest.mark.slow
def test_an_optional_document_can_be_dropped_for_good(planned):
    (planned.root / DESIGN).unlink()
    planned.flow("accept", "design")
    planned.flow("build", exit=3)
    assert not planned.exists(DESIGN)


@pytest.mark.slow
def test_feedback_makes_that_target_alone_stale_and_reviewers_see_it(closed):
    closed.flow("revise", "task:1.2", "say it twice\n## design\nnot a heading")
    assert [name for name, status in closed.statuses().items() if status == "stale"] == ["task:1.2"]
    closed.script("if role == 'build-executor': write('calc/two.sh', 'echo 2 # twice'); done = True")
    closed.flow("build")
    assert closed.calls() == ["task:1.2", "task:1.2/review", "review", "verification"]
    assert "say it twice" in closed.last_prompt("review")
    assert closed.clone().status()["complete"]


@pytest.mark.slow
def test_renumbered_tasks_keep_their_receipts_and_feedback(closed):
    closed.flow("revise", "task:1.1", "fine as it is")
    closed.finish().write(TASKS, "## 1. Constants\n\n- [x] 1.2 Build one\n- [x] 1.1 Build two\n")
    closed.flow("build", exit=3)
    closed.approve().flow("build")
    assert closed.calls() == ["contract", "review", "verification"]
    assert "## task:1.2" in closed.read(f"{CHANGE}/feedback.md")


@pytest.mark.slow
def test_a_removed_task_is_reported_and_its_code_is_left(closed):
    spec = closed.read(SPEC)
    closed.write(SPEC, "## ADDED Requirements\n\n" + spec[spec.index("### Requirement: two") :])
    closed.flow("build", exit=3)
    assert "task 1.1 was removed after it landed" in closed.approve().flow("build").stdout
    assert not any(call.startswith("task:") for call in closed.calls())
    assert closed.exists("calc/one.sh")

    closed.write(SPEC, spec)
    closed.flow("build")
    assert closed.calls() == []
    assert "removed" not in closed.flow("status").stdout


def test_a_broken_document_is_invalid_with_file_and_line(planned):
    planned.replace(CONTRACT, '"calc/two"', '"calc/twwo"')
    target = planned.target("contract")
    assert target["status"] == "invalid"
    assert any(f"{CONTRACT}:" in reason and "Did you mean 'calc/two'?" in reason for reason in target["reasons"])
    planned.flow("approve", "--yes", exit=1)


@pytest.mark.slow
def test_open_questions_wait_for_answers(scenario):
    scenario.start().script(
        "if mode == 'create': write(CHANGE / 'brief.md', '## Open Questions\\n\\n- Which base?\\n'); done = True"
    )
    assert "Which base?" in scenario.flow("build", exit=3).stdout
    scenario.write(f"{CHANGE}/brief.md", "Base ten. one() SHALL return 1.\n")
    scenario.script()
    scenario.flow("build", "proposal")
    assert scenario.calls() == ["brief", "proposal"]


@pytest.mark.slow
def test_a_box_in_a_requirement_is_text(planned):
    planned.replace(SPEC, "return 2.\n", "return 2.\n\n- [x] Admins\n- [ ] Guests\n")
    planned.plan().approve().replace(SPEC, "[ ] Guests", "[x] Guests")
    assert planned.statuses()["design"] == "stale"
    planned.flow("build", exit=3)
    assert planned.statuses()["approval"] == "waiting"
    planned.flow("revise", "specs", "tidy it")
    planned.script(f"done = True; write({SPEC!r}, read({SPEC!r}).replace('[x] Guests', '[ ] Guests'))")
    assert "drops the line: - [x] Guests" in planned.flow("build", "specs", exit=3).stdout
    assert "[x] Guests" in planned.read(SPEC)


@pytest.mark.slow
def test_an_edit_to_a_repeated_line_is_protected_through_revisions(planned):
    first, _, second = planned.read(SPEC).rpartition("- **THEN** it answers\n")
    planned.write(SPEC, f"{first}- **THEN** it answers\n- **THEN** it answers\n{second}")
    planned.script("done = True")
    planned.flow("revise", "specs", "think it over")
    planned.flow("build", "specs")
    planned.script()
    planned.flow("revise", "specs", "write it afresh")
    assert "drops the line: - **THEN** it answers" in planned.flow("build", "specs", exit=3).stdout


def test_a_checklist_of_any_name_is_ticked_without_a_new_approval(scenario):
    targets = {
        "steps": {"in": "request.md", "out": "steps.md"},
        "approval": {"type": "gate", "needs": "steps"},
        "code": {
            "type": "tasks",
            "needs": "approval",
            "checklist": "steps.md",
            "tasks": [{"id": "1", "kind": "manual"}],
        },
    }
    scenario.start(workflow="w", workflows={"w": {"targets": targets}})
    scenario.write(f"{CHANGE}/steps.md", "- [ ] 1. Tell the team\n")
    scenario.approve().flow("accept", "task:1")
    assert ("[x]" in scenario.read(f"{CHANGE}/steps.md"), scenario.statuses()["approval"]) == (True, "fresh")
