"""`flow check --since` in a clone that cannot tell this branch's edits from a colleague's."""

import re

import pytest

from tests.support.project import Project
from tests.support.sflow import CHANGE, SPEC

pytestmark = pytest.mark.slow

UNSURE = "git fetch --unshallow"


def runner(project):
    """A clone of the present branch's last commit, with main's last commit as FETCH_HEAD."""
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), "../ci")
    clone = Project(project.root.with_name("ci"))
    clone.git("fetch", "-q", "--depth=1", "origin", "main")
    return clone


def check(clone, exit):
    return clone.flow("check", "closing", "--since", "FETCH_HEAD", exit=exit).output


def branch_off(project, start):
    project.git("switch", "-qc", "mine", start)
    project.write("README.md", "My own work.\n")
    project.commit("Write")


def test_a_fault_that_may_be_a_colleagues_comes_with_the_commands_that_settle_it(planned):
    planned.git("add", "-A")
    planned.git("commit", "-q", "--allow-empty", "-m", "Plan")
    planned.replace(SPEC, "return 1", "return 11")
    planned.commit("Edit the plan")
    planned.git("revert", "--no-edit", "HEAD")
    branch_off(planned, "HEAD^")
    clone = runner(planned)
    said = check(clone, exit=1)
    assert "design is stale" in said
    fetch, since = re.search(rf"`({UNSURE}[^`]*)`.* (--since \w+)", said).groups()
    clone.git(*fetch.split()[1:])
    assert clone.flow("check", "closing", *since.split()).output.startswith("No change or spec was touched")


def test_a_colleagues_progress_does_not_hide_my_edit_of_the_plan(approved):
    start = approved.git("rev-parse", "HEAD")
    approved.flow("build", "task:1.1")
    branch_off(approved, start)
    approved.replace(SPEC, "return 1", "return 11")
    approved.commit("Edit the plan")
    assert "design is stale" in check(runner(approved), exit=1)


def test_a_merge_into_the_base_leaves_no_doubt(approved):
    """That is what a code host gives CI for a pull request."""
    branch_off(approved, "HEAD")
    approved.replace(SPEC, "return 1", "return 11")
    approved.commit("Edit the plan")
    approved.git("switch", "-qc", "merged", "main")
    approved.git("merge", "-q", "--no-ff", "--no-edit", "mine")
    said = check(runner(approved), exit=1)
    assert "design is stale" in said
    assert UNSURE not in said


def test_a_change_that_the_base_lacks_is_not_put_down_to_a_colleague(planned):
    planned.git("switch", "-qc", "mine")
    planned.git("branch", "-f", "main", planned.git("rev-list", "--max-parents=0", "HEAD"))
    planned.replace(SPEC, "return 1", "return 11")
    planned.commit("Edit the plan")
    planned.git("commit", "-q", "--allow-empty", "-m", "Go on")
    said = check(runner(planned), exit=1)
    assert CHANGE in said
    assert UNSURE not in said
