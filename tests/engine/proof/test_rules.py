"""The judge's rules, on shell tests, where the exit status is all that flow has. test_gallery.py has real runners."""

import json

import pytest
import yaml

from tests.support.sflow import CHANGE, CONTRACT, LOCK, SPEC

INLINE = {"mode": "inline"}
SUITE = "for test in tests/*.sh; do sh $test || exit 1; done"
EMPTIES_THE_FIRST_TEST = """
    if (target, role) == ("task:1.2", "build-executor"):
        write("calc/one.sh", "echo 9")
        write("tests/one.sh", "# obsolete")
"""


def receipt(project, name):
    return yaml.safe_load(project.read(LOCK))["targets"][name]


def with_entry(project, old, new, **settings):
    project.replace(CONTRACT, old, new)
    project.configure(execution=INLINE, **settings)
    return project.flow("approve", "--yes").stdout


def sharing_folders(project, more=""):
    return with_entry(project, "writes: [calc/two.sh, tests/two.sh]", f"writes: [calc/two.sh, calc, tests]{more}")


def change_the_requirement(project):
    project.configure(execution=INLINE)
    project.replace(SPEC, "SHALL return 1", "SHALL return 999")
    project.plan().approve()


@pytest.mark.slow
@pytest.mark.parametrize("path", ["calc/one.sh", "tests/one.sh"])
def test_a_todo_is_not_a_task(planned, path):
    with_entry(planned, "run: sh tests/one.sh", "run: test ! -f tests/one.sh || sh tests/one.sh")
    planned.script(f"write({path!r}, '# TODO'); done = True")
    assert "Write a test" in (said := planned.flow("build", "task:1.1", exit=1).stderr) or "Make a test" in said
    assert planned.statuses()["task:1.1"] == "missing"


def test_each_task_of_a_batch_needs_its_own_red(approved):
    approved.script("build('one', 1); write('tests/two.sh', '# TODO'); done = True")
    assert (
        "checks of task 1.2 pass with the tests alone" in approved.flow("build", "--mode=batch-inline", exit=1).stderr
    )
    assert approved.status()["tasks"]["done"] == 0


@pytest.mark.slow
def test_a_task_with_no_tests_whose_check_always_passes_says_so(planned):
    old = "    tests: [tests/one.sh]\n    checks:\n      - run: sh tests/one.sh"
    assert "It names no tests" in with_entry(planned, old, "    checks: [test -f flow.yaml]")
    assert "cannot fail" in planned.flow("build", "closing").output
    assert "passed before and after" in planned.read(f"{CHANGE}/VERIFICATION.md")


@pytest.mark.slow
def test_a_revision_is_red_and_green_again(closed):
    change_the_requirement(closed)
    closed.flow("build", "task:1.1")
    assert (closed.calls(), receipt(closed, "task:1.1")["proof"]) == (["task:1.1"], "red, then green")


@pytest.mark.slow
def test_a_revision_that_changes_nothing_is_put_to_a_reviewer_and_loses_its_label(closed):
    change_the_requirement(closed)
    closed.script("done = role == 'build-executor'")
    closed.flow("build", "task:1.1")
    assert closed.calls() == ["task:1.1", "task:1.1/review"]
    assert "does\nthe code meet the text" in closed.last_prompt("task:1.1")
    assert receipt(closed, "task:1.1")["proof"] == "reviewed"


@pytest.mark.slow
def test_an_unmet_revision_does_not_land(closed):
    change_the_requirement(closed)
    closed.script("print(json.dumps({'verdict': 'fail', 'findings': ['CRITICAL it still returns 1']})); done = True")
    assert "still returns 1" in closed.flow("build", "task:1.1", exit=1).stderr
    closed.flow("accept", "task:1.1")
    assert receipt(closed, "task:1.1")["proof"] == "accepted"


