"""What a `workflow.json` or a Flow plan says of order, models and review holds after its import."""

import json
import sys

import pytest

from dodo_flow.graph.change import Change
from dodo_flow.graph.lane_order import lane_order
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import targets_of
from tests.support.plans import node, workflow
from tests.support.sflow import AGENT

CHANGE = "openspec/changes/smoke-test"

# A first attempt goes on only once all of NAMES have begun, so each has started from the same commit.
TOGETHER = """
import time
if target.startswith("task:"):
    name = target.removeprefix("task:")
    write(HOME / f"began-{name}", "")
    deadline = time.monotonic() + 90
    while not all((HOME / f"began-{each}").exists() for each in NAMES):
        assert time.monotonic() < deadline, "the nodes ran one at a time"
        time.sleep(0.02)
    write(f"{name}.txt", "made\\n")
    if name.startswith("shares"):
        write("shared.txt", read("shared.txt") + f"{name}\\n")
    done = True
"""


def makes(name, **more):
    return node(name, f"test -f {name}.txt", **more)


def imported(scenario, text, **settings):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(**{"execution": {}, **settings})
    scenario.write("plan.json", text)
    scenario.commit("Start")
    scenario.flow("import", "plan.json", "--id", "smoke-test")
    return scenario


@pytest.mark.slow
def test_independent_nodes_run_together_and_only_collisions_are_redone(scenario):
    names = ["apart", "shares-a", "shares-b", "shares-c"]
    text = workflow(*map(makes, names), makes("join"), edges=[(name, "join") for name in names])
    imported(scenario, text, limits={"attempts": 1}).script(f"NAMES = {names}\n{TOGETHER}")
    scenario.approve().flow("build")
    *together, redone, also_redone, join, review = scenario.calls()
    assert (sorted(together), join, review) == ([f"task:{name}" for name in names], "task:join", "review")
    assert {redone, also_redone} < set(together) - {"task:apart"}
    assert sorted(scenario.read("shared.txt").split()) == names[1:]


def test_an_agent_that_converses_is_not_given_independent_nodes_in_turn(scenario):
    imported(scenario, workflow(makes("a"), makes("b"), node("look", model="local")))
    tasks = [each for each in targets_of(Change.of(Project.open(scenario.root))).values() if each.task]
    assert [each.after for each in tasks] == [("approval",)] * 3
    assert lane_order(tasks, jobs=4) == {}


@pytest.mark.slow
def test_a_nodes_model_chooses_the_agent_of_its_profile(scenario):
    def agent(name):
        return {"use": "command", "run": [sys.executable, "-S", str(AGENT), name]}

    text = workflow(makes("plan", model="planner"), makes("code"), makes("routed"), defaults={"model": "sonnet"})
    agents = {name: agent(name) for name in ("default", "strong", "standard")}
    imported(scenario, text, agents=agents, targets={"task:routed": {"agent": "default"}})
    scenario.script("if target.startswith('task:'): write(f'{target[5:]}.txt', sys.argv[1]); done = True")
    scenario.approve().flow("build")
    assert [scenario.read(f"{name}.txt") for name in ("plan", "code", "routed")] == ["strong", "standard", "default"]


def diamond():
    check = {"description": "It is there", "command": "test -f b", "timeoutSeconds": 7, "expect": {"exitCode": 0}}
    nodes = [
        makes("a", title="First", model="planner", inputs=["README.md"], comments="Be brief."),
        makes("b", kind="agent", constraints=["No network"]) | {"acceptance": [check]},
        makes("c", model="sonnet"),
        makes("d", model="local", kind="command"),
    ]
    edges = [("a", "b", "left"), ("a", "c", "right"), ("b", "d", "then"), ("c", "d", "last")]
    links = [{"from": source, "to": to, "label": label} for source, to, label in edges]
    return json.loads(workflow(*nodes, description="Two ways to one end.")) | {"edges": links}


def exported(scenario):
    return json.loads(scenario.flow("export", "workflow", "-o", "-").stdout.replace("smoke-test-", ""))


def test_an_imported_diamond_is_exported_as_it_was_drawn_with_later_edits(scenario):
    drawn = diamond()
    imported(scenario, json.dumps(drawn))
    assert exported(scenario) == drawn | {"name": "smoke-test"}

    scenario.replace(f"{CHANGE}/tasks.md", "Do b.", "Do b twice.")
    scenario.replace(f"{CHANGE}/execution-contract.md", "test -f b", "test -s b")
    edited = exported(scenario)["nodes"][1]
    assert (edited["kind"], edited["acceptance"][0]["command"]) == ("agent", "test -s b")
    assert "Do b twice." in edited["goal"]


def test_a_contract_without_parallel_gains_no_edge_in_its_export(scenario):
    imported(scenario, json.dumps(diamond()))
    scenario.replace(f"{CHANGE}/execution-contract.md", "parallel: true", "parallel: false")
    assert exported(scenario)["edges"] == diamond()["edges"]


def test_exported_pages_show_timeouts_and_labels(repository):
    repository.write("workflow.json", json.dumps(diamond()))
    repository.flow("export", "claude", "-f", "workflow.json")
    overview = repository.flow("export", "markdown", "-f", "workflow.json", "-o", "-").stdout
    for page in (repository.read(".claude/agents/b.md"), overview):
        assert "within 7 seconds" in page
        assert "a (left)" in page


@pytest.mark.slow
@pytest.mark.parametrize(("policy", "setting"), [("Broad", "detailed"), ("detailed", "broad")])
def test_a_flow_plans_review_policy_outranks_the_setting(scenario, policy, setting):
    feature = {"id": "one", "title": "Build one", "targets": ["one.txt"], "validation": ["test -f one.txt"]}
    imported(scenario, json.dumps({"plan": {"finalReviewPolicy": policy, "features": [feature]}}), review=setting)
    scenario.script("if target == 'task:one': write('one.txt', 'the one line'); done = True")
    scenario.approve().flow("build")
    assert ("+the one line" in scenario.last_prompt("review")) == (policy == "detailed")
