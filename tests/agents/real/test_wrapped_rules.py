"""A project's rules that name the checkout by its whole path hold for a program behind `acp` or `command`."""

import json

import pytest

from tests.agents.real.model_server import Read, Say
from tests.support.desk import Desk
from tests.support.workspaces import loaded


def forbid_claude(project, path):
    project.write(".claude/settings.json", json.dumps({"permissions": {"deny": [f"Read(/{path})"]}}))


def forbid_opencode(project, path):
    project.write("opencode.json", json.dumps({"permission": {"read": {"*": "allow", str(path): "deny"}}}))


def forbid_gemini(project, path):
    project.write(".gemini/settings.json", json.dumps({"policyPaths": [".gemini/own.toml"]}))
    rule = f"toolName = 'read_file'\nargsPattern = '{path}'\ndecision = 'deny'\npriority = 9\n"
    project.write(".gemini/own.toml", f"[[rule]]\n{rule}")


WRAPPED = {
    "claude": (forbid_claude, {"use": "command", "run": ["claude", "-p"]}),
    "opencode": (forbid_opencode, {"use": "acp", "run": ["opencode", "acp"]}),
    "gemini": (forbid_gemini, {"use": "acp", "run": ["gemini", "--acp", "--skip-trust", "--model", "gemini-2.5-pro"]}),
}


@pytest.mark.parametrize(("forbid", "agent"), WRAPPED.values(), ids=WRAPPED)
def test_a_file_that_is_denied_by_its_whole_path_is_not_read_in_the_workspace(forbid, agent, model, repository):
    for name in ("secret", "free"):
        repository.write(f"{name}.txt", f"The text of {name}.")
    forbid(repository, repository.root / "secret.txt")
    repository.commit("Add files and rules")
    with loaded(repository) as workspace:
        model.script += [*(Read(str(workspace.root / f"{name}.txt")) for name in ("secret", "free")), Say("Done.")]
        desk = Desk(repository, agents={"default": agent}, sandbox="none")
        desk.place = workspace
        desk.ask(cwd=workspace.root, env=workspace.environment, commands=["true"])
        assert not workspace.repository.differences(repository.git("rev-parse", "HEAD^{tree}"), workspace.capture())
    sent = json.dumps(model.requests)
    assert [name for name in ("secret", "free") if f"The text of {name}." in sent] == ["free"]