@pytest.mark.slow
def test_another_tasks_test_is_changed_only_on_a_persons_word(planned):
    sharing_folders(planned)
    planned.script(EMPTIES_THE_FIRST_TEST)
    assert "flow accept --candidate task:1.2" in planned.flow("build", exit=3).output
    assert planned.calls() == ["task:1.1", "task:1.2", "task:1.2"]
    assert "tests/one.sh (of task 1.1)" in planned.last_prompt("task:1.2")
    assert "+# obsolete" in planned.flow("why", "task:1.2").stdout
    planned.flow("build", exit=3)
    planned.flow("accept", "task:1.2", "--candidate", env={"FLOW_ROLE": "build-executor"}, exit=2)
    planned.flow("accept", "task:1.2", "--candidate")
    planned.flow("build")
    assert planned.calls() == ["task:1.2/review", "review", "verification"]
    assert "changed or removed existing tests: tests/one.sh" in planned.read(f"{CHANGE}/VERIFICATION.md")


@pytest.mark.slow
def test_a_builder_that_is_told_gets_the_test_back_and_keeps_its_other_work(planned):
    sharing_folders(planned)
    planned.script("""
        if (target, attempt) == ("task:1.2", 1):
            write("calc/one.sh", "echo 9"); write("tests/one.sh", "# obsolete")
        elif target == "task:1.2":
            write("calc/one.sh", "echo 1"); done = True
    """)
    planned.flow("build", "executing")
    assert "calc/one.sh" in planned.read("tests/one.sh")


@pytest.mark.slow
def test_the_contract_can_allow_it_and_the_approver_sees_that(planned):
    assert "other work in tests/one.sh" in sharing_folders(planned, "\n    alters: [tests/one.sh]")
    planned.script(EMPTIES_THE_FIRST_TEST)
    planned.flow("build", "executing")
    assert planned.calls() == ["task:1.1", "task:1.2", "task:1.2/review"]


def test_a_task_may_not_break_the_project_and_old_failures_are_excused(approved):
    approved.configure(execution=INLINE, checks=["test ! -f calc/two.sh", "test -f absent"])
    assert "it breaks the project" in approved.flow("build", "executing", exit=1).stderr
    assert (approved.exists("calc/one.sh"), approved.exists("calc/two.sh")) == (True, False)
    assert receipt(approved, "task:1.1")["evidence"] == {"excused": ["test -f absent"]}


@pytest.mark.slow
@pytest.mark.parametrize(("mended", "status"), [("calc/two.sh", 0), ("absent", 1)])
def test_a_task_may_leave_the_project_broken_for_a_later_one_to_mend(planned, mended, status):
    checks = [f"test ! -f calc/one.sh || test -f {mended}"]
    shown = with_entry(
        planned, "tests: [tests/one.sh]", 'tests: [tests/one.sh]\n    broken_until: "1.2"', checks=checks
    )
    assert "failing until task 1.2" in shown
    planned.flow("build", "executing", exit=status)
    assert planned.exists("calc/one.sh")


@pytest.mark.slow
def test_tasks_that_share_a_changed_requirement_do_not_block_each_other(planned):
    with_entry(planned, 'covers: ["calc/two"]', 'covers: ["calc/one", "calc/two"]', checks=[SUITE])
    planned.script("""
        done = target == "contract"
        if (target, role) == ("task:1.2", "build-executor"):
            honestly(); done = True
            both = f"test $(sh calc/one.sh) = {requirements()['one']} -a -f calc/two.sh"
            write("tests/two.sh", read("tests/two.sh") + both)
    """)
    planned.finish().replace(SPEC, "SHALL return 1", "SHALL return 999")
    planned.plan().approve().finish()
    assert "999" in planned.read("tests/two.sh")


@pytest.mark.slow
@pytest.mark.parametrize(("every_commit", "runs"), [(False, 1), (True, 3)])
def test_a_slow_check_waits_for_the_closing(approved, tmp_path, every_commit, runs):
    from dodo_flow.base.commands import Check
    from dodo_flow.engine.checks import Trial
    from dodo_flow.engine.proof.project_checks import ProjectChecks
    from dodo_flow.graph.project import Project
    from dodo_flow.store.notes import CheckResult

    check = Check(f"echo x >> {tmp_path}/runs", every_commit=every_commit)
    approved.configure(execution=INLINE, checks=[{"run": check.run, "every_commit": every_commit}])
    ProjectChecks(Project.open(approved.root)).measure([Trial(check, CheckResult(check.run, None, ""), seconds=61)])
    approved.flow("build")
    assert (tmp_path / "runs").read_text() == "x\n" * runs
    assert ("too slow" in approved.read(f"{CHANGE}/VERIFICATION.md")) != every_commit


