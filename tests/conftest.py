import os

import pytest

from tests.support.project import Project, isolated_environment
from tests.support.sflow import Scenario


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


@pytest.fixture
def scenario(tmp_path, monkeypatch):
    """An empty folder, and the scripted agent. Begin with `.start()`."""
    (tmp_path / "agent").mkdir()
    monkeypatch.setenv("FLOW_TEST_AGENT", str(tmp_path / "agent"))
    return Scenario(tmp_path / "project")


@pytest.fixture
def planned(scenario):
    """A change with two tasks that waits for approval."""
    return scenario.start().plan()


@pytest.fixture
def approved(planned):
    return planned.approve()


@pytest.fixture
def closed(approved):
    return approved.finish()
