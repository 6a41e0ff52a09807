import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from dodo_flow.runners.probe import Probe


class Checked:
    """A project in which a command is run under the probe."""

    def __init__(self, folder):
        self.root, self.folder, self.runs = folder / "the project", folder, 0
        self.root.mkdir()
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.environment = inherited | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
        self.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # flow's own plug-ins take seconds to load.

    def needs(self, program):
        tools = Path(__file__).parents[2] / ".tools"
        self.environment["PATH"] += f":{tools}/runners/node_modules/.bin:{tools}/go/bin"
        if not shutil.which(program, path=self.environment["PATH"]):
            pytest.skip(f"{program} is not installed; `make test-long` installs vitest, jest and go")
        if program == "cargo":  # rustup looks in the home folder, and tests have an empty one.
            self.environment["RUSTUP_HOME"] = str(Path(shutil.which("cargo")).parents[2] / ".rustup")
        if program in ("vitest", "jest"):
            (self.root / "node_modules").symlink_to(tools / "runners/node_modules")

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(textwrap.dedent(text))

    def plainly(self, command, cwd="."):
        return self._run(["sh", "-c", command], cwd)

    def _run(self, argv, cwd):
        return subprocess.run(argv, cwd=self.root / cwd, env=self.environment, capture_output=True, text=True)

    def report(self, command, cwd=".", junit=None):
        self.runs += 1
        probe = Probe(self.folder / f"scratch {self.runs}", self.root, self.root / cwd, command, junit)
        self.done = self._run(probe.prepare(), cwd)
        return probe.report(self.done.stdout, self.done.stderr)

    def endings(self, command, cwd=".", junit=None):
        report = self.report(command, cwd, junit)
        assert report is not None, self.done.stdout + self.done.stderr
        return {test.id: test.ending for test in report.tests}


@pytest.fixture
def checked(tmp_path):
    return Checked(tmp_path)
