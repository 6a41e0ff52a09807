"""A rename that changes only letter case lands. Run this with `--basetemp` on a disk that ignores case too."""

import json
import os

import pytest

from tests.support.workspaces import loaded, shell

RENAMES = [("ui/button.js", "ui/Button.js", "ui/Button.js"), ("ui", "UI", "UI/button.js")]


@pytest.fixture
def project(repository):
    repository.git("config", "core.ignoreCase", "true")
    repository.write("ui/button.js", "button\n")
    repository.commit("A button")
    return repository


@pytest.mark.parametrize(("old", "new", "path"), RENAMES)
def test_a_rename_is_captured_and_each_load_spells_names_as_its_tree_does(project, old, new, path):
    with loaded(project) as workspace:
        shell(workspace, f"mv {old} moving; mv moving {new}")
        tree = workspace.capture()
        assert set(project.git("ls-tree", "-r", "--name-only", tree).split()) == {"README.md", path}
        for each, expected in (("HEAD", "ui/button.js"), (tree, path)) * 2:
            workspace.load(each, head=workspace.repository.head())
            assert shell(workspace, "ls */*").split() == [expected]


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new", "path"), RENAMES)
def test_a_rename_reaches_the_commit_the_index_and_the_checkout(project, old, new, path):
    task = {"id": "1", "text": "Rename", "writes": ["**"], "red": False, "checks": [f"ls */* | grep -x {path}"]}
    agent = {"use": "command", "run": ["sh", "-c", f"mv {old} moving; mv moving {new}"]}
    workflow = {"targets": {"work": {"type": "tasks", "mode": "inline", "tasks": [task]}}}
    project.write(
        "flow.yaml", json.dumps({"agents": {"default": agent}, "workflow": "w", "workflows": {"w": workflow}})
    )
    project.flow("new", "button", "Rename it")
    project.commit("A plan")
    project.flow("build")
    assert project.git("ls-files", "*.js") == path
    assert project.git("status", "--porcelain") == ""
    assert os.path.relpath(next(project.root.glob("*/*.js")), project.root) == path
