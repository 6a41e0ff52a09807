"""The real agent programs, at pinned versions, with an empty environment and a scripted model."""

import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.agents.real.programs import CLAUDE, PROGRAMS, scripted_model, skip_unless_installed


@pytest.fixture(scope="session", autouse=True)
def installed():
    skip_unless_installed()


@pytest.fixture
def model(isolated, monkeypatch, tmp_path_factory):
    with scripted_model(monkeypatch, tmp_path_factory.mktemp("tmp")) as server:
        yield server


@pytest.fixture(params=PROGRAMS)
def program(request, model):
    return request.param


@pytest.fixture(scope="session")
def podman(tmp_path_factory):
    """The settings of a private podman whose one image is made of a few of this machine's programs."""
    storage = tmp_path_factory.mktemp("podman")
    programs = [shutil.which(name) for name in ("sh", "bash", "cat", "env", "sleep", "true")]
    listing = subprocess.run(["ldd", *programs, CLAUDE], capture_output=True, text=True).stdout
    with tarfile.open(storage / "image.tar", "w", dereference=True) as image:
        for program in programs:
            image.add(program, f"bin/{Path(program).name}")
        for library in set(re.findall(r"(/\S+) \(0x", listing)):
            image.add(library)
    # The runtime, driver and limits are those with which podman works inside another container.
    command = ["podman", "--runtime=runc", "--storage-driver=vfs", f"--root={storage / 'root'}"]
    subprocess.run([*command, "import", "--quiet", storage / "image.tar", "localhost/flow-test"], check=True)
    return {
        "use": "podman",
        "image": "localhost/flow-test",
        "run": command,
        "options": ["--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024", "--network=host"],
        "readable": [CLAUDE],
    }
