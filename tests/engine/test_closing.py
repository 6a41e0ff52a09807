"""From a request to a verified change, and what it costs to build it again."""

import os
import subprocess

import pytest

from tests.support.sflow import CHANGE, LOCK, SPEC, TASKS


def test_a_request_becomes_working_code_with_a_commit_for_each_task(scenario):
    scenario.start()
    assert scenario.status()["state"] == "exploring"
    assert "flow approve" in scenario.flow("build", "closing", exit=3).stdout
    assert scenario.calls() == ["brief", "proposal", "specs", "design", "tasks", "contract"]
    assert scenario.status()["state"] == "bridging"
    assert not scenario.exists("calc")

    shown = scenario.flow("approve", "--yes").stdout
    assert "$ sh tests/one.sh" in shown
    assert "Commits go to: main" in shown
    assert scenario.status()["state"] == "approved-for-build"

    summary = scenario.flow("build", "closing").stdout
    assert "Spent 6 calls" in summary
    tasks = ["task:1.1", "task:1.1/review", "task:1.2", "task:1.2/review"]
    assert sorted(scenario.calls()) == ["review", *tasks, "verification"]
    assert subprocess.check_output(["sh", "calc/two.sh"], cwd=scenario.root) == b"2\n"
    assert scenario.read(TASKS).count("[x]") == 2
    assert "| 1.1 Build one | calc/one | red, then green |" in scenario.read(f"{CHANGE}/VERIFICATION.md")
    assert sorted(scenario.subjects()[2:4]) == ["demo: 1.1 Build one", "demo: 1.2 Build two"]
    first = scenario.git("log", "--format=", "--name-only", "--grep=Build one").split()
    assert sorted(first) == ["calc/one.sh", LOCK, TASKS, "tests/one.sh"]
    assert scenario.git("status", "--porcelain") == ""
    status = scenario.status()
    assert (status["state"], status["complete"], status["tasks"]) == ("closing", True, {"done": 2, "total": 2})


def test_building_again_makes_no_call_and_touches_no_file(closed):
    for file in closed.root.rglob("*.md"):
        file.touch()
    before, head, written = closed.contents(), closed.git("rev-parse", "HEAD"), (closed.root / LOCK).stat().st_mtime_ns
    assert "Spent 0 calls" in closed.flow("build", "closing").stdout
    assert closed.calls() == []
    assert (closed.contents(), closed.git("rev-parse", "HEAD")) == (before, head)
    assert (closed.root / LOCK).stat().st_mtime_ns == written


def test_a_clone_is_complete_and_proves_its_checks_for_free(closed):
    clone = closed.clone()
    assert clone.status()["complete"]
    assert {name for name, status in clone.statuses().items() if status != "fresh"} == {"checks"}
    clone.flow("build", "closing")
    assert clone.calls() == []
    assert set(clone.statuses().values()) == {"fresh"}
    assert clone.git("status", "--porcelain") == ""


def test_squashing_and_a_teammates_edit_cost_no_call(closed):
    closed.git("reset", "-q", "--soft", closed.git("rev-list", "--max-parents=0", "HEAD"))
    closed.write("calc/one.sh", "# Tidied.\necho 1\n")
    closed.commit("Everything")
    assert "code was edited since the review" in closed.flow("status").stdout
    closed.flow("build")
    assert closed.calls() == []


def test_formatting_ticks_and_a_new_model_make_nothing_stale(closed):
    spec = closed.read(SPEC).replace("- **WHEN**", "*   __WHEN__").replace("- **THEN**", "*   __THEN__")
    closed.write(SPEC, b"\xef\xbb\xbf" + spec.replace("\n\n", "\n\n\n").replace("\n", "\r\n").encode())
    closed.replace(TASKS, "[x] 1.1", "[ ] 1.1")
    closed.flow("build", "--model", "another")
    assert closed.calls() == []
    assert "[x] 1.1" in closed.read(TASKS)


def without_the_trail(project):
    return {path: data for path, data in project.contents().items() if not path.endswith("decisions.jsonl")}