@pytest.mark.slow
def test_each_check_is_shown_whole(planned):
    whole = "run: sh tests/one.sh; echo 'a | b'; exit 1\n        exit_code: 1\n        stdout_not_matches: FAIL\n"
    planned.replace(CONTRACT, "tests: [tests/one.sh]", "red: false")
    shown = [with_entry(planned, "run: sh tests/one.sh\n", whole)]
    planned.finish()
    shown += [planned.read(f"{CHANGE}/VERIFICATION.md"), planned.flow("export", "report", "-o", "-").stdout]
    assert all("must exit 1, must not print /FAIL/" in text for text in shown)
    assert all("Only the exit status was read" in text for text in shown[1:])


@pytest.mark.slow
def test_a_kept_result_does_not_outlive_a_provided_file(approved):
    approved.write(".gitignore", ".env\n")
    approved.write(".env", "MODE=ok\n")
    approved.configure(execution=INLINE, checks=["grep -q ok .env"], workspace={"copy": [".env"]})
    approved.commit("Settings")
    approved.finish().write(".env", "MODE=bad\n")
    assert "not complete" in approved.flow("archive", "demo", "--yes", exit=1).output


@pytest.mark.slow
def test_a_reverted_task_waits_and_can_be_landed_again_with_no_call(approved):
    approved.flow("build", "task:1.1")
    approved.calls()
    approved.git("revert", "--no-commit", "HEAD")
    approved.commit("Not like this")
    assert "reverted it" in approved.flow("build", "task:1.1", exit=3).output
    assert not approved.exists("calc/one.sh")
    approved.flow("accept", "task:1.1", "--candidate")
    approved.flow("build", "task:1.1")
    assert (approved.calls(), approved.exists("calc/one.sh")) == ([], True)


@pytest.mark.slow
def test_a_blocked_builder_finds_its_work_again_on_a_changed_plan(approved):
    approved.script("""
        done = role == "build-executor"
        if done and not Path("calc/one.sh").exists():
            build("one", 1)
            print(json.dumps({"status": "blocked", "reason": "It needs red: false."}))
    """)
    approved.flow("build", "task:1.1", exit=3)
    with_entry(approved, "tests: [tests/one.sh]", "tests: [tests/one.sh]\n    red: false")
    approved.flow("build", "task:1.1")
    assert "Work in progress" in approved.last_prompt("task:1.1")


@pytest.mark.slow
def test_an_ignored_file_is_delivered_if_named_and_otherwise_goes_back(planned):
    planned.write(".gitignore", "*.local\n__pycache__\n")
    planned.commit("Ignore")
    with_entry(planned, "writes: [calc/one.sh,", "writes: [calc/one.sh, calc, one.local,")
    planned.script("""
        write("one.local", "named"); write("calc/__pycache__/x", "")
        if attempt == 1: write("calc/other.local", "lost")
    """)
    planned.flow("build", "task:1.1")
    assert "no commit can hold them: calc/other.local\n" in planned.last_prompt("task:1.1")
    assert (planned.read("one.local"), planned.git("ls-files", "*.local")) == ("named", "")


@pytest.mark.slow
def test_an_agent_that_crashed_is_called_again_once_it_is_repaired(approved, tmp_path):
    (program := tmp_path / "agent.sh").write_text(f"echo x >> {tmp_path}/crashes; exit 7")
    honest = yaml.safe_load(approved.read("flow.yaml"))["agents"]["default"]["run"]
    approved.configure(agents={"default": {"use": "command", "run": ["sh", str(program)]}})
    for _ in range(2):
        approved.flow("build", "task:1.1", exit=1)
    assert (tmp_path / "crashes").read_text() == "x\n" * 2
    program.write_text(f"exec {' '.join(honest)}")
    approved.flow("build", "task:1.1")


