import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.import_plan import import_plan
from tests.support.plans import GSD, SPEC_KIT, node, workflow

PLAN = ".planning/02-01-PLAN.md"
CHANGE = "openspec/changes/02-01-constants"


def start(scenario, path, text):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure()
    scenario.write(path, text.encode())
    scenario.commit("Start")


def run_import(folder, path, name=None):
    return import_plan(Project.open(folder.root), folder.root / path, name)


@pytest.mark.slow
def test_a_gsd_plan_is_built_once_approved_and_never_twice(scenario):
    start(scenario, PLAN, GSD)
    said = scenario.flow("build", "-f", PLAN, exit=3).output
    assert "Warning: a check of task '2' cannot fail" in said
    assert scenario.calls() == []
    shown = scenario.flow("approve", "--yes").output
    assert "$ sh tests/two.sh | tail -1\n        Warning: this check cannot fail" in shown
    assert shown.count("Warning") == 1

    assert "red, then green" in scenario.flow("build", "-f", PLAN).output
    assert scenario.calls() == ["task:1", "task:2", "review"]
    assert "a < b && c" in scenario.last_prompt("task:1")
    before = scenario.contents()
    scenario.flow("build", "-f", PLAN)
    assert (scenario.calls(), scenario.contents()) == ([], before)


@pytest.mark.slow
def test_a_local_node_runs_no_agent_and_nothing_runs_before_approval(scenario, tmp_path):
    ran = tmp_path / "ran"
    nodes = node("prove", f"test -f made.txt && touch {ran}", model="local"), node("make", "test -f made.txt")
    start(scenario, "workflow.json", workflow(*nodes, edges=[("make", "prove")]))
    scenario.script('if target.startswith("task:"):\n    write("made.txt", "x"); done = True')
    scenario.flow("build", "-f", "workflow.json", exit=3)
    assert not ran.exists()
    scenario.flow("build", "-f", "workflow.json", "--afk")
    assert scenario.calls() == ["task:make", "review"]
    assert ran.exists()


def test_the_contract_builder_is_given_the_order_and_files_of_a_spec_kit_list(scenario):
    start(scenario, "specs/001-constants/tasks.md", SPEC_KIT)
    assert "An agent will write the contract" in scenario.flow("import", "specs/001-constants").output
    scenario.script("""
        entries = "".join(f"  - {{id: {name}, kind: manual}}\\n" for name in ("T002", "T003", "T003A"))
        titles = "Intent Lock", "Approved Behavior", "Design Constraints", "Test Obligations", "Task Batches"
        head = "".join(f"## {title}\\n" for title in titles)
        write(CHANGE / "execution-contract.md", f"{head}```yaml\\ntasks:\\n{entries}```\\n")
        done = True
    """)
    scenario.flow("build", exit=3)
    assert scenario.calls() == ["contract"]
    assert "- After: T001, T002, T003\n  - Files: `docs/calc.md`" in scenario.last_prompt("contract")


def test_every_contract_warns_of_a_check_that_cannot_fail(folder):
    folder.write(PLAN, GSD.encode())
    (finding,) = Assessment(run_import(folder, PLAN).change)["contract"].findings
    assert finding.level == "WARNING"
    assert "| tail" in folder.read(finding.path).split("\n")[finding.line - 1]


def test_importing_again_neither_duplicates_nor_overwrites(folder):
    folder.write(PLAN, GSD.encode())
    run_import(folder, PLAN, "mine")
    folder.replace("openspec/changes/mine/tasks.md", "Print 2.", "Print 2, quickly.")
    folder.write("moved/02-01-PLAN.md", GSD.replace("\n", "\r\n").encode())
    before = folder.contents()
    assert [run_import(folder, path).change.id for path in (PLAN, "moved")] == ["mine", "mine"]
    assert folder.contents() == before

    assert run_import(folder, PLAN, "second").plan


def test_an_archived_plan_is_not_paid_for_again(folder):
    folder.write(PLAN, GSD.encode())
    folder.write("openspec/changes/archive/2026-01-01-old/source/02-01-PLAN.md", GSD.encode())
    with pytest.raises(FlowError, match="archived as 2026-01-01-old"):
        run_import(folder, PLAN)


@pytest.mark.parametrize(
    ("path", "name", "cause"),
    [
        (PLAN, None, "exists already"),
        (PLAN, "../out", "cannot name a change"),
        (PLAN, "project", "cannot name a change"),
        ("absent.md", None, "There is no file"),
        ("openspec", None, "holds no plans"),
    ],
)
def test_a_refused_import_writes_nothing(folder, path, name, cause):
    folder.write(PLAN, GSD.encode())
    folder.write(f"{CHANGE}/proposal.md", "Mine.\n")
    before = folder.contents()
    with pytest.raises(FlowError, match=cause):
        run_import(folder, path, name)
    assert folder.contents() == before


def test_a_dry_run_forecasts_and_imports_nothing(scenario):
    start(scenario, PLAN, GSD)
    assert "task:1" in scenario.flow("build", "-n", "-f", PLAN).output
    assert not scenario.exists("openspec")


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["sdd", "batch-inline"])
def test_a_checkpoint_stops_the_tasks_after_it_and_a_last_one_only_the_end(scenario, mode):
    checkpoint = '<task type="checkpoint:decision"><name>Look</name></task>\n'
    start(scenario, PLAN, GSD.replace('<task type="auto">', f'{checkpoint}<task type="auto">') + checkpoint)
    scenario.configure(execution={"mode": mode})
    scenario.flow("import", PLAN)
    scenario.flow("approve", "--yes")
    assert "flow accept task:1a" in scenario.flow("build", exit=3).output
    assert (scenario.exists("calc/one.sh"), scenario.exists("calc/two.sh")) == (True, False)
    scenario.flow("accept", "task:1a")
    assert "flow accept task:3" in scenario.flow("build", exit=3).output
    assert scenario.exists("calc/two.sh")
    assert scenario.calls()[-1] == "review"


def test_a_checkpoint_blocks_only_if_work_follows_it(folder):
    checkpoint = '<task type="checkpoint:decision"><name>Look</name></task>\n'
    folder.write(PLAN, (checkpoint + GSD.partition("<tasks>")[2] + checkpoint).encode())
    targets = Assessment(run_import(folder, PLAN).change).targets
    assert "task:0a" in targets["task:1"].after
    assert "task:3" in targets.keys() - targets["checks"].predecessors


def test_a_plan_that_is_all_ticked_asks_for_nothing(folder):
    folder.write("tasks.md", SPEC_KIT.replace("[ ]", "[x]").encode())
    assert not run_import(folder, "tasks.md").change.managed


def test_a_link_in_the_project_leads_no_import_out_of_it(folder, tmp_path):
    (tmp_path / "tasks.md").write_text(SPEC_KIT)
    (folder.root / "specs").symlink_to(tmp_path)
    with pytest.raises(FlowError, match="leads outside the project"):
        run_import(folder, "specs/tasks.md")