def test_one_edited_requirement_rebuilds_one_task_and_taking_it_back_is_free(closed):
    before = without_the_trail(closed)
    closed.replace(SPEC, "SHALL return 2", "SHALL return 20")
    statuses = closed.statuses()
    assert [statuses[name] for name in ("design", "task:1.1", "task:1.2")] == ["stale", "pending", "stale"]
    why = closed.flow("why", "task:1.2").stdout
    assert "-`two()` SHALL return 2." in why
    assert "+`two()` SHALL return 20." in why

    closed.flow("build", exit=3)
    assert "+`two()` SHALL return 20." in closed.flow("approve", "--yes").stdout
    closed.flow("build")
    assert closed.calls() == ["design", "tasks", "contract", "task:1.2", "task:1.2/review", "review", "verification"]
    assert "+`two()` SHALL return 20." in closed.last_prompt("design")
    assert closed.read("calc/two.sh") == "echo 20\n"
    edited = without_the_trail(closed)

    closed.replace(SPEC, "SHALL return 20", "SHALL return 2")
    closed.flow("build")
    assert without_the_trail(closed) == before
    closed.replace(SPEC, "SHALL return 2.", "SHALL return 20.")
    closed.flow("build")
    assert without_the_trail(closed) == edited
    assert closed.calls() == []
    assert closed.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_work_that_was_reset_away_comes_back_without_a_call(approved):
    head = approved.git("rev-parse", "HEAD")
    approved.finish()
    approved.git("reset", "-q", "--hard", head)
    approved.flow("build")
    assert approved.calls() == []
    assert approved.read("calc/one.sh") == "echo 1\n"


@pytest.mark.slow
def test_inline_mode_makes_one_call_for_each_task_in_turn(approved):
    approved.configure(execution={"mode": "inline"})
    approved.flow("build")
    assert approved.calls() == ["task:1.1", "task:1.2", "review", "verification"]


@pytest.mark.slow
def test_independent_tasks_run_at_the_same_time(approved):
    approved.script("""
        import time
        if role == "build-executor":
            (HOME / target).touch()
            deadline = time.time() + 20
            while len(list(HOME.glob("task:*"))) < 2 and time.time() < deadline:
                time.sleep(0.02)
            done = time.time() >= deadline
    """)
    approved.flow("build", "executing", "-j", "2")
    assert approved.status()["tasks"]["done"] == 2


@pytest.mark.slow
def test_a_phase_or_a_target_builds_only_what_leads_to_it(scenario):
    scenario.start().flow("build", "proposal")
    assert scenario.calls() == ["brief", "proposal"]
    scenario.flow("build", "specifying")
    assert scenario.calls() == ["specs", "design", "tasks"]
    scenario.flow("build", "task:1.2", exit=3)
    scenario.approve().flow("build", "task:1.2")
    assert scenario.calls() == ["contract", "task:1.2", "task:1.2/review"]
    assert scenario.status()["state"] == "executing"


def test_a_dry_run_counts_calls_and_does_nothing(approved):
    before = approved.contents()
    listed = approved.flow("build", "-n").stdout
    assert "at least 6," in listed
    assert "calls the build-executor and the code-reviewer" in listed
    assert (approved.calls(), approved.contents()) == ([], before)


@pytest.mark.slow
def test_a_project_below_the_top_with_odd_names_builds(scenario):
    top = scenario.root
    scenario.git("init", "-q", "-b", "main")
    scenario.write("elsewhere.txt", "kept\n")
    inner = type(scenario)(top / "päckages" / "my app")
    inner.configure()
    inner.commit("Start")
    inner.flow("new", "demo", "one() SHALL return 1.")
    inner.script("if role == 'build-executor' and attempt == 1: write('../../elsewhere.txt', 'changed')")
    inner.plan().approve().flow("build")
    assert inner.calls().count("task:1.1") == 2
    assert inner.read("calc/one.sh") == "echo 1\n"
    assert scenario.read("elsewhere.txt") == "kept\n"
    assert scenario.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_a_users_dodo_lists_and_runs_the_same_targets(approved):
    approved.write("dodo.py", "import dodo_flow\n\ndef task_flow():\n    yield from dodo_flow.doit_tasks()\n")
    approved.write(".gitignore", ".doit.db*\n__pycache__\n")

    def doit(*arguments):
        done = subprocess.run(["doit", *arguments], cwd=approved.root, env=os.environ, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert "flow:demo:task:1.1" in doit("list", "--all")
    doit("run", "flow:demo:task:1.1")
    assert approved.calls() == ["task:1.1", "task:1.1/review"]
    doit("run")
    assert approved.status()["complete"]
    assert all(line.startswith("-- ") for line in doit("run").splitlines())


def test_a_build_that_could_not_run_the_checks_does_not_say_complete(closed):
    closed.configure(workspace={"setup": "exit 1"})
    said = closed.flow("build", exit=1).output
    assert "demo is not proven on this code" in said
    assert "complete" not in said
