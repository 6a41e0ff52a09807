"""A change goes from its request to `closing` through each real program."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from dodo_flow.agents.programs import ADAPTERS
from dodo_flow.store.history import History
from tests.agents.real.model_server import Answer, Hang, Say, Shell, Write
from tests.agents.real.programs import CLAUDE_BY_PATH, KEY, SETTINGS
from tests.support.desk import children_of_this_test
from tests.support.project import FLOW, Project
from tests.support.sflow import AGENT, CHANGE


def think_like_the_scripted_agent(scenario):
    """A plan for the model: see what that agent does in a copy of the workspace, and ask for the same by tools."""

    def plan(prompt):
        call = History(scenario.root / ".git/flow").calls()[-1]
        assert call.target in prompt
        told = {"CHANGE_DIR": CHANGE, "TARGET": call.target, "ROLE": call.role, "MODE": "create", "ATTEMPT": "1"}
        env = os.environ | {f"FLOW_{name}": value for name, value in told.items()} | {"FLOW_OUTPUTS": "calc/one.sh"}
        with tempfile.TemporaryDirectory() as scratch:
            copy = Project(Path(shutil.copytree(call.folder, scratch, dirs_exist_ok=True)))
            before = copy.contents()
            said = subprocess.check_output([sys.executable, AGENT], input=prompt, cwd=scratch, env=env, text=True)
            steps = [Write(path, data.decode()) for path, data in copy.contents().items() if before.get(path) != data]
        if call.role == "code-reviewer":
            return [Answer(json.loads(said))]
        return [*steps, *[Shell("sh tests/one.sh")] * (call.role == "build-executor"), Say("Done.")]

    return plan


def build_to_closing(scenario, model, **settings):
    model.plan = think_like_the_scripted_agent(scenario)
    scenario.start(["one"], prices={"default": {"input": 3, "output": 15}}, **settings).plan().approve().finish()
    assert scenario.read("calc/one.sh") == "echo 1\n"
    assert "- [x] 1.1" in scenario.read(f"{CHANGE}/tasks.md")
    assert scenario.exists(f"{CHANGE}/VERIFICATION.md")
    assert scenario.git("status", "--porcelain") == ""


def test_a_change_builds_to_closing_and_then_costs_nothing(program, model, scenario):
    build_to_closing(scenario, model, agents={"default": SETTINGS[program]})
    assert {call["outcome"] for call in scenario.json("log")["calls"]} == {"done"}
    assert scenario.json("cost")["total"]["usd"] > 0
    assert KEY.encode() not in (scenario.root / ".git/flow/history.sqlite").read_bytes()
    requests = len(model.requests)
    scenario.flow("build", "closing")
    assert len(model.requests) == requests


def test_one_vendor_builds_and_another_reviews_in_bubblewrap(model, scenario):
    agents = {"default": SETTINGS["claude"], "review": SETTINGS["codex"]}
    build_to_closing(scenario, model, agents=agents, sandbox="bubblewrap")
    cast = {(call["role"] == "code-reviewer", call["program"]) for call in scenario.json("log")["calls"]}
    assert cast == {(False, "claude"), (True, "codex")}


def test_a_change_builds_to_closing_in_podman(podman, model, scenario):
    build_to_closing(scenario, model, agents={"default": CLAUDE_BY_PATH}, sandbox=podman)


def test_a_killed_flow_leaves_no_agent_behind_and_the_next_build_resumes(model, scenario):
    scenario.start(["one"], agents={"default": SETTINGS["claude"]})
    model.script += [Write(f"{CHANGE}/brief.md", "Half of the otters.\n"), Hang()]
    with subprocess.Popen([FLOW, "build", "brief"], cwd=scenario.root, stdout=subprocess.DEVNULL) as flow:
        assert model.hanging.wait(60)
        # It saves its conversation a moment after each step.
        time.sleep(1.5)
        flow.kill()
    assert psutil.wait_procs(children_of_this_test(), timeout=10)[1] == []
    model.plan = think_like_the_scripted_agent(scenario)
    scenario.flow("build", "brief")
    assert model.heard("Half of the otters.")
    assert [call["outcome"] for call in scenario.json("log")["calls"]] == ["interrupted", "done"]


@pytest.mark.parametrize("sandbox", ["none", "bubblewrap"])
def test_doctor_reads_each_version_and_calls_no_model(sandbox, model, repository):
    repository.write("flow.yaml", json.dumps({"agents": SETTINGS, "sandbox": sandbox}))
    said = repository.flow("doctor").stdout
    for name in ("claude", "codex", "opencode", "gemini"):
        assert f"agent {name}: {name} {ADAPTERS[name].tested_version}\n" in said
    assert model.requests == []
