import os
import shutil
from pathlib import Path

import pytest

from tests.support.project import Project, isolated_environment
from tests.support.sflow import Scenario

FOLDER_MARKERS = {"agents/real": "agents", "long": "slow", "web": "web"}


def pytest_itemcollected(item):
    for folder, marker in FOLDER_MARKERS.items():
        if item.path.is_relative_to(Path(__file__).parent / folder):
            item.add_marker(marker)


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
def staged(scenario, tmp_path_factory):
    """Brings `scenario` to a stage: by running flow the first time, and by copying that result afterwards."""

    steps = {
        "planned": lambda: scenario.start().plan(),
        "approved": lambda: reach("planned").approve(),
        "closed": lambda: reach("approved").finish(),
    }

    def reach(stage):
        saved = tmp_path_factory.getbasetemp() / f"stage-{stage}"
        if saved.exists():
            shutil.copytree(saved, scenario.root.parent, dirs_exist_ok=True)
            scenario.calls()
        else:
            steps[stage]()
            shutil.copytree(scenario.root.parent, saved)
        return scenario

    return reach


@pytest.fixture
def planned(staged):
    """A change with two tasks that waits for approval."""
    return staged("planned")


@pytest.fixture
def approved(staged):
    return staged("approved")


@pytest.fixture
def closed(staged):
    return staged("closed")
