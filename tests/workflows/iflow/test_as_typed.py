"""iflow's documents as people type them: each is read as meant, or refused with the cause."""

import subprocess

import pytest

from dodo_flow.workflows.iflow.context import check_decisions
from dodo_flow.workflows.iflow.must_haves import check_must_haves
from dodo_flow.workflows.iflow.plan import read_plan, with_more_files
from dodo_flow.workflows.iflow.plan_rules import check_tasks
from dodo_flow.workflows.iflow.reports import check_verification

PLAN = """\
### Task 1: Build

- **Type**: auto
- **Depends On**: Task 2
- **Files**: `a.py`, `b.py`
- **Verification**:
  ```
  <automated>make a</automated>
  ```
"""


def task(old, new):
    assert old in PLAN
    return read_plan(PLAN.replace(old, new))[0].task


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- **", "-\xa0**"),
        ("Depends On**: Task 2", "Depends\xa0On**:\xa0Task\xa02"),
        ("make a", "make\xa0a"),
        ("**:", "** :"),
        ("**:", "**："),
        ("Depends On", "depends_on"),
        ("`b.py`", "b.py (new)"),
        ("`b.py`", "`b.py`, as in docs/c.md, d.py"),
        (" `a.py`, `b.py`", "\n- a.py\n- b.py"),
        ("### Task", "### ✅ Task"),
    ],
)
def test_a_task_is_read_the_same(old, new):
    assert task(old, new) == task("", "")


@pytest.mark.parametrize("note", ["\nKeep the API.\n", "- Keep the API.\n", "#### Keep the API.\n"])
@pytest.mark.parametrize("line", ["auto\n", "`b.py`\n", "</automated>\n  ```\n"])
def test_a_note_below_a_field_reaches_the_builder(line, note):
    noted, plain = task(line, line + note), task("", "")
    assert noted.text == f"Build\n\n{note.strip()}"
    assert (noted.kind, noted.writes, noted.checks) == (plain.kind, plain.writes, plain.checks)


def test_a_backslash_is_an_escape_or_parts_folders():
    assert task("`a.py`, `b.py`", r"src\a.py, src/\_\_init\_\_.py").writes == ("src/a.py", "src/__init__.py")


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("Depends On", "Dependencies", "sets no order"), ("`b.py`", "`b.py", "a stray backtick")]
)
def test_a_field_that_would_be_misread_is_refused(old, new, cause):
    text = PLAN.replace("Task 2", "none").replace(old, new)
    (finding,) = check_tasks("PLAN.md", text, read_plan(text))
    assert cause in finding.message


@pytest.mark.parametrize(("line", "status"), [("false && true", 1), ("! true", 1), ("true && true", 0), ("! false", 0)])
def test_every_line_of_a_command_can_fail_it(line, status):
    (check,) = task("make a", f"\n  {line}\n  true\n  ").checks
    assert subprocess.run(["sh", "-c", check.run]).returncode == status


def test_widening_keeps_the_remarks_on_files():
    widened = with_more_files("PLAN.md", PLAN.replace("`a.py`, `b.py`", "a.py (new) b.py").encode(), "1", ["c.py"])
    assert b"`a.py` (new) `b.py`, `c.py`\n" in widened


@pytest.mark.parametrize("written", ["D-01: A", "- Locked:\n  - **D-01**: A", "| D-01 | A |", "### D-01: A"])
def test_a_decision_that_would_lock_nothing_is_refused(written):
    (finding,) = check_decisions("brief.md", f"## Decisions\n\n{written}\n")
    assert "D-01 is not read as a decision" in finding.message
    assert check_decisions("brief.md", f"## Deferred\n\n{written}\n".replace("### ", "")) == []


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("must-haves: {truths: [a]}", "'must-haves' is not read here"),
        ("must_haves:\nartifacts: [{path: a}]", "'artifacts' is not read here"),
        ("must_haves: {key_links: [{from: a, to: b, pattern: 'a{9999999999}'}]}", "not a regular expression"),
    ],
)
def test_must_haves_that_would_check_nothing_are_refused(front, cause):
    (finding,) = check_must_haves("PLAN.md", f"---\n{front}\n---\n", will_exist=bool, strict=False)
    assert cause in finding.message


@pytest.mark.parametrize(
    "gaps", ["## Gaps\nBLOCKER: a", "## Gaps found\n- **BLOCKER** a", "## Gaps\n- WARNING: a\n  - BLOCKER: b"]
)
def test_a_blocker_cannot_be_passed_wherever_it_stands(gaps):
    (finding,) = check_verification("VERIFICATION.md", f"# Title\n\n---\nstatus: passed\n---\n{gaps}\n", [])
    assert finding.message == "there is a BLOCKER, but the status is passed"
