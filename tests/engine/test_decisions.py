"""Questions, decision points and `--afk`, on one mechanism and in one trail."""

import json

import pytest

from tests.support.sflow import CHANGE, DESIGN, SPEC

ASKS = """
    if done := target == {target!r} and role != "code-reviewer" and "A: " not in prompt:
        print(json.dumps({{"status": "question", "question": "Which base?", "options": ["ten", "two"], {more}}}))
"""
RECOMMENDING = '"recommendation": "ten"'
FIXES_FAIL = "if done := role == 'bug-investigator': write('calc/one.sh', f'echo 9{attempt}')"


def trail(project):
    return [json.loads(line) for line in project.read(f"{CHANGE}/decisions.jsonl").splitlines()]


def broken(project):
    project.write("calc/one.sh", "echo 9\n")
    project.commit("Oops")
    project.script(FIXES_FAIL)
    return project


@pytest.mark.slow
def test_a_question_waits_even_in_a_clone_and_its_answer_is_an_input(approved):
    approved.script(ASKS.format(target="task:1.1", more=""))
    assert "Which base?" in approved.flow("build", "task:1.1", exit=3).stdout
    approved.commit("Asked")
    clone = approved.clone()
    clone.flow("build", "task:1.1", "--afk", "3", exit=3)
    assert clone.calls() == [], "with no recommendation, --afk waits too"
    assert "2. two" in clone.flow("answer", exit=3).stdout
    clone.flow("answer", "task:1.2", "ten", exit=2)
    clone.flow("answer", "task:1.1", "2", env={"FLOW_ROLE": "build-executor"}, exit=2)
    clone.flow("answer", "task:1.1", "2")
    clone.flow("build", "task:1.1")
    assert "A: two" in clone.all_calls()[-2]["prompt"]
    assert [(each["kind"], each.get("answer")) for each in trail(clone)[1:]] == [("asked", None), ("answered", "two")]
    assert clone.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_each_afk_tier_reaches_only_its_own_questions_and_is_recorded(scenario):
    scenario.start().script(ASKS.format(target="design", more=RECOMMENDING))
    scenario.flow("build", "--afk", "closing", exit=3)
    assert scenario.statuses()["design"] == "waiting"
    scenario.flow("build", "closing", "--afk", "3", env={"FLOW_ROLE": "writer"}, exit=2)
    scenario.flow("build", "closing", "--afk", "3")
    assert [(each["kind"], each.get("afk")) for each in trail(scenario)] == [
        ("asked", None),
        ("answered", 3),
        ("approved", 3),
    ]
    assert "--afk 3, for Test" in scenario.read(f"{CHANGE}/VERIFICATION.md")


def test_no_file_turns_afk_on(planned):
    planned.configure(afk=3)
    planned.flow("build", exit=2)


@pytest.mark.slow
def test_an_agent_that_never_stops_asking_does_not_loop_under_afk(scenario):
    scenario.start().script(ASKS.format(target="brief", more=RECOMMENDING).replace(' and "A: " not in prompt', ""))
    scenario.flow("build", "--afk", exit=3)
    assert scenario.calls() == ["brief"] * 4


@pytest.mark.slow
def test_decision_points_are_gates_bound_to_content(scenario):
    scenario.start(gates=["dp-0", "dp-1", "dp-2", "dp-4"])
    for gate in ("dp-0", "dp-1", "dp-2", "approval"):
        assert f"waiting  {gate}:" in scenario.flow("build", exit=3).stdout
        scenario.flow("answer", gate, "approve")
    assert scenario.status()["state"] == "approved-for-build"
    scenario.flow("answer", "dp-4", "sideways", exit=2)
    scenario.flow("answer", "dp-4", "batch-inline")
    scenario.flow("build", "executing")
    assert scenario.calls()[-1] == "task:batch"
    scenario.write(DESIGN, scenario.read(DESIGN) + "\nMore.\n")
    scenario.flow("build", exit=3)
    assert [scenario.statuses()[gate] for gate in ("dp-1", "dp-2")] == ["fresh", "waiting"]


@pytest.mark.slow
def test_three_failed_fixes_raise_dp_5_and_only_a_person_can_go_on(closed):
    assert "DP-5" in broken(closed).flow("build", exit=3).stdout
    assert (closed.calls(), closed.status()["state"]) == (["checks/fix"] * 3, "debugging")
    closed.flow("build", "--afk", exit=3)
    assert closed.calls() == []
    closed.flow("build", "--afk", "2", exit=3)
    calls = closed.calls()
    assert (calls[0], "checks/fix" in calls) == ("design", False)
    assert "Find what is at fault here" in closed.last_prompt("design")
    closed.script()
    closed.flow("answer", "checks", "continue")
    closed.flow("build")


@pytest.mark.slow
def test_a_fix_leaves_a_report_and_a_lesson_that_informs_without_making_anything_stale(closed):
    report = {
        "symptom": "one is 9",
        "root_cause": "A typo",
        "fix": "Retyped",
        "lesson": "Mind the digits",
        "tags": ["data"],
    }
    broken(closed).script(f"if role == 'bug-investigator': print({json.dumps(report)!r})")
    closed.finish()
    assert "**Root cause:** A typo" in closed.read(f"{CHANGE}/debugging.md")
    assert "### L-001 · [data] Mind the digits" in closed.read("openspec/lessons.md")
    assert (closed.status()["complete"], closed.git("status", "--porcelain")) == (True, "")
    closed.write("openspec/CONTEXT.md", "It is all shell.\n")
    closed.flow("build", "-B", "task:1.1", "task:1.2", "--mode", "inline")
    assert "Mind the digits" in closed.last_prompt("task:1.1")
    assert "Mind the digits" not in closed.last_prompt("task:1.2")
    assert "It is all shell." in closed.last_prompt("task:1.2")


@pytest.mark.slow
def test_an_abandoned_change_keeps_its_work_and_never_merges(closed):
    closed.flow("abandon", " ", exit=2)
    closed.flow("abandon", "Nobody wants it")
    assert (closed.status()["state"], closed.status()["complete"]) == ("abandoned", False)
    assert "Nobody wants it" in closed.read(f"{CHANGE}/ABANDONED.md")
    closed.replace(SPEC, "return 2", "return 20")
    assert "was abandoned" in closed.flow("build", exit=1).stderr
    closed.flow("check")
    closed.flow("archive", "demo", "--yes")
    assert (closed.exists("openspec/specs"), closed.exists("calc/one.sh")) == (False, True)
