import os

import pytest

from tests.support.project import Project, isolated_environment


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the developer's home folder, git settings or keys."""
    environment = isolated_environment(tmp_path_factory.mktemp("home"))
    for name in set(os.environ) - set(environment):
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def folder(tmp_path):
    """An empty folder that is no git repository."""
    return Project(tmp_path / "project")


@pytest.fixture
def repository(folder):
    """A git repository with one commit."""
    folder.git("init", "-q", "-b", "main")
    folder.write("README.md", "A project.\n")
    folder.commit("Start")
    return folder
