"""`flow next` and `flow submit`: the test plays the assistant, and flow judges it as it would any agent."""

import json
from pathlib import Path

import pytest

from tests.support.project import Project
from tests.support.sflow import CHANGE, DESIGN, LOCK, SPEC

PASS = '{"verdict": "pass", "findings": []}'


def desk(found):
    return Project(Path(found["work"]["workspace"]))


def build(found, name, value, test=None):
    desk(found).write(f"calc/{name}.sh", f"echo {value}\n")
    desk(found).write(f"tests/{name}.sh", test or f'test "$(sh calc/{name}.sh)" = {value}\n')


def test_a_document_is_written_inside_the_project_and_lands_with_a_receipt(repository):
    repository.flow("new", "demo", "Add due dates")
    found = repository.json("next")
    assert (found["status"], found["work"]["boundary"]) == ("work", [f"{CHANGE}/brief.md"])
    assert "Add due dates" in Path(found["work"]["prompt_file"]).read_text()
    assert desk(found).root.is_relative_to(repository.root)
    assert ".flow-work" not in repository.git("status", "--porcelain")
    assert "Nothing was changed" in repository.flow("submit", exit=2).stderr

    desk(found).write(f"{CHANGE}/brief.md", "Due dates.\n")
    assert repository.json("next")["work"] == found["work"]
    shown = desk(found).flow("submit").stdout
    assert "brief was accepted" in shown
    assert "Next: proposal of demo" in shown
    assert repository.read(f"{CHANGE}/brief.md") == "Due dates.\n"
    assert "hand:" not in repository.read(LOCK)
    (spent,) = repository.json("cost")["by"]["model"]
    assert (spent["name"], spent["calls"], spent["usd"]) == ("editor", 1, None)


def test_work_that_is_handed_out_outlives_git_gc(repository):
    repository.flow("new", "demo", "Add due dates")
    desk(repository.json("next")).write(f"{CHANGE}/brief.md", "Due dates.\n")
    repository.git("gc", "-q", "--prune=now")
    repository.flow("submit")
    assert repository.read(f"{CHANGE}/brief.md") == "Due dates.\n"


def test_work_on_a_commit_that_git_has_pruned_is_left_for_the_person_to_save(repository):
    repository.flow("new", "demo", "Add due dates")
    found = repository.json("next")
    desk(found).write(f"{CHANGE}/brief.md", "Due dates.\n")
    repository.write("README.md", "Rewritten.\n")
    repository.git("commit", "-qa", "--amend", "--no-edit")
    repository.git("reflog", "expire", "--expire=now", "--all")
    repository.git("prune")
    assert f"Copy out any work that you want from {desk(found).root}" in repository.flow("submit", exit=2).stderr
    assert desk(found).read(f"{CHANGE}/brief.md") == "Due dates.\n"


@pytest.mark.slow
def test_an_assistant_takes_approved_tasks_to_the_end_with_no_agent_call(approved):
    found = approved.json("next")
    assert found["work"]["checks"] == ["sh tests/one.sh"]
    build(found, "one", 1, test="true\n")
    desk(found).write("stray.txt", "x\n")
    desk(found).write("calc/__pycache__/one.pyc", "x\n")
    done = approved.json("submit", exit=1)
    assert done["findings"] == ["it changed files outside its boundary, which was undone: stray.txt"]
    assert (desk(found).exists("calc/one.sh"), desk(found).exists("stray.txt")) == (True, False)
    assert "the tests do not prove the code" in approved.json("submit", exit=1)["next"]["work"]["findings"][0]

    build(found, "one", 1)
    done = approved.json("submit")
    assert (done["result"], done["next"]["work"]["agent"]) == ("kept", "flow-reviewer")
    assert "needs a verdict" in approved.flow("submit", "--reply", "Fine.", exit=2).stderr
    build(approved.json("submit", "--reply", f"I read it.\n{PASS}")["next"], "two", 2)
    approved.flow("submit")
    found = approved.json("submit", "--reply", PASS)["next"]
    assert found["work"]["target"] == "review"
    assert {"task:1.2", "checks"} <= {event["target"] for event in found["events"]}
    found = json.loads(approved.flow("submit", "--reply", "-", "--json", stdin=PASS).stdout)["next"]
    desk(found).write(f"{CHANGE}/VERIFICATION.md", "---\nstatus: passed\n---\nI looked.\n")
    found = approved.json("submit")["next"]

    assert (found["status"], found["then"]) == ("done", "When you are ready: flow archive demo")
    assert approved.read(LOCK).count("red, then green") == 2
    assert (approved.git("status", "--porcelain", "--ignored"), approved.calls()) == ("", [])


