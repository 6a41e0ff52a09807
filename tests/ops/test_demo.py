import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.project import Project

SPEC = "openspec/changes/due-dates/specs/due-dates/spec.md"


def unhelpful_machine(machine):
    """No python and no git identity, with hooks, signing and flow settings that would each stop a build."""
    (machine.root / "bin").mkdir()
    for program in ("git", "sh"):
        (machine.root / "bin" / program).symlink_to(shutil.which(program))
    machine.write("hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    machine.write(".gitconfig", f"[commit]\ngpgSign = true\n[core]\nhooksPath = {machine.root}/hooks\n")
    machine.write(".config/git/ignore", "*.py\n")
    machine.write(".config/dodo-flow/flow.yaml", "limits: {calls: 0}\n")
    machine.write("overlay.yaml", "agents: {default: {use: manual}}\n")
    return {
        "HOME": str(machine.root),
        "PATH": str(machine.root / "bin"),
        "FLOW_CONFIG": str(machine.root / "overlay.yaml"),
        "GIT_DIR": str(machine.root / "elsewhere"),
    }


@pytest.mark.slow
def test_the_demo_tells_its_story_on_any_machine_and_leaves_a_project_to_try(folder, tmp_path):
    scratch = tmp_path / "it's scratch"
    scratch.mkdir()
    environment = unhelpful_machine(folder) | {"TMPDIR": str(scratch)}
    before = folder.contents()

    output = folder.flow("demo", env=environment).stdout

    assert "replays prepared answers" in output
    assert "tests/test_urgency.py::DueSoon::test_the_window_includes_its_last_day failed" in output
    assert re.findall(r"Spent (\d+) call", output) == ["6", "10", "0", "3", "4", "0"]
    assert re.search(r"\+.*within 7 days", output)
    assert re.findall(r"Renew passport \([\d-]+(.*)\)", output) == ["", ", soon", ""]
    assert re.findall(r"spec:due-dates/Due soon is (\w+)", output) == ["invalid", "stale"]
    assert folder.contents() == before

    project = Project(Path(re.search(r"The project is in (.*)\. Try", output)[1]))
    assert "Due soon" in project.flow("why", "todo/urgency.py").output
    project.git("restore", ".")
    assert project.git("status", "--porcelain") == ""
    assert "4 proven" in project.flow("check", "proof").output
    project.flow("reopen", re.search(r"flow reopen (\S+)", output)[1])
    project.commit("Reopen")
    assert project.json("status")["changes"][0]["complete"]
    subprocess.run(["./python", "-m", "unittest"], cwd=project.root, check=True)

    project.replace(SPEC, "within 3 days", "within 10 days")
    project.flow("build", "closing", exit=3)
    project.flow("approve", "--yes")
    project.flow("build", "closing")
    assert "SOON_DAYS = 10" in project.read("todo/urgency.py")

    project.replace(SPEC, "undated items last", "undated items first")
    assert "can follow only" in project.flow("build", "closing", exit=1).output


def test_without_git_the_demo_says_so(folder):
    done = folder.flow("demo", exit=2, env={"PATH": str(folder.root), "TMPDIR": str(folder.root)})
    assert "'git' is not installed" in done.stderr
