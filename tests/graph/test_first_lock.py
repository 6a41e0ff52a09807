"""What the first release wrote keeps opening. That release is taken from git and run, so its files are real."""

import io
import os
import subprocess
import sys
import tarfile

import pytest
import yaml

from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from tests.support.project import SOURCE
from tests.support.sflow import DESIGN, LOCK, SPEC

RELEASE = "733583f"
BOXES = "\n- [x] Admins\n- [ ] Guests\n"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE, "dodo_flow", "templates"], cwd=SOURCE, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the commit {RELEASE} is absent")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder := tmp_path_factory.mktemp("release"), filter="data")
    return folder


@pytest.fixture
def released(release, scenario):
    """Runs the released flow in `scenario`."""

    def run(*arguments, exit=0):
        command = [sys.executable, "-m", "dodo_flow", *arguments]
        environment = os.environ | {"PYTHONPATH": str(release)}
        done = subprocess.run(command, cwd=scenario.root, env=environment, capture_output=True, text=True)
        assert done.returncode == exit, done.stdout + done.stderr
        assert scenario.read(LOCK).endswith("version: 1\n")
        scenario.calls()

    return run


def plan(scenario, released, mode="sdd"):
    """With boxes in a requirement and in the design."""
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(execution={"mode": mode})
    scenario.commit("Start")
    scenario.script(f"""
        if done := target in ("specs", "design") and mode == "create":
            honestly()
            path = {SPEC!r} if target == "specs" else {DESIGN!r}
            last = "return 2.\\n" if target == "specs" else "No dependency.\\n"
            write(path, read(path).replace(last, last + {BOXES!r}))
    """)
    released("new", "demo", "one() SHALL return 1.\ntwo() SHALL return 2.")
    released("build", "closing", exit=3)


def flip(project, path, old="[ ] Guests", new="[x] Guests"):
    project.replace(path, old, new)


def is_approved(project):
    return Assessment(Change.of(Project.open(project.root))).is_approved("approval")


def proofs(project):
    return {
        name: each["proof"] for name, each in yaml.safe_load(project.read(LOCK))["targets"].items() if "proof" in each
    }


def test_a_finished_change_opens_whole_and_a_later_flip_is_seen(scenario, released):
    plan(scenario, released)
    released("approve", "--yes")
    released("build", "closing")
    labels = proofs(scenario)
    assert labels == {"task:1.1": "red, then green", "task:1.2": "red, then green"}

    for project in (scenario, scenario.clone()):
        project.calls()
        project.flow("build", "closing")
        assert (project.calls(), project.status()["complete"], project.git("status", "--short")) == ([], True, "")
        for old, new in (("[ ] Guests", "[x] Guests"), ("[x] Admins", "[ ] Admins")):
            flip(project, SPEC, old, new)
            project.commit("Flip a box")
            statuses = project.statuses()
            assert (statuses["design"], statuses["task:1.2"], is_approved(project)) == ("stale", "stale", False)
            project.git("reset", "-q", "--hard", "HEAD~")

        project.flow("revise", "verification", "look again")
        project.flow("build", "closing")
        assert project.read(LOCK).endswith("version: 2\n")
        assert (project.calls(), project.status()["complete"], proofs(project)) == (["verification"], True, labels)
        assert project.clone(f"{project.root.name}-again").status()["complete"]
        flip(project, DESIGN)
        assert not is_approved(project)


def test_an_uncommitted_plan_opens_and_a_flip_is_a_hand_edit(scenario, released):
    plan(scenario, released)
    scenario.flow("build", exit=3)
    assert scenario.calls() == []
    flip(scenario, DESIGN)
    assert (scenario.target("design")["edited"], scenario.statuses()["tasks"]) == (True, "stale")
    scenario.flow("revise", "design", "tidy it")
    scenario.script(f"done = True; write({DESIGN!r}, read({DESIGN!r}).replace('[x] Guests', '[ ] Guests'))")
    assert "drops the line: - [x] Guests" in scenario.flow("build", "design", exit=3).stdout


@pytest.mark.parametrize("mode", ["sdd", "batch-inline"])
def test_work_that_was_stored_and_not_landed_lands_with_no_call(scenario, released, mode):
    plan(scenario, released, mode)
    released("approve", "--yes")
    scenario.script("if 'two' in os.environ['FLOW_OUTPUTS']: write(CHECKOUT / '.git/MERGE_HEAD', '0' * 40)")
    released("build", "task:1.2" if mode == "sdd" else "executing", exit=3)
    (scenario.root / ".git/MERGE_HEAD").unlink()
    assert not scenario.exists("calc/two.sh")
    scenario.script()
    scenario.flow("build", "task:1.2" if mode == "sdd" else "executing")
    assert (scenario.calls(), scenario.read("calc/two.sh")) == ([], "echo 2\n")


def test_lines_that_a_person_wrote_and_struck_stay_protected(scenario, released):
    plan(scenario, released)
    generated = scenario.read(DESIGN)
    scenario.write(DESIGN, generated.replace("No dependency.\n", "") + "\n## Later\n\n- [ ] Guests\n")
    scenario.script("done = True")
    released("revise", "design", "think it over")
    released("build", "design")
    scenario.flow("revise", "design", "write it afresh")
    scenario.script(f"done = True; write({DESIGN!r}, {generated!r} + '\\n## Later\\n')")
    scenario.flow("build", "design", exit=3)
    told = scenario.last_prompt("design")
    assert "drops the line: - [ ] Guests" in told
    assert "brings back the line: No dependency." in told