def test_no_task_is_handed_out_before_a_person_approves(planned):
    found = planned.json("next", exit=3)
    assert (found["status"], found["work"], found["stops"][0]["fix"]) == ("person", None, "Run: flow approve")
    assert "No work has been handed out" in planned.flow("submit", exit=2).stderr
    assert "has its work already" in planned.flow("next", env={"FLOW_ROLE": "writer"}, exit=2).stderr


@pytest.mark.slow
def test_tasks_can_be_out_side_by_side_and_a_build_leaves_their_workspaces_alone(approved):
    approved.configure(execution={"mode": "inline"})
    first, second = approved.json("next", "task:1.1"), approved.json("next", "task:1.2")
    build(first, "one", "'mine'")
    build(second, "two", 2)
    assert "flow submit task:1.2 -c demo" in approved.flow("submit", exit=2).stderr
    approved.flow("build", "task:1.1")
    assert desk(first).read("calc/one.sh") == "echo 'mine'\n"

    done = approved.json("submit", "1.2")
    assert (done["result"], approved.read("calc/two.sh")) == ("accepted", "echo 2\n")
    (saved,) = approved.root.glob(".flow-work/*.patch")
    assert "+echo 'mine'" in saved.read_text()
    assert str(saved) in done["next"]["events"][-1]["message"]


@pytest.mark.slow
def test_a_batch_keeps_its_work_when_its_attempts_are_used_up(approved):
    approved.configure(execution={"mode": "batch-inline"}, limits={"attempts": 1})
    found = approved.json("next")
    build(found, "one", 1)
    assert approved.json("submit", exit=1)["next"]["status"] == "failed"
    build(approved.json("next", "--retry"), "two", 2)
    done = approved.json("submit")
    assert (done["target"], done["result"], done["next"]["work"]["target"]) == ("task:batch", "accepted", "review")


def test_work_for_inputs_that_have_changed_is_carried_over_and_not_landed(planned):
    planned.replace(SPEC, "return 2", "return 20")
    found = planned.json("next", "design")
    desk(found).replace(DESIGN, "constant 2", "constant 20")
    planned.replace(SPEC, "return 1", "return 10")
    done = planned.json("submit")
    assert (done["result"], planned.statuses()["design"]) == ("kept", "stale")
    assert "return 10" in done["next"]["work"]["prompt"]
    assert "constant 20" in desk(done["next"]).read(DESIGN)
    assert "changed after it was handed out" in done["next"]["events"][-1]["message"]


def test_a_blocked_answer_goes_to_a_person(approved):
    build(approved.json("next", "task:1.1"), "one", 1)
    reply = '{"status": "blocked", "reason": "It needs a helper", "paths": ["lib.sh"]}'
    done = approved.json("submit", "--reply", reply, exit=3)
    assert (done["result"], done["next"]["status"]) == ("kept", "person")
    assert "lib.sh" in done["next"]["stops"][0]["reason"]


@pytest.mark.slow
def test_submit_says_in_words_what_became_of_the_work(approved):
    def submit(*reply):
        return approved.flow("submit", *(["--reply", json.dumps(*reply)] if reply else [])).output

    def build_one(remark=""):
        workspace = Path(approved.json("next", "task:1.1")["work"]["workspace"])
        for path, text in (("calc/one.sh", f"echo 1{remark}\n"), ("tests/one.sh", 'test "$(sh calc/one.sh)" = 1\n')):
            (workspace / path).parent.mkdir(exist_ok=True)
            (workspace / path).write_text(text)

    build_one()
    assert submit().startswith("task:1.1 passed its proof. A review is next")
    shown = submit({"verdict": "fail", "findings": ["It needs a remark."]})
    assert shown.startswith("The verdict on task:1.1 is recorded: the work fails.")
    assert "was accepted" not in shown
    build_one(" # One.")
    submit()
    shown = submit({"verdict": "pass", "findings": []})
    assert "the work passes" in shown
    assert shown.endswith("demo has more to do. For the rest: flow next -c demo\n")


@pytest.mark.slow
def test_an_assistant_that_goes_on_is_told_nothing_twice_but_a_reviewer_is_told_all(approved):
    approved.configure(execution={"mode": "auto"})
    approved.commit("Settings")
    build(first := approved.json("next"), "one", 1)
    second = approved.json("submit", "--continue")["next"]
    whole = Path(second["work"]["prompt_file"]).read_text()
    assert ["No dependency." in each for each in (first["work"]["prompt"], second["work"]["prompt"], whole)] == [
        True,
        False,
        True,
    ]
    assert "SHALL return 2" in second["work"]["prompt"]
    assert approved.json("next")["work"]["prompt"] == whole
    build(second, "two", 2)
    review = approved.json("submit", "--continue")["next"]["work"]
    assert (review["target"], review["prompt"]) == ("review", Path(review["prompt_file"]).read_text())
