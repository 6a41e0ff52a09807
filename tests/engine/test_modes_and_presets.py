"""Cost in proportion: how tasks are grouped into calls, and the presets for small changes."""

import pytest

from tests.support.sflow import CHANGE, CONTRACT, SPEC

THREE = ("one", "two", "three")


def hotfix(scenario, request, workflow="hotfix"):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure()
    scenario.commit("Start")
    scenario.flow("new", "demo", request, "--workflow", workflow)
    return scenario


def test_auto_builds_in_lanes_and_the_graph_says_so(planned):
    planned.configure(execution={"mode": "auto"})
    assert "Mode: lanes (it is the default)" in planned.flow("graph").stdout
    planned.replace(CONTRACT, 'covers: ["calc/two"]', 'covers: ["calc/two"]\n    after: ["1.1"]')
    assert planned.flow("graph").stdout.splitlines()[-4:] == [
        "Mode: lanes (it is the default)",
        "Wave 1: task:1.1",
        "Wave 2: task:1.2",
        "Critical path: task:1.1 -> task:1.2",
    ]


@pytest.mark.slow
def test_a_batch_is_one_call_and_one_commit_with_a_receipt_for_each_task(scenario):
    scenario.start(THREE, execution={"mode": "batch-inline"}).plan().approve()
    assert "at least 3," in scenario.flow("build", "-n").stdout
    scenario.flow("build")
    assert scenario.calls() == ["task:batch", "review", "verification"]
    assert scenario.subjects()[2] == "demo: 1.1 Build one; 1.2 Build two; 1.3 Build three"
    assert scenario.read(f"{CHANGE}/VERIFICATION.md").count("red, then green") == 3
    assert scenario.last_prompt("review").count("diff --git a/calc/one.sh") == 1

    scenario.replace(SPEC, "return 2", "return 20")
    scenario.flow("build", "--afk")
    assert [call for call in scenario.calls() if call.startswith("task:")] == ["task:1.2"]
    scenario.replace(SPEC, "return 20", "return 2")
    scenario.flow("build", "--mode", "sdd")
    assert (scenario.calls(), scenario.read("calc/two.sh")) == ([], "echo 2\n")


@pytest.mark.slow
def test_a_batch_in_which_one_task_fails_lands_none(approved):
    approved.script("build('one', 1); build('two', 2); write('calc/two.sh', 'echo 9'); done = True")
    assert "flow build -B task:1.1" in approved.flow("build", "--mode", "batch-inline", "-k", exit=1).output
    assert (approved.calls(), approved.exists("calc")) == (["task:batch"] * 2, False)
    approved.script()
    approved.flow("build", "-B", "task:1.1", "--mode", "batch-inline")
    assert approved.calls() == ["task:batch"]


@pytest.mark.slow
def test_a_serious_finding_fails_a_review_that_says_pass(approved):
    approved.script("""
        if done := role == "code-reviewer":
            print(json.dumps({"verdict": "pass", "findings": ["MINOR a.sh:1: terse", "CRITICAL a.sh:1: wrong"]}))
    """)
    assert "CRITICAL" in approved.flow("build", "task:1.1", exit=1).stderr


@pytest.mark.slow
def test_a_broad_review_is_not_sent_every_patch(closed):
    assert "+echo 1" in closed.last_prompt("review")
    closed.configure(review="broad")
    assert closed.status()["complete"]
    closed.flow("build", "-B", "review")
    assert "+echo 1" not in closed.last_prompt("review")


@pytest.mark.slow
@pytest.mark.parametrize("workflow", ["hotfix", "tweak"])
def test_a_preset_closes_in_three_calls(scenario, workflow):
    hotfix(scenario, "one() SHALL return 1. two() SHALL return 2.", workflow).flow("build", "closing", exit=3)
    scenario.approve().flow("build", "closing")
    assert scenario.calls() == ["plan", "task:batch", "review"]
    assert "`sh tests/two.sh` | passed" in scenario.read(f"{CHANGE}/VERIFICATION.md")
    assert (scenario.status()["complete"], scenario.git("status", "--porcelain")) == (True, "")
    scenario.flow("archive", "demo", "--yes")


@pytest.mark.slow
def test_a_preset_whose_real_diff_is_too_large_upgrades_and_keeps_its_work(scenario):
    hotfix(scenario, "one() SHALL return 1.").script("""
        if done := target == "plan":
            plan()
            file = CHANGE / "execution-contract.md"
            write(file, read(file).replace("calc/one.sh", "calc"))
        elif done := target == "task:batch":
            build("one", 1), write("calc/b", "b"), write("calc/c", "c")
    """)
    scenario.plan().approve()
    assert "upgraded to sflow: it has 3 files, and the limit is 2" in scenario.flow("build", exit=3).stdout
    assert scenario.calls() == ["task:batch", "brief", "proposal", "specs", "design", "tasks", "contract"]
    assert (scenario.status()["workflow"], scenario.read("calc/c")) == ("sflow", "c")
    assert "skip_specs" not in scenario.read(f"{CHANGE}/.openspec.yaml")
    scenario.approve().finish()
    assert (scenario.status()["complete"], scenario.read("calc/c")) == (True, "c")


@pytest.mark.slow
def test_a_preset_with_too_many_tasks_upgrades_before_anything_is_built(scenario):
    hotfix(scenario, " ".join(f"{name}() SHALL return 1." for name in THREE)).flow("build", exit=3)
    assert (scenario.status()["workflow"], scenario.exists("calc")) == ("sflow", False)


def test_new_suggests_a_workflow_and_an_untouched_change_can_take_it(repository):
    assert "flow new crash --workflow hotfix" in repository.flow("new", "crash", "Fix the crash on save").stdout
    repository.flow("new", "crash", "--workflow", "hotfix")
    assert repository.json("status")["changes"][0]["workflow"] == "hotfix"
    assert repository.read("openspec/changes/crash/request.md") == "Fix the crash on save\n"
    assert "--workflow" not in repository.flow("new", "tags", "Let tasks have tags. Say so in the README.").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("writes", "excess"),
    [
        ("db/schema.sql", "it changes db/schema.sql"),
        ('"db/migrations/*"', "it changes db/migrations/*"),
        ("calc/b, calc/c", "it has 3 files"),
        ("calc, calc/b", None),
    ],
)
def test_a_preset_upgrades_on_what_its_contract_would_write(scenario, writes, excess):
    hotfix(scenario, "one() SHALL return 1.").script(f"""
        if done := target == "plan":
            plan()
            file = CHANGE / "execution-contract.md"
            write(file, read(file).replace("calc/one.sh", 'calc/one.sh, {writes}'))
    """)
    said = scenario.flow("build", exit=3).stdout
    assert f"upgraded to sflow: {excess}" in said if excess else "upgraded" not in said
    assert scenario.subjects() == ["Start"]
