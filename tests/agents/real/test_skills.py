"""Each real program finds what `flow install skills` wrote, as a person would run it."""

import json
import os
import subprocess

import pytest

from tests.agents.real import model_server
from tests.agents.real.model_server import Read, Say, Shell, Write
from tests.support.sflow import CHANGE

RUN = {
    "claude": ["claude", "-p", "--model", "sonnet"],
    "codex": ["codex", "exec", "--model", "scripted", "--trust"],
    "opencode": ["opencode", "run", "--title=test"],
    "gemini": ["gemini", "--model", "gemini-2.5-pro"],
}
HANDOFF = "demo is exploring"


def talk(project, program, prompt, *options):
    env = os.environ | {"GEMINI_CLI_TRUST_WORKSPACE": "true", "PWD": str(project.root)}
    argv = [*RUN[program], *options, *(["-p"] if program == "gemini" else ["--"]), prompt]
    done = subprocess.run(
        argv, cwd=project.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def project(repository, model):
    repository.flow("new", "demo", "Add due dates")
    return repository


@pytest.mark.parametrize("scope", [[], ["--global"]], ids=["project", "global"])
@pytest.mark.parametrize("program", RUN)
def test_skills_commands_and_role_agents_are_found(project, model, program, scope):
    project.flow("install", "skills", program, *scope)
    prompt, *options = {"codex": ["$flow-next demo"], "opencode": ["demo", "--command=flow/next"]}.get(
        program, ["/flow:next demo"]
    )
    talk(project, program, prompt, *options)
    # For a model that it does not know, Codex lists skills without their descriptions.
    assert model.heard("flow-pickup/SKILL.md" if program == "codex" else "Find out where a flow project's work stands")
    assert model.heard("For each `work`" if program == "codex" else "if one is named: demo")
    # Run without a terminal, Gemini offers only the user's own sub-agents.
    assert model.heard("Reviews code that flow next handed out") or (program == "gemini" and not scope)


@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("claude", ["--permission-mode", "acceptEdits", "--allowedTools", "Bash(flow *)"]),
        ("gemini", ["--approval-mode", "auto_edit", "--allowed-tools", "run_shell_command(flow)"]),
    ],
)
def test_an_assistant_that_may_edit_only_the_project_does_a_targets_work(project, model, program, options):
    project.flow("install", "skills", program)
    work = project.json("next")["work"]
    brief = f"{work['workspace']}/{CHANGE}/brief.md"
    model.script += [Read(work["prompt_file"]), Write(brief, "Due dates.\n"), Shell(work["submit"]), Say("Done.")]
    talk(project, program, "Go on.", *options)
    assert "Where to work" in json.dumps(model.requests[1])
    assert model.heard("brief was accepted")
    assert project.read(f"{CHANGE}/brief.md") == "Due dates.\n"


def test_claude_is_given_the_handoff_after_compaction(project, model):
    project.flow("install", "skills", "claude")
    talk(project, "claude", "Hello.")
    assert not model.heard(HANDOFF)
    talk(project, "claude", "/compact", "--continue")
    talk(project, "claude", "Go on.", "--continue")
    assert model.heard(HANDOFF)


def test_codex_is_given_the_handoff_after_compaction(project, model):
    project.flow("install", "skills", "codex")
    model.script += [Shell("true"), Say("A summary."), Say("Done.")]
    # A person trusts a hook once, at a prompt. The one hook here is the one that this test installed.
    talk(project, "codex", "Hello.", "--dangerously-bypass-hook-trust", "-c", "model_auto_compact_token_limit=1000")
    assert HANDOFF not in json.dumps(model.requests[0])
    assert model.heard(HANDOFF)


def test_opencode_is_given_the_handoff_to_keep_in_its_summary(project, model, monkeypatch):
    project.flow("install", "skills", "opencode")
    settings = json.loads(os.environ["OPENCODE_CONFIG_CONTENT"])
    settings["provider"]["scripted"]["models"]["one"]["limit"] = {"context": 1200, "output": 200}
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", json.dumps(settings))
    bodies, answer = [], model_server._WIRES["/chat/completions"]

    def overflow_once(step, body):
        monkeypatch.setattr(model_server, "INPUT_TOKENS", 1 if bodies else 1000)
        bodies.append(json.dumps(body))
        return answer(step, body)

    monkeypatch.setitem(model_server._WIRES, "/chat/completions", overflow_once)
    talk(project, "opencode", "Hello.")
    assert [HANDOFF in body for body in bodies[:2]] == [False, True]


def test_gemini_is_given_the_handoff_when_a_session_resumes(project, model):
    project.flow("install", "skills", "gemini")
    talk(project, "gemini", "Hello.")
    assert not model.heard(HANDOFF)
    talk(project, "gemini", "Go on.", "--resume=latest")
    assert model.heard(HANDOFF)
