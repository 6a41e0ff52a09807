import pytest

from tests.support.code_host import Host
from tests.support.sflow import CHANGE

pytestmark = pytest.mark.slow

PLAN = f"{CHANGE}/PLAN.md"
TASK = """
### Task {0}: Write {1}
- **Decisions**: D-0{0}
- **Files**: `{1}`
- **Verification**: `<automated>test -s {1}</automated>`
"""
AGENT = """
done = role != "code-reviewer"
if done and target.startswith("task:"):
    write(os.environ["FLOW_OUTPUTS"].strip(), f"written in {mode} mode\\n")
elif target == "verification":
    write(CHANGE / "VERIFICATION.md", "---\\nstatus: passed\\n---\\n")
"""
FAILING = """
if target == "verification":
    write(CHANGE / "VERIFICATION.md", "---\\nstatus: gaps_found\\n---\\n## Gaps\\n- BLOCKER: it is too slow\\n")
elif target == "plan":
    plan = read(CHANGE / "PLAN.md")
    number = plan.count("### Task") + 1
    write(CHANGE / "PLAN.md", plan + TASK.format(number, f"{number}.txt").replace(f"D-0{number}", "D-01"))
"""


@pytest.fixture
def start(scenario):
    """A change whose context and plan were written by hand, with one task and one decision for each file."""

    def with_plan(*files, head="", script="", **settings):
        scenario.start(workflow="iflow", **settings)
        numbered = list(enumerate(files, 1))
        scenario.write(f"{CHANGE}/CONTEXT.md", "## Decisions\n" + "".join(f"- D-0{n}: Be {n}.\n" for n, _ in numbered))
        scenario.write(PLAN, head + "# Plan\n" + "".join(TASK.format(*each) for each in numbered))
        scenario.script(f"TASK = {TASK!r}{AGENT}{script}")
        return scenario

    return with_plan


def test_a_gap_becomes_a_task_that_needs_approval_until_the_rounds_run_out(start, monkeypatch):
    project = start("1.txt", script=FAILING, limits={"attempts": 1}).approve()
    assert "flow approve" in project.flow("build", exit=3).output
    assert project.calls() == ["task:1", "verification", "plan"]
    assert "BLOCKER: it is too slow" in project.last_prompt("plan")
    assert project.read(f"{CHANGE}/feedback.md").endswith("it is too slow\n")

    host = Host(project, monkeypatch)
    assert "the fixes have failed" in project.approve().flow("build", "ship", exit=3).output
    assert host.pull_requests() == []
    assert project.calls() == ["task:2", "verification"]
    assert not project.exists(f"{CHANGE}/UAT.md")


def test_a_planner_that_ignores_the_gaps_is_asked_no_more_than_the_limit(start):
    project = start("1.txt", script=FAILING.partition("elif")[0], limits={"attempts": 2})
    assert "the fixes have failed" in project.flow("build", "--afk", "1", exit=3).output
    assert project.calls() == ["task:1", "verification", "plan", "plan"]


def test_a_structural_deviation_lands_nothing_until_a_person_answers(start):
    project = start("1.txt", script='print(json.dumps({"deviations": [{"rule": 4, "action": "added a table"}]}))')
    assert "Action: added a table" in project.flow("build", "--afk", exit=3).output
    assert not project.exists("1.txt")
    project.flow("answer", "task:1", "yes")
    project.flow("build", "executing")
    assert "[Rule 4 - Structural]" in project.read(f"{CHANGE}/SUMMARY.md")


def test_a_missing_key_link_is_mended_before_anyone_is_paid_to_verify(start):
    head = "---\nmust_haves:\n  key_links: [{from: 1.txt, to: lib/store.py}]\n---\n"
    project = start("1.txt", head=head, script='if role == "bug-investigator": write("1.txt", "import store")')
    project.flow("build", "--afk")
    assert project.calls() == ["task:1", "must-haves/fix", "verification"]


def test_a_command_that_fails_lands_nothing_whatever_the_agent_says(start):
    project = start("1.txt", script='write("1.txt", ""); print("Done, and all checks pass.")', limits={"attempts": 1})
    assert "`test -s 1.txt` exited 1" in project.flow("build", "--afk", exit=1).output
    assert not project.exists("1.txt")


def test_an_edited_decision_rebuilds_only_its_task_and_interface_work_goes_to_its_specialist(start):
    project = start("1.txt", "page.css")
    project.write("package.json", '{"dependencies": {"react": "19"}}')
    project.flow("build", "executing", "--afk")
    roles = {call["target"]: call["role"] for call in project.all_calls()}
    assert roles == {"task:1": "build-executor", "task:2": "ui-implementer"}
    assert "ask before a structural change" in project.last_prompt("task:2")

    project.replace(f"{CHANGE}/CONTEXT.md", "Be 2.", "Be blue.")
    project.calls()
    project.flow("build", "executing", "--afk")
    assert project.calls() == ["plan", "task:2", "task:2/review"]


def test_shipping_waits_for_checkpoints_and_commits_and_can_be_repeated_after_a_failure(start, monkeypatch):
    project = start("1.txt")
    host = Host(project, monkeypatch)
    project.write(PLAN, project.read(PLAN) + "\n### Task 2: Look at it\n- **Type**: checkpoint\n")
    assert "flow accept task:2" in project.flow("build", "ship", "--afk", exit=3).output
    project.flow("accept", "task:2")
    project.write("1.txt", "mine")
    assert "uncommitted work" in project.flow("build", "ship", exit=3).output
    project.commit("Edit")
    host.log_out()
    assert "gh auth login" in project.flow("build", "ship", exit=1).output
    assert host.branches() == ["main"]

    host.log_in()
    project.flow("build", "ship")
    [request] = host.pull_requests()
    assert "Task 2, Look at it, was attested by Test" in request["body"]
    assert project.calls() == ["task:1", "verification"]
