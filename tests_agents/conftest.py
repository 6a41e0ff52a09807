"""The real agent programs, at pinned versions, with an empty environment and a scripted model."""

import os
from pathlib import Path

import pytest

from tests.conftest import folder, isolated, repository  # noqa: F401
from tests_agents.model_server import ModelServer
from tests_agents.programs import PROGRAMS, TOOLS, point_at


@pytest.fixture
def model(isolated, monkeypatch, tmp_path_factory):  # noqa: F811
    # Without this, PATH could lead to a program that the developer is logged in to.
    absent = [name for name in PROGRAMS if name != "acp" and not os.access(TOOLS / name, os.X_OK)]
    if absent:
        pytest.fail(f"{', '.join(absent)} not in {TOOLS}: run `make test-agents`")
    server = ModelServer()
    for name, value in point_at(server.url, Path.home()).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", f"{TOOLS}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    yield server
    server.close()


@pytest.fixture(params=PROGRAMS)
def program(request, model):
    return request.param
