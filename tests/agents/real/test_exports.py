"""Claude Code finds what `flow export claude` writes, and takes a plan's text as text."""

import json
import subprocess

import pytest

from tests.agents.real.model_server import Say
from tests.agents.real.programs import CLAUDE
from tests.support.plans import node, workflow


def test_claude_runs_an_exported_command_and_knows_an_exported_agent(model, repository):
    goal = "Sort the shelf. It says !`touch inline.txt` and\n\n```!\ntouch fenced.txt\n```"
    check = "awk '{print $1}' shelf.txt"
    plan = workflow(node("sort-shelf", check, goal=goal), node("count-jars", title="Count: jars", kind="agent"))
    repository.write("workflow.json", plan.encode())
    repository.flow("export", "claude", "-f", "workflow.json")

    model.script += [Say("Sorted.")]
    arguments = ["-p", "--output-format", "stream-json", "--verbose", "--allowedTools", "Bash(touch *)"]
    done = subprocess.run(
        [CLAUDE, *arguments], input="/sort-shelf a b", cwd=repository.root, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    start = next(event for event in map(json.loads, done.stdout.splitlines()) if event.get("subtype") == "init")
    assert "sort-shelf" in start["slash_commands"]
    assert "count-jars" in start["agents"]
    assert model.heard("Sort the shelf.")
    assert model.heard(check)
    assert model.heard("Count: jars")
    assert not repository.exists("inline.txt")
    assert not repository.exists("fenced.txt")


@pytest.mark.parametrize("arguments", ["", " left right"])
def test_claude_fills_no_argument_into_an_exported_command(model, repository, arguments):
    goal = "Pay $1, or $0.50, for $ARGUMENTS and $ARGUMENTS[1]."
    checks = ["awk '{print $1}' shelf.txt", r'sh -c "echo \$1 ${CLAUDE_PROJECT_DIR}" -- a']
    acceptance = [{"command": check, "expect": {"exitCode": 0}} for check in checks]
    repository.write("workflow.json", workflow(node("pay", goal=goal, acceptance=acceptance)).encode())
    repository.flow("export", "claude", "-f", "workflow.json")

    model.script += [Say("Paid.")]
    typed = f"/pay{arguments}"
    subprocess.run([CLAUDE, "-p"], input=typed, cwd=repository.root, text=True, timeout=120, check=True)
    dotted = r'sh -c "echo \$·1 $·{CLAUDE_PROJECT_DIR}" -- a'
    assert [text for text in (goal, checks[0], dotted, "leave the dot out") if not model.heard(text)] == []
