import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.manual.shown import block_with
from tests.support.project import SOURCE, Project
from tests.support.sflow import CHANGE, DESIGN, SPEC

HOOK = ".git/hooks/pre-commit"


def executable(project, path, text):
    project.write(path, text).chmod(0o755)


def install_framework(project):
    """The published hook, run from this environment and not from one that pre-commit would download."""
    [hook] = yaml.safe_load((SOURCE / ".pre-commit-hooks.yaml").read_text())
    hook["language"] = "system"
    config = {"repos": [{"repo": "local", "hooks": [hook]}]}
    documented = yaml.safe_load(block_with("docs/ci.md", "repos:"))
    assert documented["repos"][0]["hooks"][0].items() <= hook.items()
    project.write(".pre-commit-config.yaml", yaml.safe_dump(config))
    project.git("add", ".pre-commit-config.yaml")
    project.git("commit", "-qm", "Use pre-commit")
    subprocess.run(["pre-commit", "install"], cwd=project.root, check=True, capture_output=True)


def install_plain(project):
    project.flow("install", "hooks")


@pytest.fixture
def refuses_stale(try_commit):
    def refuses(project, prefix="", env=None):
        project.replace(prefix + SPEC, "return 1", "return 11")
        done = try_commit(project, "-a", env=env)
        project.git("restore", prefix + SPEC)
        return done.returncode != 0 and "design is stale" in done.stdout

    return refuses


@pytest.mark.parametrize("install", [install_plain, install_framework])
def test_the_hook_judges_what_is_committed(finished, install, try_commit, refuses_stale):
    install(finished)
    assert refuses_stale(finished)

    # Staged is a harmless blank line. The edit that makes things stale is not staged.
    finished.write(SPEC, finished.read(SPEC) + "\n")
    finished.git("add", SPEC)
    finished.replace(SPEC, "return 1", "return 11")
    assert try_commit(finished).returncode == 0
    assert "design is stale" in try_commit(finished, "--", SPEC).stdout

    finished.git("add", SPEC)
    finished.replace(SPEC, "return 11", "return 1")
    assert "design is stale" in try_commit(finished).stdout

    finished.git("add", SPEC)
    finished.git("rm", "-q", DESIGN)
    assert "design is missing" in try_commit(finished).stdout
    assert finished.calls() == []


@pytest.mark.slow
@pytest.mark.parametrize("install", [install_plain, install_framework])
def test_flows_own_commits_pass_its_hook(scenario, install):
    install(scenario.start())
    scenario.plan().approve().finish()
    scenario.replace(SPEC, "return 1", "return 11")
    scenario.plan().approve().finish()
    assert scenario.status()["complete"]
    assert {call["attempt"] for call in scenario.all_calls()} == {1}
    assert scenario.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "script",
    [
        "#!/usr/bin/env bash\necho theirs; exit 1",
        "echo theirs; exit 1\n",
        f"#!{sys.executable}\nexit('theirs')\n",
    ],
    ids=["shell", "no-first-line", "python"],
)
@pytest.mark.slow
def test_an_existing_hook_is_kept_and_installing_twice_changes_nothing(finished, script, try_commit, refuses_stale):
    executable(finished, HOOK, script)
    files = finished.contents()
    install_plain(finished)
    once = finished.read(HOOK)
    assert "already" in finished.flow("install", "hooks").stdout
    assert (finished.read(HOOK), finished.contents()) == (once, files)
    assert refuses_stale(finished)
    done = try_commit(finished, "--allow-empty")
    assert (done.returncode, done.stdout) == (1, "theirs\n")


def test_a_hook_that_was_switched_off_stays_off(finished, try_commit):
    finished.write(HOOK, "#!/bin/sh\nexit 1\n")
    install_plain(finished)
    assert try_commit(finished, "--allow-empty").returncode == 0
    assert finished.read(f"{HOOK}.before-flow") == "#!/bin/sh\nexit 1\n"


@pytest.mark.slow
def test_it_outlasts_the_frameworks_next_install(finished, refuses_stale):
    finished.write(".pre-commit-config.yaml", "repos: []\n")
    finished.commit("Use pre-commit")
    for _ in range(2):
        subprocess.run(["pre-commit", "install"], cwd=finished.root, check=True, capture_output=True)
        said = finished.flow("install", "hooks").stdout
    assert "already" in said
    assert refuses_stale(finished)


def test_a_shared_hook_names_no_local_path_and_spares_a_teammate_without_flow(
    finished, tmp_path, try_commit, refuses_stale
):
    finished.git("config", "core.hooksPath", "tools/hooks")
    install_plain(finished)
    assert os.path.dirname(sys.executable) not in finished.read("tools/hooks/pre-commit")
    assert refuses_stale(finished)
    finished.replace(SPEC, "return 1", "return 11")
    done = try_commit(finished, "-a", env=only_git(tmp_path))
    assert done.returncode == 0
    assert "not installed" in done.stdout


def only_git(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    return {"PATH": str(tmp_path / "bin")}


def test_ones_own_hook_works_from_an_editor_and_in_a_linked_worktree(finished, tmp_path, refuses_stale):
    install_plain(finished)
    finished.git("worktree", "add", "-q", str(tmp_path / "linked"))
    assert refuses_stale(Project(tmp_path / "linked"), env=only_git(tmp_path))


def test_under_husky_the_teams_script_is_edited_and_not_the_generated_one(finished, refuses_stale):
    generated = '#!/bin/sh\nsh -e "$(dirname "$(dirname "$0")")/pre-commit"\n'
    executable(finished, ".husky/_/pre-commit", generated)
    finished.write(".husky/pre-commit", "echo theirs\n")
    finished.git("config", "core.hooksPath", ".husky/_")
    install_plain(finished)
    assert finished.read(".husky/_/pre-commit") == generated
    assert finished.read(".husky/pre-commit").endswith("\necho theirs\n")
    assert refuses_stale(finished)


@pytest.mark.slow
def test_each_project_below_the_top_gets_its_own_check(finished, refuses_stale):
    folders = ["it's $(here)/", "-b/"]
    for folder in folders:
        shutil.copytree(finished.root / CHANGE, finished.root / folder / CHANGE)
        finished.flow("-C", f"./{folder}", "install", "hooks")
    finished.commit("Two projects")
    assert all(refuses_stale(finished, f"./{folder}") for folder in folders)


def test_where_no_hook_can_run_it_says_so(folder):
    assert "git init" in folder.flow("install", "hooks", exit=2).stderr
    folder.git("init", "-q")
    folder.git("config", "core.hooksPath", "/dev/null")
    assert "core.hooksPath" in folder.flow("install", "hooks", exit=2).stderr
