"""Failed checks and verdicts, and the loop that mends them."""

import pytest

from tests.support.sflow import CHANGE

pytestmark = pytest.mark.slow

FAILING_REVIEW = """
    if (target, role) == ("review", "code-reviewer") and not {passes}:
        print(json.dumps({{"verdict": "fail", "findings": ["calc/one.sh needs a comment"]}}))
        done = True
    if role == "bug-investigator":
        write("calc/one.sh", "# Explained.\\n" + read("calc/one.sh"))
        done = True
"""


def break_the_code(project):
    project.write("calc/one.sh", "echo 9\n")
    project.commit("Oops")


def test_broken_code_is_debugged_and_then_reviewed_again(closed):
    break_the_code(closed)
    closed.flow("check", "closing", exit=1)
    status = closed.status()
    assert (status["state"], status["complete"]) == ("debugging", False)
    assert closed.statuses()["task:1.1"] == "fresh"
    closed.flow("build")
    assert closed.calls() == ["checks/fix", "review", "verification"]
    assert closed.read("calc/one.sh") == "echo 1\n"
    assert closed.git("status", "--porcelain") == ""


def test_an_edit_beside_failed_checks_neither_passes_them_nor_buys_the_question_again(closed):
    break_the_code(closed)
    closed.script("""
        write(CHECKOUT / "notes.txt", "The person goes on typing.")
        print(json.dumps({"status": "question", "question": "Is 9 intended?"}))
        done = True
    """)
    closed.flow("build", exit=1)
    assert "Is 9 intended?" in closed.flow("build", exit=3).output
    assert closed.calls() == ["checks/fix"]


def test_the_investigator_may_not_alter_a_test(closed):
    break_the_code(closed)
    closed.script("write('tests/one.sh', 'true'); done = True")
    assert "tests/one.sh (of task 1.1)" in closed.flow("build", exit=3).output
    closed.calls()
    closed.flow("build", exit=3)
    assert closed.calls() == []


def test_nobody_is_paid_to_mend_uncommitted_work(closed):
    closed.write("calc/one.sh", "echo 9\n")
    assert "uncommitted" in closed.flow("build", exit=1).stderr
    assert (closed.calls(), closed.read("calc/one.sh")) == ([], "echo 9\n")


def test_a_projects_check_runs_once_and_leaves_nothing_behind(closed, tmp_path):
    command = f"echo x >> {tmp_path}/runs; touch litter"
    closed.configure(checks=[command, {"run": command, "stdout_not_matches": "x"}])
    closed.flow("build")
    closed.flow("build")
    assert (tmp_path / "runs").read_text() == "x\n"
    assert not closed.exists("litter")


def test_a_failed_review_is_mended_and_asked_again(approved):
    approved.script(FAILING_REVIEW.format(passes="'Explained' in read('calc/one.sh')"))
    approved.flow("build")
    assert approved.calls()[4:] == ["review", "review/fix", "review", "verification"]
    assert "demo: fix what review found" in approved.subjects()


def test_a_review_that_keeps_failing_waits_and_asking_again_does_not_pass_it(approved):
    approved.configure(limits={"attempts": 2}, execution={"mode": "inline"})
    approved.script(FAILING_REVIEW.format(passes=False))
    approved.flow("build", exit=3)
    assert approved.calls()[2:] == ["review", "review/fix", "review", "review/fix", "review"]
    approved.script()
    approved.flow("build", exit=3)
    assert approved.calls() == []
    assert approved.status()["state"] == "debugging"
    approved.flow("accept", "review")
    approved.flow("build")
    assert approved.calls() == ["verification"]


def test_gaps_in_the_verification_are_mended(approved):
    approved.script("""
        if target == "verification":
            done = role == "bug-investigator" or "Explained" not in read("calc/one.sh")
            if role == "bug-investigator":
                write("calc/one.sh", "# Explained.\\necho 1\\n")
            elif done:
                write(CHANGE / "VERIFICATION.md", "---\\nstatus: gaps_found\\n---\\nIt is unexplained.\\n")
    """)
    approved.flow("build")
    assert approved.calls()[4:] == ["review", "verification", "verification/fix", "review", "verification"]
    assert approved.read(f"{CHANGE}/VERIFICATION.md").count("## Evidence") == 1


def test_a_verification_that_needs_a_person_waits_and_editing_it_proves_nothing(approved):
    approved.script("""
        if target == "verification":
            write(CHANGE / "VERIFICATION.md", "---\\nstatus: human_needed\\n---\\nLook at it.\\n")
            done = True
    """)
    approved.flow("build", exit=3)
    approved.replace(f"{CHANGE}/VERIFICATION.md", "human_needed", "passed")
    approved.flow("build", exit=3)
    approved.flow("accept", "verification")
    assert approved.status()["complete"]
    assert approved.git("status", "--porcelain") == ""


def test_a_deleted_report_is_restored_even_in_a_clone(closed):
    clone = closed.clone()
    (clone.root / CHANGE / "VERIFICATION.md").unlink()
    assert clone.statuses()["verification"] == "missing"
    clone.flow("build")
    assert (clone.calls(), clone.git("status", "--porcelain")) == ([], "")