@pytest.mark.slow
class TestFixes:
    FAILS = """
        if (target, role) == ("review", "code-reviewer"):
            serious = [] if "mended" in read("NOTES") else ["IMPORTANT NOTES: it is missing"]
            print(json.dumps({"verdict": "pass", "findings": [*serious, "MINOR calc/one.sh: terse"]}))
            done = True
        elif role == "bug-investigator":
            write("NOTES", "mended")
            print(json.dumps({"status": "blocked", "reason": "It belongs in NOTES.", "paths": ["NOTES"]}))
            done = True
    """

    @pytest.fixture
    def failed(self, approved):
        approved.script(self.FAILS)
        assert "Mend it yourself" in approved.flow("build", exit=3).output
        approved.calls()
        return approved

    def test_a_fix_by_hand_has_the_reviewer_asked_again_and_shown_the_edit(self, failed):
        failed.write("NOTES", "mended")
        failed.write("calc/one.sh", "echo 1 # by hand\n")
        failed.commit("Mend")
        assert "terse" in failed.flow("build").output
        assert failed.calls() == ["review", "verification"]
        assert "+echo 1 # by hand" in failed.last_prompt("review")
        assert "- NOTES" in failed.last_prompt("review")
        assert "MINOR calc/one.sh: terse" in failed.read(f"{CHANGE}/VERIFICATION.md")

    def test_forcing_it_asks_the_reviewer(self, failed):
        failed.flow("build", "-B", "review", exit=3)
        assert failed.calls()[0] == "review"

    def test_a_blocked_fix_is_given_its_paths(self, failed):
        failed.flow("accept", "review", "--candidate")
        failed.flow("build", "review")
        assert (failed.calls(), failed.read("NOTES")) == (["review"], "mended")

    def test_an_overruled_verdict_is_no_pass(self, failed):
        failed.flow("accept", "review")
        failed.flow("build")
        assert "| review | accepted | Test" in failed.read(f"{CHANGE}/VERIFICATION.md")
        decisions = map(json.loads, failed.read(f"{CHANGE}/decisions.jsonl").splitlines())
        assert [each["answer"] for each in decisions if each["target"] == "review"] == ["accepted"]

    def test_a_reverted_fix_is_not_made_again(self, closed):
        closed.write("calc/one.sh", "echo 9\n")
        closed.commit("Oops")
        closed.flow("build", "checks")
        closed.git("revert", "--no-edit", "HEAD")
        assert "reverted it" in closed.flow("build", exit=3).output
        assert closed.read("calc/one.sh") == "echo 9\n"

    def test_a_flaky_check_gets_no_fix(self, closed, tmp_path):
        closed.configure(checks=[f"echo x >> {tmp_path}/runs; test $(wc -l < {tmp_path}/runs) -gt 2"])
        closed.commit("A check")
        closed.script("write('calc/one.sh', 'echo 1 # meaningless'); done = True")
        head = closed.git("rev-parse", "HEAD")
        assert "flaky" in closed.flow("build").output
        assert closed.git("rev-parse", "HEAD") == head


@pytest.mark.slow
def test_a_patch_that_holds_a_provided_secret_goes_back(approved):
    approved.write(".gitignore", ".env\n")
    approved.write(".env", "API_TOKEN=made_up_value_0123456789\n")
    approved.configure(execution=INLINE, workspace={"copy": [".env"]})
    approved.commit("Settings")
    approved.script("if attempt == 1: build('one', 1); write('calc/one.sh', read('.env') + 'echo 1'); done = True")
    approved.flow("build", "task:1.1")
    assert "calc/one.sh:1 holds the value of the secret API_TOKEN" in approved.last_prompt("task:1.1")
    assert "made_up" not in approved.git("log", "-p")


@pytest.mark.slow
def test_a_patch_that_holds_a_secret_of_the_agents_own_goes_back(approved, monkeypatch):
    monkeypatch.setenv("FLOW_CONFIG", str(own := approved.root.with_name("own.yaml")))
    own.write_text("agents: {default: {env: {MODEL_API_KEY: made_up_value_0123456789}}}")
    approved.configure(execution=INLINE)
    approved.commit("Settings")
    approved.script("if done := (attempt, role) == (1, 'build-executor'): write('calc/one.sh', repr(os.environ))")
    approved.flow("build", "task:1.1")
    assert "holds the value of the secret MODEL_API_KEY" in approved.last_prompt("task:1.1")
    assert "made_up" not in approved.git("log", "-p")
