"""Users' own workflows, and OpenSpec's configuration, on the same engine."""

import pytest

from tests.support.sflow import CHANGE, SPEC

pytestmark = pytest.mark.slow

NOTES = {
    "outline": {"in": ["request.md"], "out": "outline.md", "prompt": "Outline the request."},
    "draft": {"needs": ["outline"], "out": "draft.md", "prompt": "Write it up."},
}
MAIN = "openspec/specs/calc/spec.md"


def start_with(scenario, targets, **settings):
    return scenario.start(workflow="notes", workflows={"notes": {"targets": targets}}, **settings)


def requirement(name, value):
    return (
        f"### Requirement: {name}\n`{name}()` SHALL return {value}.\n\n#### Scenario: Called\n- **THEN** it answers\n\n"
    )


def test_a_users_workflow_builds_and_its_prompt_is_an_input(scenario):
    start_with(scenario, NOTES).flow("build")
    assert scenario.calls() == ["outline", "draft"]
    assert "skip_specs: true" in scenario.read(f"{CHANGE}/.openspec.yaml")
    assert (scenario.status()["state"], scenario.status()["complete"]) == ("draft", True)
    changed = NOTES | {"outline": NOTES["outline"] | {"prompt": "Be brief."}}
    scenario.configure(workflow="notes", workflows={"notes": {"targets": changed}})
    assert scenario.statuses() == {"outline": "stale", "draft": "pending"}
    scenario.flow("build")
    assert scenario.calls() == ["outline"], "an unchanged output stops the cascade"
    scenario.flow("build", "-B")
    assert scenario.calls() == ["outline", "draft"]


def test_inputs_can_be_globs_and_sections_and_context_is_none(scenario):
    scenario.write("docs/a.txt", "a\n")
    scenario.write("GUIDE.md", "# Tone\n\nPlain.\n\n# Other\n\nText.\n")
    scenario.write("BACKGROUND.md", "Once upon a time.\n")
    target = {"in": ["/docs/*.txt", "/GUIDE.md#Tone"], "context": "/BACKGROUND.md", "out": "/site/page.md"}
    start_with(scenario, {"page": target}).flow("build")
    assert "Once upon a time" in scenario.last_prompt("page")
    scenario.replace("GUIDE.md", "Text.", "More text.")
    scenario.write("BACKGROUND.md", "Later.\n")
    assert scenario.statuses() == {"page": "fresh"}
    scenario.write("docs/b.txt", "b\n")
    scenario.replace("GUIDE.md", "Plain.", "Warm.")
    assert scenario.target("page")["reasons"] == ["/GUIDE.md#Tone changed", "/docs/b.txt is new"]


def test_inline_tasks_and_an_action_that_runs_only_by_name(scenario):
    task = {
        "id": "a",
        "text": "one() SHALL return 1",
        "writes": ["calc/one.sh", "tests/one.sh"],
        "checks": ["sh tests/one.sh"],
    }
    targets = {
        "work": {"type": "tasks", "tasks": [task]},
        "ship": {"type": "action", "needs": "work", "run": "echo x >> shipped"},
    }
    start_with(scenario, targets).flow("build")
    assert (scenario.calls(), scenario.exists("shipped")) == (["task:a"], False)
    assert scenario.status()["complete"]
    scenario.flow("build", "ship")
    scenario.flow("build", "ship")
    assert scenario.read("shipped") == "x\n"


def test_a_built_in_workflow_can_be_extended(scenario):
    targets = {
        "risks": {"phase": "specifying", "needs": "specs", "out": "risks.md"},
        "tasks": {"needs": ["specs", "risks"]},
    }
    scenario.start(workflow="sflow", workflows={"sflow": {"extends": "sflow", "targets": targets}}).flow(
        "build", "tasks"
    )
    assert scenario.calls() == ["brief", "proposal", "specs", "risks", "tasks"]


def test_openspec_context_and_rules_reach_prompts_and_are_inputs(planned):
    planned.write("openspec/config.yaml", "rules:\n  design:\n    - Draw a diagram\n")
    assert [name for name, status in planned.statuses().items() if status == "stale"] == ["design"]
    planned.write("openspec/config.yaml", "context: A calculator.\nrules:\n  design:\n    - Draw a diagram\n")
    planned.flow("build", "design")
    assert "Draw a diagram" in planned.last_prompt("design")
    assert "A calculator." in planned.last_prompt("proposal")


def test_a_custom_schema_is_followed_by_the_contract_and_the_rest(scenario):
    scenario.write("openspec/config.yaml", "schema: lean\n")
    scenario.write("openspec/schemas/lean/templates/any.md", "OUR TEMPLATE\n")
    scenario.write(
        "openspec/schemas/lean/schema.yaml",
        """
        name: lean
        version: 1
        artifacts:
          - {id: review, generates: proposal.md, description: d, template: any.md, instruction: OUR INSTRUCTION}
          - {id: specs, generates: "specs/**/*.md", description: d, template: any.md, requires: [review]}
          - {id: tasks, generates: tasks.md, description: d, template: any.md, requires: [specs]}
        apply: {requires: [tasks], tracks: tasks.md}
        """,
    )
    scenario.start().script(
        "if target == 'review': write(CHANGE / 'proposal.md', read(CHANGE / 'request.md')); done = True"
    )
    scenario.flow("build", exit=3)
    assert scenario.calls() == ["review", "specs", "tasks", "contract"]
    assert "OUR TEMPLATE" in scenario.last_prompt("review")
    assert "OUR INSTRUCTION" in scenario.last_prompt("review")
    scenario.approve().finish()
    assert scenario.statuses()["flow-review"] == "fresh"


def test_a_hand_written_change_is_adopted_and_depends_only_on_the_requirements_it_names(scenario):
    scenario.git("init", "-q")
    scenario.configure()
    purpose = "## Purpose\nConstants that people can rely on, day in and day out, for years.\n\n"
    scenario.write(MAIN, f"{purpose}## Requirements\n\n{requirement('one', 1)}{requirement('two', 2)}")
    scenario.write(SPEC, f"## MODIFIED Requirements\n\n{requirement('two', 22)}")
    scenario.write(f"{CHANGE}/proposal.md", "Short.\n")
    scenario.write(f"{CHANGE}/tasks.md", "- [x] Think\n- [ ] 1.1 Build two\n")
    scenario.commit("Start")
    status = scenario.status()
    assert (status["managed"], status["state"], status["tasks"]) == (False, "bridging", {"done": 1, "total": 2})
    written = scenario.contents()
    scenario.flow("build", exit=3)
    assert scenario.calls() == ["contract"]
    assert written.items() <= scenario.contents().items()

    scenario.replace(MAIN, "return 1", "return 10")
    assert scenario.statuses()["specs"] == "fresh"
    scenario.replace(MAIN, "return 2", "return 20")
    assert scenario.target("specs")["reasons"] == ["main:calc/two changed"]
