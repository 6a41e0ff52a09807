"""`flow check closing --since main`, as CI runs it on a pull request."""

import os
import shutil

import pytest

from tests.support.project import Project
from tests.support.sflow import CHANGE, SPEC, TASKS
from tests.support.specs import MAIN, delta, limit, scenario, spec, write_change

pytestmark = pytest.mark.slow

ARCHIVED = "openspec/changes/archive/2026-01-02-demo"
IFLOW_AGENT = """
done = role != "code-reviewer"
if done and target.startswith("task:"):
    write("note.txt", "written\\n")
elif target == "verification":
    write(CHANGE / "VERIFICATION.md", "---\\nstatus: passed\\n---\\n")
"""


def ci(project, base, *flags, exit=0, targets=("closing",)):
    """Check the branch in a shallow clone, which lacks the merge base."""
    if project.git("status", "--porcelain"):
        project.commit("Work")
    project.git("branch", "-f", "base", base)
    shutil.rmtree(place := project.root.with_name("ci"), ignore_errors=True)
    project.git("clone", "-q", "--depth=1", f"file://{project.root}", str(place))
    clone = Project(place)
    clone.git("fetch", "-q", "--depth=1", "origin", "base")
    return clone.flow("check", *targets, "--since", "FETCH_HEAD", *flags, exit=exit).output


def first_commit(project):
    return project.git("rev-list", "--max-parents=0", "HEAD")


def build_by_hand(project, two=2):
    for name, number in {"one": 1, "two": two}.items():
        project.write(f"calc/{name}.sh", f"echo {number}\n")
    for name, number in {"one": 1, "two": 2}.items():
        project.write(f"tests/{name}.sh", f'test "$(sh calc/{name}.sh)" = {number}\n')


def test_the_checks_of_what_a_branch_archived_are_run(closed):
    base = first_commit(closed)
    closed.flow("archive", "demo", "--yes")
    assert "Checked 1 change and 1 spec: 0 errors, 0 warnings" in ci(closed, base)

    closed.write("calc/one.sh", "echo 1 # as the reviewer asked\n")
    advice = ci(closed, base).partition("code was edited after its review")[2].partition("run: ")[2].splitlines()[0]
    closed.write("calc/one.sh", "echo 7\n")
    assert "`sh tests/one.sh` exited 1" in ci(closed, base, exit=1)
    ci(closed, base, targets=())

    closed.write("calc/one.sh", "echo 1 # as the reviewer asked\n")
    closed.commit("Mend")
    for command in advice.split(" && "):
        closed.flow(*command.split()[1:])
    assert "review" in closed.calls()
    assert "0 errors, 0 warnings" in ci(closed, base)


def test_an_active_change_is_said_to_be_edited_after_its_review(closed):
    closed.write("calc/one.sh", "echo 1 # later\n")
    assert "warning: " in ci(closed, first_commit(closed))


def test_a_check_that_a_later_archive_of_the_branch_superseded_is_not_run(closed):
    base = first_commit(closed)
    closed.flow("archive", "demo", "--yes")
    closed.flow("new", "more", "one() SHALL return 5.")
    closed.git("rm", "-q", "tests/two.sh", "calc/two.sh")
    write_change(closed, "more", "## REMOVED Requirements\n\n### Requirement: two\n", "calc")
    closed.flow("archive", "more", "--yes")
    ci(closed, base, "-c", "demo")
    closed.write("calc/one.sh", "echo 7\n")
    ci(closed, base, "-c", "demo", exit=1)


def test_work_that_was_ticked_and_archived_by_hand_is_proven_by_its_checks(approved):
    base = approved.git("rev-parse", "HEAD")
    build_by_hand(approved, two=9)
    approved.replace(TASKS, "[ ] 1.1", "[x] 1.1")
    os.renames(approved.root / CHANGE, approved.root / ARCHIVED)
    assert "task:1.2 was missing" in ci(approved, base, exit=1)
    approved.replace(f"{ARCHIVED}/tasks.md", "[ ]", "[x]")
    assert "`sh tests/two.sh` exited 1" in ci(approved, base, exit=1)

    build_by_hand(approved)
    assert "ticked by hand, and no agent has reviewed that work. Their checks pass" in ci(approved, base)
    assert "To run their checks" in ci(approved, base, targets=())

    marker = approved.root.with_name("ran")
    approved.replace(f"{ARCHIVED}/execution-contract.md", "sh tests/two.sh", f"touch {marker}")
    assert "approval was waiting" in ci(approved, base, exit=1)
    assert not marker.exists()


def test_a_plan_may_be_merged_until_the_branch_has_its_code(planned):
    base = first_commit(planned)
    planned.write("README.md", "A word on the side.\n")
    assert "none of the change's tasks" in ci(planned, base)
    ci(planned, base, targets=["approval"], exit=3)
    ci(planned, base, "-c", "demo", exit=1)
    build_by_hand(planned)
    ci(planned, base, exit=1)
    planned.git("rm", "-qr", "calc", "tests")
    planned.replace(SPEC, "return 1", "return 11")
    assert "design is stale" in ci(planned, base, exit=1)


def test_a_change_that_is_half_built_fails_only_its_own_branch(approved):
    start = approved.git("rev-parse", "HEAD")
    approved.flow("build", "task:1.1")
    assert "task:1.2 is missing" in ci(approved, start, exit=1)

    approved.git("switch", "-qc", "mine", start)
    approved.write("README.md", "My own work.\n")
    assert ci(approved, "main") == "No change or spec was touched since FETCH_HEAD.\n"


def test_my_archive_leaves_a_colleagues_change_out_of_my_branch(repository):
    repository.write(MAIN, spec(limit()))
    for name in ("mine", "theirs"):
        write_change(repository, name, delta(modified=limit(3, "by post", scenario(name))))
    repository.write("openspec/changes/theirs/flow.lock", "targets: {}\nversion: 2\n")
    repository.commit("Propose both")
    base = repository.git("rev-parse", "HEAD")
    repository.flow("archive", "mine", "--yes")
    repository.git("add", "-A")
    assert "theirs" not in repository.flow("check", "--staged").output + ci(repository, base)
    repository.flow("validate", "theirs", "--strict")


def test_closing_stands_for_the_whole_of_another_workflow(scenario):
    scenario.start(workflow="iflow")
    base = first_commit(scenario)
    scenario.write(f"{CHANGE}/CONTEXT.md", "## Decisions\n- D-01: Be brief.\n")
    task = (
        "- **Decisions**: D-01\n- **Files**: `note.txt`\n- **Verification**: `<automated>test -s note.txt</automated>`"
    )
    scenario.write(f"{CHANGE}/PLAN.md", f"# Plan\n### Task 1: Write the note\n{task}\n")
    scenario.script(IFLOW_AGENT)
    scenario.approve()
    ci(scenario, base)
    scenario.flow("build", "task:1")
    assert "verification is missing" in ci(scenario, base, exit=1)
    scenario.flow("build")
    assert "Checked 1 change" in ci(scenario, base)
    scenario.write("note.txt", "")
    assert "test -s note.txt" in ci(scenario, base, exit=1)

    scenario.write("note.txt", "written\n")
    scenario.commit("Mend")
    scenario.flow("build", "next-cycle", exit=3)
    assert ci(scenario, base) == "Checked 1 change and 0 specs: 0 errors, 0 warnings.\n"
    scenario.write("note.txt", "")
    assert "a check of this finished cycle fails" in ci(scenario, base, exit=1)
