"""The example, and a restyle of it, through the command line."""

import sys

import pytest

from tests.workflows.ui.bakery import DESIGN, EXAMPLE

LOAVES = "openspec/changes/weekly-loaves"

# Logs each call, and runs the test's script, which may hand over to the example's own agent.
AGENT = """
import io, json, os, runpy, sys
from pathlib import Path

target, role, attempt = (os.environ[f"FLOW_{name}"] for name in ("TARGET", "ROLE", "ATTEMPT"))
change, prompt = Path(os.environ["FLOW_CHANGE_DIR"]), sys.stdin.read()
with open(Path(os.environ["FLOW_TEST_AGENT"], "calls.jsonl"), "a") as log:
    log.write(json.dumps({"target": target, "role": role, "prompt": prompt}) + "\\n")

def replay():
    sys.stdin, os.environ["FLOW_MODE"] = io.StringIO(), "create"
    runpy.run_path("replay/agent.py", run_name="__main__")

def swap(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))

exec(Path(os.environ["FLOW_TEST_AGENT"], "script.py").read_text())
"""

RESTYLE = f"""
if target == "ui-design":
    table = "\\n## Old and New\\n\\n| text | oklch(0.27 0.03 55) | oklch(0.25 0.03 55) |\\n" * (attempt != "1")
    (change / "ui-design.md").write_text({DESIGN!r}.replace("0.27", "0.25") + table)
elif target == "plan":
    (change / "tasks.md").write_text("- [ ] 1.1 Darken the ink\\n")
    writes = ["site/styles.css", "site/index.html"] + ["tests/page.py"] * (attempt == "1")
    task = dict(id="1.1", covers="ui-design.md", writes=writes, red=False, checks=["grep -q 0.25 site/styles.css"])
    head = Path("replay/answers/contract/execution-contract.md").read_text().partition("tasks:")[0]
    (change / "execution-contract.md").write_text(f"{{head}}tasks: [{{json.dumps(task)}}]\\n```\\n")
elif role == "ui-implementer":
    swap("site/styles.css", "0.27", "0.25")
    swap("site/index.html", "<h1>", '<h1 class="title">')
    swap("site/index.html", *(("seven", "eight") if attempt == "1" else ("eight", "seven")))
else:
    print(json.dumps(dict(verdict="pass", findings=[])))
"""


@pytest.fixture
def bakery(scenario):
    scenario.copy_from(EXAMPLE)
    agent = scenario.agent_home / "agent.py"
    agent.write_text(AGENT)
    scenario.replace("flow.yaml", "python3, -B, replay/agent.py", f"{sys.executable}, -S, {agent}")
    scenario.git("init", "-q", "-b", "main")
    scenario.commit("Start")
    scenario.script("replay()")
    return scenario


def prompts(project, role):
    return [call["prompt"] for call in project.all_calls() if call["role"] == role]


@pytest.mark.slow
def test_the_example_goes_through_ui_design_to_closing(bakery):
    bakery.script("""
        replay()
        if role == "ui-implementer" and attempt == "1":
            swap("site/styles.css", "var(--color-accent)", "#953a1c")
    """)
    bakery.flow("new", "weekly-loaves", "Show which loaves we bake on which day")
    assert "Draft: artisan" in bakery.flow("build", "closing", exit=3).output
    assert bakery.status()["state"] == "ui-design"
    assert "--color-text: oklch(0.27 0.03 55) (site/styles.css:3)" in bakery.last_prompt("ui-design")

    bakery.flow("answer", "ui-design", "Use this draft")
    bakery.flow("build", "closing", exit=3)
    assert "#953a1c" in bakery.read(f"{LOAVES}/ui-preview.html")

    bakery.replace(f"{LOAVES}/ui-design.md", "oklch(0.46", "oklch(0.7")
    assert "V7: 'text-muted' on 'surface'" in bakery.flow("check", exit=1).output
    bakery.replace(f"{LOAVES}/ui-design.md", "oklch(0.7", "oklch(0.46")

    bakery.approve().finish()
    first, second = prompts(bakery, "ui-implementer")
    assert "### Day card" in first
    assert "the colour #953a1c is hard-coded" in second
    assert "#953a1c" not in bakery.git("show", "HEAD:site/styles.css")
    assert "Challah" in bakery.read("site/index.html")
    assert bakery.status()["complete"]

    clone = bakery.clone()
    timed = clone.flow("build", "closing", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert clone.calls() == []
    assert "workflows.ui.rules" in timed.stderr
    assert "coloraide" not in timed.stderr


@pytest.mark.slow
def test_a_plan_from_openspec_is_not_sent_back_for_a_design(bakery):
    for name in ("proposal/proposal.md", "specs/specs/loaves/spec.md", "tasks/tasks.md"):
        text = bakery.read(f"replay/answers/{name}").replace("User interface:", "Also")
        bakery.write(f"{LOAVES}/{name.partition('/')[2]}", text)
    bakery.script("""
        replay()
        swap(change / "execution-contract.md", ', "design.md#Architecture", "ui-design.md"', "")
    """)
    bakery.flow("build", "closing", exit=3)
    assert bakery.calls() == ["contract"]


def test_a_missing_brand_reference_costs_no_call(bakery):
    bakery.flow("new", "look", "Calmer. Brand reference: acme", "--workflow", "restyle")
    assert "request.md:1: there is no brand reference 'acme'" in bakery.flow("build", exit=1).output
    assert bakery.calls() == []


@pytest.mark.slow
def test_a_restyle_lands_styling_and_nothing_else(bakery):
    bakery.script(RESTYLE)
    bakery.flow("new", "darker", "Darker ink", "--workflow", "restyle")
    bakery.plan().approve().finish()
    assert "'Old and New' is missing" in prompts(bakery, "ui-director")[1]
    assert "would write tests/page.py, which is not styling" in prompts(bakery, "ui-planner")[1]
    assert "site/index.html:12: this changes logic, text or structure" in prompts(bakery, "ui-implementer")[1]
    page = bakery.git("show", "HEAD:site/index.html")
    assert 'class="title"' in page
    assert "from seven" in page
    assert bakery.status()["complete"]


def test_there_is_no_restyle_without_an_interface(bakery):
    bakery.git("rm", "-rq", "site", "replay")
    bakery.flow("new", "darker", "Darker ink", "--workflow", "restyle")
    assert "no pages, components or stylesheets" in bakery.flow("build", exit=2).output
    assert bakery.calls() == []
