import os
import subprocess

import pytest

from tests.support.project import isolated_environment
from tests.support.sflow import Scenario


@pytest.fixture(scope="session")
def finished_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        environment = isolated_environment(folder) | {"FLOW_TEST_AGENT": str(folder)}
        for name in set(os.environ) - set(environment):
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        return Scenario(folder / "project").start().plan().approve().finish()


@pytest.fixture
def finished(finished_once, scenario):
    """A fresh clone of a complete change, as CI or a teammate has it. Its first commit has only flow.yaml."""
    scenario.git("clone", "-q", str(finished_once.root), ".")
    return scenario


@pytest.fixture
def try_commit():
    def commit(project, *arguments, env=None):
        return subprocess.run(
            ["git", "commit", "-m", "Try", *arguments],
            cwd=project.root,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return commit
