"""The Action and the examples, run as CI runs them: in a shallow clone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.support.project import SOURCE, Project
from tests.support.sflow import DESIGN, SPEC

pytestmark = pytest.mark.slow

ACTION = yaml.safe_load((SOURCE / "action.yml").read_text())
EXAMPLES = SOURCE / "examples/ci"


def shallow_clone(project):
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), "../ci")
    return Project(project.root.with_name("ci"))


def run(project, script, env):
    argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return subprocess.run(argv, cwd=project.root, env=os.environ | env, capture_output=True, text=True)


def run_action(project, **inputs):
    """Its last step, with this environment standing where the one before installs flow."""
    temp, step = project.root.with_name("runner"), ACTION["runs"]["steps"][-1]
    if not temp.exists():
        temp.mkdir()
        (temp / "dodo-flow").symlink_to(Path(sys.executable).parents[1])
    values = {f"${{{{ inputs.{name} }}}}": inputs.get(name, "") for name in ACTION["inputs"]}
    env = {name: values[expression] for name, expression in step["env"].items()}
    return run(project, step["run"], env | {"RUNNER_TEMP": str(temp)})


@pytest.fixture
def stale_branch(finished):
    finished.git("switch", "-qc", "topic")
    finished.replace(SPEC, "return 1", "return 11")
    finished.commit("Eleven")
    return finished


def test_the_action_proves_a_finished_change(finished):
    base, ci = finished.git("rev-list", "--max-parents=0", "HEAD"), shallow_clone(finished)
    done = run_action(ci, targets="design\nclosing", since=base)
    assert (done.returncode, done.stdout) == (0, "Checked 1 change and 0 specs: 0 errors, 0 warnings.\n")
    ci.write("calc/one.sh", "echo 7\n")
    assert run_action(ci, targets="closing", since=base).returncode == 1


def test_the_action_annotates_what_a_branch_made_stale(stale_branch):
    ci = shallow_clone(stale_branch)
    for since in ("origin/main", stale_branch.git("rev-parse", "main"), ""):
        done = run_action(ci, since=since)
        assert done.returncode == 1, done.stderr
        assert f"::error file={DESIGN},line=1" in done.stdout
    done = run_action(ci, since="main", stale="warning")
    assert (done.returncode, done.stdout.split()[0]) == (0, "::warning")


def test_the_actions_inputs_stay_text(finished):
    for name in ("targets", "since", "stale"):
        assert run_action(finished, **{name: "$(touch run);touch run"}).returncode != 0
    assert not finished.exists("run")


@pytest.mark.parametrize("source", ["", "git+https://example.invalid/dodo-flow.git@1a2b3c4", "a b/dodo_flow.whl"])
def test_the_action_installs_its_source_or_else_itself_without_the_page(repository, tmp_path, source):
    pip = tmp_path / "dodo-flow/bin/pip"
    pip.parent.mkdir(parents=True)
    pip.write_text('#!/bin/bash\necho "$FLOW_SKIP_WEB ${@: -1}"\n')
    pip.chmod(0o755)
    step = ACTION["runs"]["steps"][-2]
    runner = {"PYTHON": "true", "SOURCE": source, "RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": "/action"}
    assert run(repository, step["run"], step["env"] | runner).stdout == f"1 {source or '/action'}\n"


def test_the_gitlab_job_and_the_makefile_fail_on_a_stale_branch(stale_branch):
    ci, base = shallow_clone(stale_branch), stale_branch.git("rev-parse", "main")
    job = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["flow"]
    assert run(ci, "\n".join(job["script"]), {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base}).returncode == 1
    report = ElementTree.parse(ci.root / job["artifacts"]["reports"]["junit"])
    assert "design is stale" in report.find(".//failure").text
    shutil.copy(EXAMPLES / "Makefile", ci.root)
    for goal in ("specs-check", "merge-check"):
        done = run(ci, f"make {goal}", {"BASE": base})
        assert done.returncode != 0
        assert "design is stale" in done.stdout


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_action_and_the_examples(repository):
    repository.write(".dodo-flow/action.yml", (SOURCE / "action.yml").read_bytes())
    for example in EXAMPLES.glob("github*.yml"):
        repository.write(f".github/workflows/{example.name}", example.read_bytes())
    # actionlint reads an action's inputs, but lints steps only in a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    repository.write(".github/workflows/steps.yml", yaml.safe_dump(workflow))
    done = run(repository, "actionlint", {})
    assert done.returncode == 0, done.stdout + done.stderr
