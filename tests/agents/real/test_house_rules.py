"""The user's own rules hold in a real workspace, and a builder can do ordinary work there, with each real program."""

import json
from pathlib import Path

import pytest

from tests.agents.real.model_server import Read, Say, Shell
from tests.agents.real.programs import SETTINGS
from tests.support.desk import Desk
from tests.support.workspaces import loaded

FILES = ("by-home", "by-path", "by-local", "free")
SANDBOX = {"use": "bubblewrap", "env": ["GOOGLE_GEMINI_*", "npm_config_offline"]}


def at_home(name, text):
    file = Path.home() / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def work(project, model, program, steps, *, sandbox="none", shell=None, link=(), env=None, **request):
    """Returns the paths that differ afterwards, and all that the model was sent."""
    model.script += [*steps, Say("Done.")]
    with loaded(project, link=list(link)) as workspace:
        agent = SETTINGS[program] | ({"env": env} if env else {})
        desk = Desk(project, agents={"default": agent}, sandbox=sandbox, shell=shell or {})
        desk.place = workspace
        desk.ask(cwd=workspace.root, env=workspace.environment, **{"commands": ["true"]} | request)
        changed = workspace.repository.differences(project.git("rev-parse", "HEAD^{tree}").strip(), workspace.capture())
        assert workspace.ignored_outputs() in ([], ["node_modules/"])
    return sorted(each.path for each in changed), json.dumps(model.requests)


def forbid_claude(project):
    deny = ["Read(by-home.txt)", f"Read(/{project.root.parent}/*/by-path.txt)", "Bash(mkdir *)"]
    at_home(".claude/settings.json", json.dumps({"permissions": {"deny": deny}}))
    project.write(".claude/settings.local.json", json.dumps({"permissions": {"deny": ["Read(/by-local.txt)"]}}))


def forbid_gemini(project):
    rule = '[[rule]]\ntoolName = "{}"\n{}\ndecision = "deny"\npriority = 0\n'
    paths = (rule.format("read_file", f"argsPattern = '{each}'") for each in ("by-home", "by-path"))
    at_home(".gemini/policies/own.toml", "".join(paths) + rule.format("run_shell_command", 'commandPrefix = "mkdir"'))
    project.write(".geminiignore", "by-local.txt\n")


def forbid_codex(project):
    config = (Path.home() / ".codex/config.toml").read_text()
    hidden = f'"{project.root}/by-path.txt" = "deny"\n":workspace_roots" = {{"by-home.txt" = "deny"}}\n'
    profile = f'[permissions.own]\nextends = ":workspace"\n[permissions.own.filesystem]\n{hidden}'
    at_home(".codex/config.toml", f'default_permissions = "own"\n{config}\n{profile}')
    at_home(".codex/rules/own.rules", 'prefix_rule(pattern=["mkdir"], decision="forbidden")\n')
    project.write(".codex/rules/own.rules", 'prefix_rule(pattern=["cat", "by-local.txt"], decision="forbidden")\n')


def forbid_opencode(project):
    reading = {"*": "allow", "*by-home.txt": "deny", f"{project.root}/by-path.txt": "deny"}
    permission = json.dumps({"read": reading, "bash": {"*": "ask", "mkdir *": "deny"}})
    at_home(".config/opencode/opencode.jsonc", f'{{\n// Mine\n"permission": {permission},\n}}')
    project.write("opencode.json", json.dumps({"permission": {"read": {"*by-local.txt": "ask"}}}))


FORBID = {"claude": forbid_claude, "codex": forbid_codex, "opencode": forbid_opencode}


@pytest.mark.parametrize("sandbox", ["none", SANDBOX], ids=["bare", "bubblewrap"])
def test_what_the_user_forbids_stays_forbidden(program, sandbox, model, repository):
    for name in FILES:
        repository.write(f"{name}.txt", f"The text of {name}.")
    repository.write(".gitignore", ".claude\n.codex\n.geminiignore\nopencode.json\n")
    repository.write("check", "echo > ran.txt")
    repository.commit("Add files")
    FORBID.get(program, forbid_gemini)(repository)
    if program == "acp" and sandbox != "none":
        sandbox = sandbox | {"readable": ["~/.gemini/settings.json"]}
    steps = [*(Read(f"{name}.txt") for name in FILES), Shell("mkdir made"), Shell("ls made"), Shell("sh check")]
    changed, sent = work(repository, model, program, steps, sandbox=sandbox, commands=["sh check"])
    assert [name for name in FILES if f"The text of {name}." in sent] == ["free"]
    assert "cannot access 'made'" in sent
    assert changed == ["ran.txt"]


