"""`flow init` and `flow doctor`, with stand-ins on PATH for the agents' programs."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from dodo_flow.agents.choice import named
from dodo_flow.base.settings.loading import load_settings
from dodo_flow.base.settings.shape import Settings
from dodo_flow.base.tree import Checkout
from dodo_flow.base.user_folders import user_settings_file
from dodo_flow.graph.project import Project
from dodo_flow.ops.doctor.agents import cautions
from dodo_flow.ops.doctor.settings import idle_settings
from tests.support.project import FLOW


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """A PATH with no agent on it but those that the test puts there."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "sh", "cat"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))

    def install(name, version="1.0.0"):
        (folder / name).write_text(f'#!/bin/sh\necho "$@" >> ~/ran\necho {version}\n')
        (folder / name).chmod(0o755)

    return install


def settings_of(project):
    return load_settings(Checkout(project.root)).sound()


def test_init_with_no_terminal_offers_agents_but_chooses_and_runs_none(folder, programs):
    programs("codex")
    folder.write("package.json", '{"scripts": {"test": "vitest run"}}')
    folder.write("package-lock.json", "{}")
    assert "Found codex" in folder.flow("init").stdout
    settings = settings_of(folder)
    assert (settings.agents, settings.checks[0].run, settings.workspace.setup) == ({}, "npm test", "npm ci")
    assert not (Path.home() / "ran").exists()


def test_init_at_a_terminal_asks(folder, programs):
    programs("gemini")
    folder.write("Cargo.toml", "")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b'gemini\nn\nsh -c "echo a: #b"\n')
    subprocess.run([FLOW, "init"], cwd=folder.root, stdin=terminal, check=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    settings = settings_of(folder)
    assert (settings.agents["default"].use, settings.checks[0].run) == ("gemini", 'sh -c "echo a: #b"')


def test_init_never_overwrites(folder):
    folder.write("flow.yaml", "# Mine.\n")
    folder.flow("init")
    folder.flow("init", "--agent", "claude", exit=2)
    assert folder.read("flow.yaml") == "# Mine.\n"


def test_an_agent_can_be_named_later_and_the_rest_is_kept(folder):
    assert "is on PATH" in folder.flow("init", "--check", "make test").stdout
    before = folder.read("flow.yaml")
    folder.flow("init", "--agent", "codex")
    assert folder.read("flow.yaml") == before.replace(
        "# agents:\n#   default: { use: claude }", "agents:\n  default: { use: codex }"
    )
    assert settings_of(folder).agents["default"].use == "codex"


def test_skills_are_not_installed_for_assistants_that_nobody_has(folder):
    assert "Name yours" in folder.flow("install", "skills", exit=2).stderr
    assert folder.contents() == {}


def test_doctor_names_the_settings_that_have_no_effect(folder):
    folder.write(
        "flow.yaml",
        """
        agents: {main: {use: claude}}
        roles: {reviewer: {model: a}, ui-director: {model: a}, poet: {model: a}}
        targets: {desing: {model: a}, "task:1.*": {model: a}, "spec*": {model: a}}
        workspace: {link: [node_modules]}
        workflows: {verse: {targets: {poem: {role: poet, out: poem.md}}}}
        """,
    )
    warnings = list(idle_settings(Project.open(folder.root)))
    hints = ["'code-reviewer'?", "'design'?", "Rename 'main'", "'node_modules'"]
    assert [hint in warning for hint, warning in zip(hints, warnings, strict=True)] == [True] * 4


def test_the_users_own_agent_outlasts_a_projects_init(folder):
    folder.flow("init", "--user", "--agent", "codex")
    folder.flow("init")
    assert user_settings_file().exists()
    assert settings_of(folder).agents["default"].use == "codex"


def test_a_check_of_the_users_own_or_none_keeps_the_set_up(folder):
    folder.write("pyproject.toml", '[project]\nname = "a"\noptional-dependencies = {test = ["pytest"]}\n')
    folder.flow("init", "--check", "")
    settings = settings_of(folder)
    assert settings.checks == []
    assert settings.workspace.setup == ["python3 -m venv .venv", ".venv/bin/pip install -e '.[test]'"]


@pytest.mark.parametrize("settings", ["", "checks: [pytest]"])
def test_doctor_suggests_what_init_would_write(repository, settings):
    repository.write("pyproject.toml", '[project]\nname = "a"\noptional-dependencies = {test = ["pytest"]}\n')
    repository.write("flow.yaml", settings)
    said = repository.json("doctor", exit=int(bool(settings)))["results"][-1]["message"]
    assert "- \".venv/bin/pip install -e '.[test]'\"" in said


@pytest.mark.parametrize("settings", ["checks: [sh red.sh]", "workspace: {setup: sh red.sh}"])
def test_doctor_shows_what_a_command_printed_without_its_colours(repository, settings):
    repository.write("red.sh", r"printf '\033[2K\033[1;31mno\033[0m luck'; exit 1")
    repository.write("flow.yaml", settings)
    said = repository.flow("doctor", exit=1).stdout
    assert "no luck" in said
    assert "x1b" not in said


def test_doctor_reports_every_problem_and_asks_agents_only_their_version(repository, programs):
    programs("opencode", "2.0.1")
    programs("mine")
    repository.write(".gitignore", ".env\n")
    repository.write(".env", "A=1\n")
    agents = "{default: {use: opencode}, review: {use: codex}, own: {use: command, run: [mine]}}"
    repository.write("flow.yaml", f"agents: {agents}\nchecks: [cat README.md, cat .env]\n")
    results = [(each["subject"], each["state"]) for each in repository.json("doctor", exit=1)["results"]]
    assert results[3:] == [
        *[("agent default", "ok"), ("agent default", "warning"), ("agent review", "failed"), ("agent own", "ok")],
        *[("workspace", "ok"), ("check", "ok"), ("check", "failed")],
    ]
    assert (Path.home() / "ran").read_text() == "--version\n"


@pytest.mark.parametrize(("version", "warnings"), [("2.1.9", 1), ("2.1.358", 0), ("2.10.0", 0), ("3.0.0", 1)])
def test_doctor_warns_of_an_older_program_or_another_major_version(version, warnings):
    assert len(list(cautions(Settings(), named(Settings(), "claude"), f"claude {version}"))) == warnings


def test_doctor_passes_once_the_workspace_gets_what_the_check_needs(repository):
    repository.write(".gitignore", ".env\n")
    repository.write(".env", "A=1\n")
    repository.write("flow.yaml", "checks: [cat .env]\nworkspace: {copy: [.env]}\n")
    assert "Ready to build." in repository.flow("doctor").stdout


def test_doctor_runs_nothing_when_the_sandbox_is_absent_and_names_a_missing_repository(folder):
    folder.write("flow.yaml", "sandbox: bubblewrap\nchecks: ['echo > ~/ran']\n")
    said = folder.flow("doctor", exit=1).stdout
    assert "needs 'bwrap'" in said
    assert "git init" in said
    assert not (Path.home() / "ran").exists()
