"""Kinds of repository that people really have. In each, a change is built, or refused with the cause."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.sflow import CHANGE, CONTRACT

LATIN_1 = os.fsdecode(b"caf\xe9")


def closes(scenario):
    scenario.approve().finish()
    assert scenario.status()["complete"]
    assert scenario.read("calc/one.sh") == "echo 1\n"
    assert scenario.git("status", "--porcelain") == ""
    scenario.flow("check", "--staged")
    scenario.flow("archive", "demo", "--yes")


def test_sha_256(scenario):
    scenario.git("init", "-q", "-b", "main", "--object-format=sha256")
    closes(scenario.start().plan())
    assert len(scenario.git("rev-parse", "HEAD")) == 64


def test_a_submodule(scenario):
    scenario.start()
    scenario.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(scenario.clone("lib").root), "lib")
    scenario.commit("A submodule")
    closes(scenario.plan())
    assert scenario.exists("lib/flow.yaml")


def test_a_sparse_checkout(scenario):
    scenario.write("far/away.txt", "kept\n")
    scenario.start().git("sparse-checkout", "set", "openspec", "calc", "tests")
    closes(scenario.plan())
    assert not scenario.exists("far")
    assert scenario.git("show", "HEAD:far/away.txt") == "kept"


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_lfs(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.git("lfs", "install", "--local")
    scenario.git("lfs", "track", "*.bin")
    scenario.write("old.bin", b"\0old")
    scenario.start().plan()
    scenario.replace(CONTRACT, "writes: [calc/one.sh,", "writes: [calc/one.sh, new.bin,")
    scenario.script("""
        assert Path("old.bin").read_bytes() == b"\\0old"
        if (target, role) == ("task:1.1", "build-executor"):
            Path("new.bin").write_bytes(bytes(20_000_000))
    """)
    closes(scenario)
    assert (scenario.root / "new.bin").read_bytes() == bytes(20_000_000)
    assert scenario.git("show", "HEAD:new.bin").startswith("version https://git-lfs")


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows no such names")
class TestNamesThatAreNotUtf8:
    def test_beside_the_work(self, scenario):
        scenario.write(f"calc/{LATIN_1}.txt", "old\n")
        closes(scenario.start().plan())

    def test_in_the_change(self, scenario):
        before = scenario.start().plan().subjects()
        scenario.write(f"{CHANGE}/specs/{LATIN_1}.md", "A note.\n")
        assert "is not UTF-8" in scenario.flow("build", "closing", exit=1).output
        assert scenario.subjects() == before

    def test_written_by_a_task(self, scenario):
        scenario.start().plan().replace(CONTRACT, "tests/one.sh]\n    tests", "tests/one.sh, calc]\n    tests")
        scenario.script(f"build('one', 1); write({f'calc/{LATIN_1}'!a}, 'new'); done = True")
        assert "is not UTF-8" in scenario.approve().flow("build", "closing", exit=1).output
        assert not scenario.exists("calc/one.sh")

    @pytest.mark.parametrize("path", [f"{CHANGE}/specs/{LATIN_1}/spec.md", f"openspec/changes/{LATIN_1}/proposal.md"])
    def test_among_the_documents(self, approved, path):
        approved.write(path, approved.read(f"{CHANGE}/specs/calc/spec.md"))
        for command in ("status --json", "validate --all --json", "list --json", "check", "build -c demo"):
            done = approved.flow(*command.split(), exit=None)
            assert "caf" not in done.output or "is not UTF-8" in done.output


def unprivileged(scenario, *arguments):
    """As root, with none of root's rights over files: permissions then bind as they do any user."""
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    done = subprocess.run([*drop, "flow", *arguments], cwd=scenario.root, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_a_read_only_checkout_can_be_read_and_is_refused_a_build_before_any_call(approved):
    subprocess.run(["chmod", "-R", "a-w", approved.root], check=True)
    for command in ("status", "check", "check --staged", "validate --all", "list", "why design", "graph", "build -n"):
        assert (done := unprivileged(approved, *command.split())).returncode == 0, done.stderr
    done = unprivileged(approved, "build", "closing")
    assert (done.returncode, approved.calls()) == (1, [])
    assert "Permission denied" in done.stdout + done.stderr


def test_a_folder_that_an_agent_left_read_only_spoils_no_workspace(approved):
    approved.write(".git/info/exclude", "cache\n")
    approved.script("write('cache/module/file', ''); os.chmod('cache/module', 0o555)")
    for command in ("build task:1.1", "gc"):
        assert (done := unprivileged(approved, *command.split())).returncode == 0, done.stderr