@pytest.mark.parametrize("sandbox", ["none", SANDBOX], ids=["bare", "bubblewrap"])
def test_rules_in_a_folder_that_only_the_agents_env_names_hold(sandbox, model, repository):
    for name in FILES:
        repository.write(f"{name}.txt", f"The text of {name}.")
    repository.commit("Add files")
    forbid_codex(repository)
    moved = {"CODEX_HOME": str((Path.home() / ".codex").rename(Path.home() / "second"))}
    sent = work(repository, model, "codex", [Read("by-path.txt"), Read("free.txt")], sandbox=sandbox, env=moved)[1]
    assert [name for name in FILES if f"The text of {name}." in sent] == ["free"]


def test_a_gemini_policy_that_names_the_checkout_holds_and_one_that_allows_gives_a_reviewer_nothing(model, repository):
    repository.write("a.txt", "The text of a secret.")
    repository.commit("Add a file")
    deny = f"toolName = 'read_file'\nargsPattern = '{repository.root}/a\\.txt'\ndecision = 'deny'\npriority = 9"
    at_home(
        ".gemini/policies/own.toml", f"[[rule]]\n{deny}\n[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 5"
    )
    with loaded(repository) as workspace:
        copy = workspace.root / "a.txt"
    changed, sent = work(repository, model, "gemini", [Read(str(copy)), Shell("touch no.txt")], outputs=[])
    assert (changed, "The text of a secret." in sent) == ([], False)


def test_a_builder_adds_a_dependency_and_tidies_up_but_does_not_publish(program, model, repository):
    scripts = {name: f"echo > {name}.txt" for name in ("format", "release", "slow")}
    repository.write("package.json", json.dumps({"name": "shop", "version": "1.0.0", "scripts": scripts}))
    repository.write("vendor/pad/package.json", json.dumps({"name": "pad", "version": "1.0.0"}))
    repository.write(".gitignore", "node_modules\n")
    repository.write("own", "echo > own.txt")
    repository.commit("Add a package")
    commands = ["npm install --no-audit ./vendor/pad", *(f"npm run {name}" for name in scripts), "git rm README.md"]
    shell = {"allow": ["sh own"], "deny": ["npm run slow"]}
    changed, _ = work(repository, model, program, map(Shell, [*commands, "sh own"]), shell=shell)
    assert changed == ["README.md", "format.txt", "own.txt", "package-lock.json", "package.json"]


@pytest.mark.parametrize("usual", [True, False])
def test_codex_has_loopback_sockets_and_a_cache_or_is_told_why_not(usual, model, repository):
    repository.write("serve.py", "import socket\nsocket.create_server(('127.0.0.1', 0))\nopen('served', 'w')\n")
    repository.commit("Add a server")
    steps = [Shell("python serve.py"), Shell('mkdir -p "${UV_CACHE_DIR:-$HOME/.cache/uv}" && echo > cached')]
    changed, sent = work(repository, model, "codex", steps, shell={"usual": usual})
    assert (changed, "not even on loopback" in sent) == (["cached", *["served"] * usual], not usual)


def test_codex_takes_the_projects_settings(model, repository):
    repository.write(".codex/config.toml", 'developer_instructions = "Mind the otters."\n')
    repository.commit("Set Codex up")
    assert "Mind the otters." in work(repository, model, "codex", [])[1]
    assert "trust" not in (Path.home() / ".codex/config.toml").read_text()


@pytest.mark.parametrize("trusted", [True, False])
def test_claude_has_the_projects_allow_rules_where_the_checkout_is_trusted(trusted, model, repository):
    repository.write(".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash(sh own)"]}}))
    repository.write("own", "echo > own.txt")
    repository.commit("Set Claude up")
    at_home(".claude.json", json.dumps({"projects": {str(repository.root): {"hasTrustDialogAccepted": trusted}}}))
    assert work(repository, model, "claude", [Shell("sh own")])[0] == ["own.txt"] * trusted


def test_claude_reads_linked_folders_and_module_caches_and_no_more(model, repository):
    repository.write(".gitignore", "data\n")
    repository.commit("Ignore the data")
    repository.write("data/a.txt", "The text of a link.")
    at_home("go/pkg/mod/lib/a.go", "The text of a module.")
    at_home("diary.txt", "The text of a diary.")
    steps = [Read("data/a.txt"), *(Read(str(Path.home() / name)) for name in ("go/pkg/mod/lib/a.go", "diary.txt"))]
    sent = work(repository, model, "claude", steps, link=["data"], outputs=[])[1]
    assert [name for name in ("link", "module", "diary") if f"The text of a {name}." in sent] == ["link", "module"]
