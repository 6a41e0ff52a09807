import pytest
import yaml

from tests.support.sflow import CHANGE, CONTRACT, LOCK, SPEC

PROPOSAL = f"{CHANGE}/proposal.md"
slow = pytest.mark.slow


def receipts(scenario):
    return yaml.safe_load(scenario.read(LOCK))["targets"]


def test_a_trivial_edit_is_shown_and_taken_with_no_call(closed):
    closed.replace(PROPOSAL, "every day", "daily")
    before = closed.contents()
    shown = closed.flow("accept", "--all", exit=3).output
    assert shown.count("rely on daily") == 1
    assert "approval (approved again" in shown
    closed.flow("accept", "--all", "--yes", env={"FLOW_ROLE": "builder"}, exit=2)
    assert closed.contents() == before

    closed.flow("accept", "--all", "--yes")
    assert set(closed.statuses().values()) == {"fresh"}
    assert not closed.git("status", "--porcelain")
    assert "Test" in receipts(closed)["approval"]["by"]
    assert "Test" in receipts(closed)["review"]["by"]
    assert receipts(closed)["task:1.1"]["proof"] == "red, then green"
    assert "nothing to accept" in closed.flow("accept", "--all").output
    closed.flow("build")
    assert not closed.calls()


@slow
def test_a_task_whose_requirement_changed_is_accepted_and_not_proven(closed):
    closed.replace(SPEC, "two is called", "two is invoked")
    assert closed.flow("accept", "--all", "-y").output.count("+- **WHEN** two is invoked") == 1
    assert [receipts(closed)[name]["proof"] for name in ("task:1.1", "task:1.2")] == ["red, then green", "accepted"]
    assert "accepted" in closed.read(f"{CHANGE}/VERIFICATION.md")
    assert closed.clone().status()["complete"]

    closed.replace(SPEC, "two is invoked", "two is called")
    closed.flow("build")
    assert (receipts(closed)["task:1.2"]["proof"], closed.calls()) == ("red, then green", [])


@slow
def test_new_commands_are_shown_and_if_they_fail_nothing_is_recorded(closed):
    closed.replace(PROPOSAL, "every day", "daily")
    closed.replace(CONTRACT, "run: sh tests/two.sh", "run: sh tests/two.sh && test -e absent")
    before, head = closed.contents(), closed.git("rev-parse", "HEAD")
    shown = closed.flow("accept", "--all", "-y", exit=1).output
    assert "+      - run: sh tests/two.sh && test -e absent" in shown
    assert "nothing was accepted" in shown
    assert (closed.contents(), closed.git("rev-parse", "HEAD")) == (before, head)


@slow
def test_code_that_was_broken_by_hand_is_not_accepted(closed):
    closed.replace(PROPOSAL, "every day", "daily")
    closed.write("calc/one.sh", "echo 9\n")
    assert "sh tests/one.sh" in closed.flow("accept", "--all", "-y", exit=1).stderr


@slow
def test_it_gives_no_first_approval_and_does_no_work_that_was_never_done(planned):
    planned.replace(PROPOSAL, "every day", "daily")
    planned.flow("accept", "--all", "-y")
    statuses = planned.statuses()
    assert (statuses["design"], statuses["approval"], statuses["task:1.1"]) == ("fresh", "waiting", "missing")


@slow
def test_feedback_an_invalid_document_and_a_failed_review_are_not_waved_through(approved):
    approved.configure(limits={"attempts": 1})
    approved.script("""
        if target == 'review':
            print(json.dumps({'verdict': 'fail', 'findings': ['It is wrong.']}))
            done = True
    """)
    assert approved.flow("build", exit=None).returncode
    approved.replace(PROPOSAL, "every day", "daily")
    assert "review, as it did not pass" in approved.flow("accept", "--all", "-y").output
    assert receipts(approved)["review"]["verdict"] == "fail"

    approved.flow("revise", "design", "use Postgres")
    assert "design, as what a person asked" in approved.flow("accept", "--all", "-y").output
    approved.replace(SPEC, "#### Scenario: Called", "Called")
    assert "specs is invalid" in approved.flow("accept", "--all", "-y", exit=1).output


@pytest.mark.parametrize("words", [[], ["design", "--all"], ["--all", "--candidate"]])
def test_it_takes_one_target_or_all(folder, words):
    assert "Name one target" in folder.flow("accept", *words, exit=2).output
