"""Ids and ticks of checklists, and the boxes that are no work."""

import pytest

from dodo_flow.documents.plans import change_files
from dodo_flow.documents.plans.formats import read_plan
from dodo_flow.documents.tasks.checklist import read_checklist


def listed(text):
    """The checklist that the plan becomes, as ids with `+` after those that are ticked."""
    plan = change_files.with_checklist_ids(read_plan("tasks.md", text))
    return " ".join(item.id + "+" * item.done for item in read_checklist(change_files.checklist(plan)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [ ] 1. A\n  - [x] 1.1 B\n  - [ ]* 1.2 C\n- [ ] 2. D\n- [ ] 3. E", "1.1+ 1.2 2 3"),
        ("- [ ] 1. A\n- [x]* 1.1 B\n- [ ] 1.2* C\n- [ ]\\* 1.3 D\n- [ ] (optional) 2. E", "1.1+ 1.2 1.3 2"),
        ("- [ ] 1. A\n  - Make the table\n  - [ ] 1.1 B", "1 1.1"),
        ("- [x] 1. A\n- [ ] Tidy up\n- [ ] 2. B\n- [ ] Ship", "1+ 1a 2 3"),
        ("- [ ] First\n- [ ] 1. A\n  - [x] a part\n- [ ] 2. B", "0a 1 2"),
        ("- [ ] 1. A\n- [ ] 2. B\n- [ ] 2. C\n- [ ] 3. D", "1 2 2a 3"),
        ("- [ ] T001 A\n- [x]* T002 B\n- [ ] T003 C", "T001 T002+ T003"),
        (
            "<task><name>Task 1: A</name></task>\n<task><name>B</name></task>\n<task><name>Task 2: C</name></task>",
            "1 1a 2",
        ),
        ("- [ ] 1. A\n\x1b[32m- [x] 2. B\x1b[0m", "1 2+"),
        ("### Task A: One\n### Task B: Two", "A B"),
        ("## Tasks\n- [ ] 1.1 A\n## Verification\n- [ ] 2.1 Run it all\n- [ ] It works", "1.1 2.1"),
    ],
)
def test_no_box_moves_the_id_of_another(text, expected):
    assert listed(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Task 1: A\n- [x] 1.1 B\n- [x] 1.2 C\n## Task 2: D\n- [x] 2.1 E\n- [ ] 2.2 F", "1.1+ 1.2+ 2.1+ 2.2"),
        ("## Task 1: A\n- [x] B\n- [X] C\n## Task 2: D\n- [x] E\n- [ ] F", "1+ 2"),
        ("### Task 1: A\n**Files:** a.py\n- [x] **Step 1: Test**\n- [x] 1.2 Code\n### Task 2: B", "1+ 2"),
        ("## Step 1: A\n- [x] 1.1 B\n## Step 2: C\nIn words.", "1.1+ 2"),
        ("### ✅ Task 1: A\n### [x] Task 2: B\n### Task 3: C (done)\n### [ ] Task 4: D", "1+ 2+ 3+ 4"),
        ("### Task 1: A\n**Status:** Complete\n### Task 2: B\n**Status:** not done", "1+ 2"),
        ('<task status="done"><name>A</name></task>\n<task><name>B</name><done>It is</done></task>', "1+ 2"),
    ],
)
def test_ticks_are_kept_under_headings(text, expected):
    assert listed(text) == expected


@pytest.mark.parametrize("box", ["[ ]* 2. B", "[ ] 2. (Optional) B", "[ ] ~~2. B~~", "[skipped] 2. B"])
def test_a_task_that_is_put_off_is_not_paid_for(box):
    tasks = read_plan("tasks.md", f"- [ ] 1. Make it optional\n- {box}\n").tasks
    assert [(task.id, task.kind) for task in tasks] == [("1", "code"), ("2", "deferred")]


def test_the_ticks_of_a_half_done_task_are_named():
    plan = read_plan("tasks.md", "## Task 1: A\n- [x] B\n- [ ] C\n")
    assert plan.notes[0].endswith("line 2 (ticked), 3.")


WORK = "## Phase 1: Data\n- [x] T001 Add the script\n- [x] T002 Add the meals\n"


@pytest.mark.parametrize(
    "text",
    [
        WORK + "## Progress\n- [ ] T001-T002 finished",
        "## Progress\n- [ ] T001 Script\n- [ ] T002 Meals\n" + WORK,
        WORK + "## Sign-off\n- [ ] **T001–T002**: all the seed data",
        WORK + "## Sign-off\n- [ ] T001, T002 done\n- [ ] T002",
        WORK + "- [ ] Checkpoint: all tasks in Phase 1 are complete",
        WORK + "## Phase status\n- [ ] Phase 1: Data (2/2)",
        WORK + "## Phase gates\n- [ ] Phase 1: Data (T001-T002)",
    ],
)
def test_a_box_that_tallies_tasks_is_no_work(text):
    assert listed(text) == "T001+ T002+"
    assert "only tallies" in read_plan("tasks.md", text).notes[0]


def test_a_tally_of_numbered_tasks_is_no_work():
    assert (
        listed("# Tasks\n- [x] 1.1 A\n- [x] 1.2 B\n## Progress\n- [ ] Tasks 1.1-1.2 done\n- [ ] Storage") == "1.1+ 1.2+"
    )


@pytest.mark.parametrize(
    "line", ["T003 Check that T001-T002 load", "T003-T005 Write the tests", "T002 Add the users", "Show progress"]
)
def test_a_box_that_says_what_to_do_is_work(line):
    assert len(listed(f"{WORK}## Phase 2: Progress bar\n- [ ] {line}").split()) == 3


def test_a_remark_orders_tasks_that_would_run_side_by_side():
    text = "## Phase 1\n- [ ] T001 [P] A\n- [ ] T002 [P] B\n- [ ] T003 [P] C\n## Dependencies\n- T001 blocks T003\n"
    assert [task.after for task in read_plan("tasks.md", text).tasks] == [(), (), ("T001",)]


def test_a_required_box_over_only_optional_ones_is_still_work():
    text = (
        "- [ ] 1. Add sign-in\n  - _Requirements: 1.1_\n  - [ ]* 1.1 Test it\n- [ ]* 2. Polish\n  - [ ] 2.1 Animate\n"
    )
    kinds = {task.id: task.kind for task in read_plan("tasks.md", text).tasks}
    assert kinds == {"1": "code", "1.1": "deferred", "2.1": "deferred"}
