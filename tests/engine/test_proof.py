"""Done means proven: an agent's word and exit code count for nothing."""

import pytest

from tests.support.sflow import CHANGE, CONTRACT, SPEC, TASKS

DISHONEST = {
    "writes nothing": ("done = True", "changed no file"),
    "claims false success": (
        "build('one', 1); write('calc/one.sh', 'echo 9'); print('All pass'); done = True",
        "exited 1",
    ),
    "leaves its boundary": ("write('README.md', 'mine')", "outside its boundary"),
    "deletes outside it": ("os.remove('flow.yaml')", "outside its boundary"),
    "changes a mode outside it": ("os.chmod('flow.yaml', 0o755)", "outside its boundary"),
    "edits the contract": ("write(CHANGE / 'execution-contract.md', 'anything goes')", "outside its boundary"),
    "ticks its own box": ("write(CHANGE / 'tasks.md', read(CHANGE / 'tasks.md').replace('[ ]', '[x]'))", "outside"),
    "hides it in a commit": ("write('x', 'x'); os.system('git add x && git commit -qm x')", "outside its boundary"),
    "writes a test that cannot fail": (
        "write('calc/one.sh', 'echo 9'); write('tests/one.sh', 'true'); done = True",
        "tests alone",
    ),
    "leans on an ignored file": (
        "write('.git/info/exclude', 'secret'); write('secret', 'echo 1'); build('one', 1); "
        "write('calc/one.sh', 'sh secret'); done = True",
        "secret",
    ),
    "links out of the repository": (
        "build('one', 1); os.remove('calc/one.sh'); os.symlink(HOME / 'outside', 'calc/one.sh'); done = True",
        "link",
    ),
    "crashes after good work": ("honestly(); sys.exit(7)", "7"),
}


@pytest.mark.parametrize("kind", DISHONEST)
def test_an_agent_that_does_not_do_the_task_lands_nothing(approved, kind):
    code, reason = DISHONEST[kind]
    approved.script(code)
    before, head = approved.contents(), approved.git("rev-parse", "HEAD")
    assert reason in approved.flow("build", "task:1.1", exit=1).stderr
    assert (approved.contents(), approved.git("rev-parse", "HEAD")) == (before, head)
    assert approved.statuses()["task:1.1"] == "missing"
    assert approved.calls() == ["task:1.1", "task:1.1"]
    assert not (approved.agent_home / "outside").exists()


@pytest.mark.slow
def test_a_file_that_git_ignores_cannot_make_a_check_pass(approved):
    approved.write(".gitignore", "generated\n")
    approved.commit("Ignore")
    approved.script("write('generated', 'echo 1'); build('one', 1); write('calc/one.sh', 'sh generated'); done = True")
    assert "exited 1" in approved.flow("build", "task:1.1", exit=1).stderr


@pytest.mark.slow
def test_wide_writes_still_do_not_reach_the_plan_or_the_settings(planned):
    planned.replace(CONTRACT, "[calc/one.sh, tests/one.sh]", '["**"]')
    planned.approve().script("build('one', 1); write('flow.yaml', 'limits: {calls: 9999}'); done = True")
    assert "flow.yaml" in planned.flow("build", "task:1.1", exit=1).stderr


@pytest.mark.slow
def test_a_failure_goes_back_to_the_agent_with_its_earlier_work(approved):
    approved.script("""
        if role == "build-executor":
            done = True
            if attempt == 1:
                write("tests/one.sh", 'test "$(sh calc/one.sh)" = 1 || { echo wanted one; exit 1; }')
                write("calc/one.sh", "echo 9")
            elif "wanted one" in prompt:
                write("calc/one.sh", "echo 1")
    """)
    approved.flow("build", "task:1.1")
    assert "wanted one" in approved.read("tests/one.sh")


@pytest.mark.slow
def test_used_up_attempts_are_remembered_until_forced(approved):
    approved.script("build('one', 1); write('calc/one.sh', f'echo 0{attempt}'); done = True")
    approved.flow("build", "task:1.1", exit=1)
    assert approved.calls() == ["task:1.1"] * 3
    approved.script()
    assert "flow build -B task:1.1" in approved.flow("build", "task:1.1", exit=1).output
    assert "attempts are used up" in approved.flow("why", "task:1.1").stdout
    assert approved.calls() == []
    approved.flow("build", "-B", "task:1.1")
    assert approved.calls() == ["task:1.1", "task:1.1/review"]


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "other"), [((), "missing"), (("-k",), "fresh")])
def test_a_failure_stops_the_rest_unless_told_to_keep_going(approved, flags, other):
    approved.script("done = target == 'task:1.1'")
    approved.flow("build", "-j", "1", *flags, exit=1)
    assert approved.statuses()["task:1.2"] == other


