"""A scratch project in which tests write files and run the installed `flow`."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from functools import partial
from pathlib import Path

import pytest

from tests.support.fork_server import ForkServer, can_fork

SOURCE = Path(__file__).parents[2]
SHARED = SOURCE.parent / "shared"
FLOW = str(Path(sys.executable).with_name("flow"))

_FORKS = ForkServer()


def isolated_environment(home):
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    kept = {name: value for name, value in os.environ.items() if name.startswith(("PYTEST_", "FLOW_TEST_"))}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return kept | {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1", "FLOW_DEBUG": "1"}


def shared(path):
    """Outside test input, which is no part of this repository."""
    if not (SHARED / path).exists():
        pytest.skip(f"../shared/{path} is absent")
    return SHARED / path


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return file

    def read(self, path):
        return (self.root / path).read_text()

    def exists(self, path):
        return (self.root / path).exists()

    def replace(self, path, old, new):
        text = self.read(path)
        assert old in text
        (self.root / path).write_text(text.replace(old, new))

    def copy_from(self, source):
        shutil.copytree(source, self.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for folder, _, _ in os.walk(self.root):
            os.chmod(folder, 0o755)

    def contents(self):
        """Every file outside `.git`, for comparing before and after."""
        files = (file for file in self.root.rglob("*") if file.is_file())
        paths = (file.relative_to(self.root) for file in files)
        return {str(path): (self.root / path).read_bytes() for path in paths if ".git" not in path.parts}

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip()

    def commit(self, message):
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)

    def flow(self, *arguments, exit=0, env=None, stdin="", real_start=False):
        """Run flow and check its exit status, unless `exit` is None. `.output` has both streams.

        flow is forked with its imports done. It gets a real start with `real_start`, with FLOW_TEST_LONG, and with a
        variable that Python reads as it starts, such as PYTHONPROFILEIMPORTTIME.
        """
        env = os.environ | (env or {})
        is_real = real_start or os.environ.get("FLOW_TEST_LONG") or not can_fork(env)
        run = partial(subprocess.run, capture_output=True, text=True) if is_real else _FORKS.run
        done = run([FLOW, *arguments], cwd=self.root, env=env, input=stdin, timeout=240)
        done.output = done.stdout + done.stderr
        assert "Traceback (most recent call last)" not in done.stderr, done.output
        assert exit is None or done.returncode == exit, done.output
        return done

    def json(self, *arguments, exit=0):
        return json.loads(self.flow(*arguments, "--json", exit=exit).stdout)
