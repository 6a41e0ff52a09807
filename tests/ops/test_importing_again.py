"""A plan stays the source of its change: an edit of the plan is made in the change, beside a person's own edits."""

import json

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.project import Project
from dodo_flow.ops.import_plan import NameTakenError, import_plan
from tests.support.plans import GSD, SPEC_KIT, conflux, node, workflow

TASKS, CONTRACT = "openspec/changes/c/tasks.md", "openspec/changes/c/execution-contract.md"


def imported(folder, path, text, name=None):
    folder.write(path, text.encode())
    return import_plan(Project.open(folder.root), folder.root / path, name)


def plan(*titles):
    task = (
        "<task><name>Task {}: {}</name><files>{}.txt</files>\n<action>Write {}.</action>\n<verify>{}</verify></task>\n"
    )
    return "".join(task.format(n, each, each, each, f"test -f {each}.txt") for n, each in enumerate(titles, 1))


@pytest.mark.slow
def test_editing_one_step_pays_for_that_step_and_the_review(scenario):
    def drawing(goal, command):
        return workflow(
            node("a", "test -f a"), node("b", command, goal=goal), node("c", "test -f c"), edges=["ab", "bc"]
        )

    scenario.git("init", "-q", "-b", "main")
    scenario.configure()
    scenario.write("workflow.json", drawing("Do b.", "test -f b").encode())
    scenario.commit("Start")
    scenario.script("""
        if target.startswith("task:"):
            write(target[5:], "better" if "better" in prompt else "x"); done = True
    """)
    scenario.flow("build", "-f", "workflow.json", "--afk")
    assert scenario.calls() == ["task:a", "task:b", "task:c", "review"]

    scenario.write("workflow.json", drawing("Do b better.", "grep -q better b").encode())
    before = scenario.contents()
    assert "Would revise" in scenario.flow("build", "-n", "-f", "workflow.json").output
    assert scenario.contents() == before
    assert "(changed task b)" in scenario.flow("build", "-f", "workflow.json", exit=3).output
    assert scenario.calls() == []
    scenario.flow("approve", "--yes")
    scenario.flow("build", "-f", "workflow.json")
    assert scenario.calls() == ["task:b", "review"]
    assert scenario.git("status", "--porcelain", "openspec").strip() == ""


def test_ticks_and_hand_edits_follow_their_tasks_when_the_plan_is_renumbered(folder):
    imported(folder, "PLAN.md", plan("one", "two", "three"), "c")
    folder.replace(TASKS, "- [ ] 1. one", "Mind the gap.\n\n- [x] 1. one")
    folder.replace(TASKS, "Write two.", "Write two.\n  In capitals.")
    folder.replace(CONTRACT, "  - two.txt\n", "  - two.txt\n  - extra.txt  # It needs this too.\n")
    edited = plan("zero", "one", "two").replace("Write two.", "Write 2.").replace("-f two", "-s two")
    result = imported(folder, "PLAN.md", edited)
    assert (result.edit.added, result.edit.changed, result.edit.removed) == (["1"], ["3"], ["3"])
    tasks = result.change.tasks
    assert [(task.id, task.title, task.ticked, task.after) for task in tasks] == [
        ("1", "zero", False, ()),
        ("2", "one", True, ("1",)),
        ("3", "two", False, ("2",)),
    ]
    assert "Write 2.\nIn capitals." in tasks[2].text
    assert (tasks[2].writes, tasks[2].checks[0].run) == (("two.txt", "extra.txt"), "test -s two.txt")
    assert "Mind the gap." in folder.read(TASKS)
    assert "# It needs this too.\n- id: '3'" in folder.read(CONTRACT)


@pytest.mark.parametrize(
    ("file", "old", "new", "edited"),
    [
        (TASKS, "Write two.", "Write it twice.", plan("one", "two").replace("Write two.", "Write 2.")),
        (TASKS, "Write two.", "Write it twice.", plan("one")),
        (TASKS, "- [ ] 2. two", "- [ ] 3. Mine\n\n- [ ] 2. two", plan("zero", "one", "two")),
        (TASKS, "- [ ] 2. two", "- [ ] 2. Mine\n\n- [ ] 9. two", plan("one", "two").replace("Write two.", "Write 2.")),
        (CONTRACT, "-f two", "-r two", plan("one", "two").replace("-f two", "-s two")),
    ],
)
def test_edits_that_disagree_are_refused_and_nothing_is_lost(folder, file, old, new, edited):
    imported(folder, "PLAN.md", plan("one", "two"), "c")
    folder.replace(file, old, new)
    folder.write("PLAN.md", edited.encode())
    before = folder.contents()
    with pytest.raises(FlowError, match=r"both edited, and differ in task \d"):
        imported(folder, "PLAN.md", edited)
    assert folder.contents() == before


def test_a_task_with_no_command_leaves_the_text_of_the_others_alone(folder):
    before = imported(folder, "PLAN.md", plan("one"), "c").change.tasks
    change = imported(folder, "PLAN.md", plan("one", "two").replace("test -f two.txt", "Look.")).change
    assert change.tasks == before
    assert "- Files: `two.txt`" in change.items[1].text


def test_a_task_put_before_a_built_one_does_not_reword_it(folder):
    imported(folder, "tasks.md", SPEC_KIT, "c")
    folder.replace(TASKS, "[ ] T002", "[x] T002")
    before = import_plan(Project.open(folder.root), folder.root / "tasks.md").change.items[1]
    items = imported(
        folder, "tasks.md", SPEC_KIT.replace("calc/\n", "calc/\n- [ ] T001b Add a README\n", 1)
    ).change.items
    assert [item.id for item in items[:3]] == ["T001", "T001b", "T002"]
    assert (items[2].text, items[2].done) == (before.text, True)


def test_a_conflux_list_keeps_the_statuses_that_flow_set(folder):
    imported(folder, "tasks.json", conflux("Build one", "Build two"), "c")
    done = json.loads(folder.read("tasks.json"))
    done["tasks"][0]["status"] = "completed"
    folder.write("openspec/changes/c/tasks.json", (json.dumps(done, indent="\t") + "\n").encode())
    items = imported(folder, "tasks.json", conflux("Build one", "Build two well")).change.items
    assert [(item.text, item.done) for item in items] == [("Build one", True), ("Build two well", False)]


def test_a_plan_that_was_moved_and_edited_keeps_its_change(folder):
    first = imported(folder, "a/02-01-PLAN.md", GSD).change.id
    (folder.root / "a/02-01-PLAN.md").unlink()
    result = imported(folder, "b/02-01-PLAN.md", GSD.replace("Print 2.", "Print 3."))
    assert (result.change.id, result.edit.changed) == (first, ["2"])
    assert "imported_from: b/02-01-PLAN.md" in folder.read(f"{result.change.dir}/.openspec.yaml")


def test_another_plan_in_the_same_file_is_another_change(folder):
    imported(folder, "workflow.json", workflow(node("a")))
    assert imported(folder, "workflow.json", workflow(node("b"), name="Other")).change.id == "other"
    with pytest.raises(NameTakenError):
        imported(folder, "second/workflow.json", workflow(node("c")))


def test_a_plan_with_two_changes_is_revised_only_by_name(folder):
    imported(folder, "PLAN.md", plan("one"), "c")
    imported(folder, "PLAN.md", plan("one"), "d")
    with pytest.raises(FlowError, match="imported as c and as d"):
        imported(folder, "PLAN.md", plan("one", "two"))
    assert imported(folder, "PLAN.md", plan("one", "two"), "d").edit.added == ["2"]