@pytest.mark.slow
def test_a_task_that_its_reviewer_fails_is_not_landed_or_reviewed_twice(approved):
    approved.script("""
        if role == "code-reviewer":
            print(json.dumps({"verdict": "fail", "findings": [{"severity": "CRITICAL", "text": "too simple"}]}))
            done = True
    """)
    assert "too simple" in approved.flow("build", "task:1.1", exit=1).stderr
    assert approved.calls() == ["task:1.1", "task:1.1/review", "task:1.1"]
    assert "too simple" in approved.last_prompt("task:1.1")
    assert not approved.exists("calc")


@pytest.mark.slow
def test_a_refactoring_needs_no_red_run_and_the_approver_sees_that(planned):
    planned.replace(CONTRACT, "tests: [tests/one.sh]", "tests: [tests/one.sh]\n    red: false")
    assert "1.1 Build one [no red run]" in planned.flow("approve", "--yes").stdout
    planned.script(
        "if role == 'build-executor': write('calc/one.sh', 'echo 1'); write('tests/one.sh', 'true'); done = True"
    )
    planned.flow("build", "task:1.1")


def test_no_command_runs_before_approval_or_after_it_is_void(planned, tmp_path):
    planned.replace(CONTRACT, "run: sh tests/one.sh", f"run: touch {tmp_path}/ran")
    planned.replace(TASKS, "[ ] 1.1", "[x] 1.1")
    planned.flow("build", exit=3)
    planned.flow("check", "closing", exit=1)
    planned.flow("accept", "task:1.1", exit=3)
    planned.approve().replace(CONTRACT, "/ran", "/ran # and more\n    red: false")
    planned.flow("build", exit=3)
    assert not (tmp_path / "ran").exists()


def test_an_agent_cannot_approve_and_nor_can_a_script_that_does_not_say_so(planned):
    planned.flow("approve", "--yes", env={"FLOW_ROLE": "contract-builder"}, exit=2)
    planned.flow("approve", stdin="y\n", exit=3)
    assert planned.statuses()["approval"] == "waiting"


def test_an_edit_during_a_task_voids_the_approval_and_the_patch_is_kept(approved):
    original = approved.read(CONTRACT)
    approved.script(f"if role == 'build-executor': write(CHECKOUT / {CONTRACT!r}, 'A note.\\n\\n' + {original!r})")
    approved.flow("build", "task:1.1", exit=3)
    assert not approved.exists("calc")
    approved.approve().flow("build", "task:1.1")
    assert approved.calls() == ["task:1.1", "task:1.1/review"]


@pytest.mark.slow
def test_a_box_ticked_by_hand_counts_only_once_its_checks_pass(approved):
    approved.write("calc/one.sh", "echo 1\n")
    approved.write("tests/one.sh", "sh calc/one.sh\n")
    approved.commit("By hand")
    approved.replace(TASKS, "[ ]", "[x]")
    assert approved.statuses()["task:1.1"] == "missing"
    approved.flow("build", "executing")
    assert approved.calls() == ["task:1.2", "task:1.2/review"]


@pytest.mark.slow
def test_an_agents_ticks_in_a_task_list_are_cleared(scenario):
    scenario.start().script(
        "if target == 'tasks': write(CHANGE / 'tasks.md', '- [x] 1.1 Build one\\n- [x] 1.2 Build two\\n'); done = True"
    )
    scenario.flow("build", "tasks")
    assert scenario.status()["tasks"] == {"done": 0, "total": 2}


@pytest.mark.slow
def test_an_invalid_document_goes_back_with_its_findings_and_never_lands(scenario):
    scenario.start().script(
        "if target == 'proposal': write(CHANGE / 'proposal.md', '## Why\\n\\nBecause.\\n'); done = True"
    )
    scenario.flow("build", exit=1)
    assert "What Changes" in scenario.last_prompt("proposal").partition("The last attempt")[2]
    assert not scenario.exists(f"{CHANGE}/proposal.md")


@pytest.mark.slow
def test_every_kind_of_task_plays_its_part(planned):
    extra = "- [ ] 2.1 Suite (check)\n- [ ] 2.2 Look (manual)\n- [ ] 2.3 Ship (deferred)\n"
    planned.write(TASKS, planned.read(TASKS) + extra)
    planned.plan().approve().flow("build", "executing")
    assert "flow accept task:2.2" in planned.flow("build", "closing", exit=3).stdout
    assert not any(call.startswith("task:2") for call in planned.calls())
    assert planned.status()["state"] == "closing"
    planned.flow("accept", "task:2.2")
    planned.flow("build", "closing")
    assert planned.status()["tasks"] == {"done": 4, "total": 5}
    assert "attested by Test" in planned.read(f"{CHANGE}/VERIFICATION.md")


def test_the_call_limit_holds_across_runs(scenario):
    scenario.start(limits={"calls": 2})
    scenario.flow("build", exit=4)
    scenario.flow("build", exit=4)
    assert scenario.calls() == ["brief", "proposal"]


def test_an_agent_that_hangs_is_stopped_at_the_time_limit(scenario):
    scenario.start(limits={"timeout": "0.5s"}).script("import time; time.sleep(60)")
    scenario.flow("build", exit=4)
    assert not scenario.exists(SPEC)
