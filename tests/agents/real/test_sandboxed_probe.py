"""The probe in bubblewrap and podman: it hears the runners, and takes nothing from the command's environment."""

import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from dodo_flow.base.commands import Check
from dodo_flow.engine.checks import run_in
from tests.support.workspaces import loaded

pytestmark = pytest.mark.skipif(
    not all(shutil.which(name, path="/usr/bin") for name in ("python3", "node")),
    reason="needs the system's own runners",
)
OWN = {"PYTHONPATH": "lib", "NODE_OPTIONS": "--title=own", "GOFLAGS": "-tags=own"}
FILES = {
    "lib/own.py": "",
    "test_a.py": "import own, unittest\nclass A(unittest.TestCase):\n    def test_a(self): self.assertTrue(own)\n",
    "a.test.js": "require('node:test')('a', () => require('assert').equal(process.title, 'own'))\n",
    "tools/own-tool": "#!/bin/sh\n",
}


@pytest.fixture(params=["bubblewrap", "podman"])
def sandbox(request, monkeypatch, repository):
    """One in which commands have the variables of OWN, and `tools` on their path."""
    for name, text in FILES.items():
        repository.write(name, text).chmod(0o755)
    repository.commit("Add tests")
    variables = OWN | {"PATH": "tools:/usr/bin:/bin"}
    if request.param == "bubblewrap":
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return {"use": "bubblewrap", "env": list(OWN)}
    podman = request.getfixturevalue("podman")
    archive = Path(podman["run"][-1].removeprefix("--root=")).with_name("image.tar")
    changes = [f"--change=ENV {name}={value}" for name, value in variables.items()]
    subprocess.run([*podman["run"], "import", "--quiet", *changes, archive, "localhost/flow-env"], check=True)
    return podman | {"image": "localhost/flow-env", "readable": ["/usr", "/lib", "/lib64"]}


def test_the_probe_adds_to_the_variables_that_a_check_would_have_had(sandbox, repository):
    commands = [
        "python3 -m unittest",
        "own-tool && PYTHONPATH=lib python3 -m unittest && ! command -v pdm",
        "node --test a.test.js",
        'echo "$GOFLAGS"',
    ]
    with loaded(repository, sandbox) as workspace:
        *tests, go = run_in(workspace, list(map(Check, commands)), threading.Event(), with_reports=True)
    assert [each.result.output for each in tests if each.failed] == []
    assert [[test.ending for test in each.report.tests] for each in tests] == [["passed"]] * 3
    assert go.result.output.startswith("-count=1 ")
    assert go.result.output.endswith(" -tags=own")
