"""Claude Code finds what `flow export claude` writes, and takes a plan's text as text."""

import json
import subprocess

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
