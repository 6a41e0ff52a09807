import re

import pytest

from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import bundled
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import commands_of, targets_of
from dodo_flow.graph.validators import validate
from dodo_flow.workflows.iflow.plan import read_plan, with_more_files

CHANGE = "openspec/changes/words"
FILES = {"brief": "brief.md", "context": "CONTEXT.md", "plan": "PLAN.md", "verification": "VERIFICATION.md"}
ANSWERS = bundled("examples") / "wordcount/replay/cycle-2"
GOOD = {target: (ANSWERS / target / name).read_text() for target, name in FILES.items()}
GOOD["plan"] = (ANSWERS / "plan-after-gaps/PLAN.md").read_text()
COMMAND = "<automated>python3 -m unittest tests.test_case</automated>"


def change_with(folder, **texts):
    folder.write(f"{CHANGE}/.openspec.yaml", "schema: spec-driven\nworkflow: iflow\n")
    for target, text in (GOOD | texts).items():
        folder.write(f"{CHANGE}/{FILES[target]}", text.encode())
    return Change.of(Project.open(folder.root))


def findings(change, target, *, strict=True):
    return [f"{each.level} {each.message}" for each in validate(change, targets_of(change)[target], strict=strict)]


@pytest.mark.parametrize(
    ("target", "old", "new", "expected"),
    [
        ("brief", "D-02", "D-01", "two decisions D-01"),
        ("context", "Ignore case.", "Ignore case where easy.", "D-02 of the brief is reworded"),
        ("context", "- D-02", "### Deferred Ideas\n- D-02", "D-02 of the brief is missing"),
        ("context", "Discovery level: 0", "None.", "no discovery level"),
        ("context", "level: 0", "level: 0\n- It is quick. HIGH", "has no source"),
        ("context", "level: 0", "level: 0\n- It is quick. [CITED: its manual]", "has no confidence"),
        ("context", "level: 0", "level: 0\n- It is quick. [ASSUMED] HIGH", "an assumption has HIGH"),
        ("context", "level: 0", "level: 1\n- It is quick. [ASSUMED] LOW", "no verified or cited finding"),
        ("context", "level: 0", "level: 2\n- It is quick. [CITED: its manual] LOW", "compares no options"),
        ("plan", "D-01, D-02", "D-02", "no task covers the locked decision D-01"),
        ("plan", "D-01, D-02", "D-01, D-07", "locks no decision D-07"),
        ("plan", "count each word by", "for now, count each word by", "'for now' shrinks the scope"),
        ("plan", "**Complexity**: S", "**Complexity**: XL", "task 2 is too large"),
        ("plan", "`tests/test_case.py`", ", ".join(f"`tests/{n}.py`" for n in range(8)), "task 2 is too large"),
        ("plan", "`tests/test_case.py`", "`tests/**`", "hides the size"),
        ("plan", "`tests/test_case.py`", "`flow.yaml`", "no task may write"),
        ("plan", "`tests/test_case.py`", "`case.py`", "is tdd, and has no test file"),
        ("plan", "On**: none", "On**: Task 2", "wait for each other"),
        ("plan", "On**: Task 1", "On**: the ranking", "dependencies of task 2 cannot be read"),
        ("plan", "Task 2: Fold", "Task 1: Fold", "has two entries"),
        ("plan", "## Success", "".join(f"### Task {n}: A\n" for n in range(3, 102)) + "## Success", "too many tasks"),
        ("plan", COMMAND, "Look at it.", "task '2' has no check"),
        ("plan", "test_case</automated>", "test_case | tail -3</automated>", "cannot fail"),
        ("plan", "test_case</automated>", "test_case", "never closed"),
        ("plan", f"  ```\n  {COMMAND}\n  ```", f"  {COMMAND}", "not in a fence"),
        ("plan", "## Success Criteria", f"## Success Criteria\n```\n{COMMAND}\n```", "would never be run"),
        ("plan", "tdd\n- **Complexity**: S", "checkpoint", "a checkpoint runs no command"),
        ("plan", "path: wordcount/ranking.py", "path: wordcount/rank.py", "no task writes it"),
        ("plan", "path: wordcount/ranking.py", "path: ../secret", "outside the project"),
        ("plan", "commonest\\(", "commonest(", "not a regular expression"),
        ("plan", "key_links", "keylinks", "unknown key 'keylinks'"),
        ("verification", "gaps_found", "passed", "there is a BLOCKER, but the status is passed"),
        ("verification", "BLOCKER", "WARNING", "no gap is a BLOCKER"),
        ("verification", "BLOCKER:", "", "has no severity"),
        ("verification", "| 2 |", "| 3 |", "'2' has no rows"),
    ],
)
def test_a_fault_is_named(folder, target, old, new, expected):
    assert old in GOOD[target]
    found = findings(change_with(folder, **{target: GOOD[target].replace(old, new)}), target)
    assert any(each.startswith("ERROR") and expected in each for each in found), found


def test_shrinking_words_only_warn_a_person_and_are_fine_where_the_request_has_them(folder):
    plan = GOOD["plan"].replace("Rank the words", "Rank the words of `v1` with a placeholder")
    assert findings(change_with(folder, plan=plan), "plan", strict=False) == ["WARNING 'placeholder' shrinks the scope"]
    folder.write(f"{CHANGE}/request.md", "Show a placeholder in the empty box.")
    assert findings(change_with(folder, plan=plan), "plan") == []


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n- ", "\n* "),
        lambda text: text.replace("\n- ", "\n\n- "),
        lambda text: text.replace("**:", ":**"),
        lambda text: text.replace("**", ""),
        lambda text: text.replace("Depends On", "depends on").replace("### Task", "## TASK"),
        lambda text: re.sub(r"`([\w/]+\.py)`", r"\1 (new)", text),
        lambda text: text.replace("Depends On**: Task 1", "Wave**: 2"),
        lambda text: text.replace("- **Actions**", "- **Notes**: be brief\n- **Actions**"),
    ],
)
def test_a_plan_gives_the_same_tasks_however_it_is_typed(folder, retype):
    change = change_with(folder, **{target: retype(text) for target, text in GOOD.items()})
    assert [(task.id, task.after, task.writes[-1], task.checks[0].run, task.red) for task in change.tasks] == [
        ("1", (), "tests/test_ranking.py", "python3 -m unittest tests.test_ranking", True),
        ("2", ("1",), "tests/test_case.py", "python3 -m unittest tests.test_case", True),
    ]
    assert [finding for target in FILES for finding in findings(change, target)] == []


def test_must_haves_are_found_below_a_title(folder):
    assert findings(change_with(folder, plan=f"# My plan\n\n{GOOD['plan']}"), "plan") == []


def test_every_line_of_a_command_can_fail_it():
    text = "### Task 1: A\n- Verification:\n  ```\n  <automated>\n  false\n  true\n  </automated>\n  ```\n"
    assert read_plan(text)[0].task.checks[0].run == "set -e\nfalse\ntrue"


def test_the_text_of_a_must_have_stays_text_in_its_command(folder):
    change = change_with(folder, plan=GOOD["plan"].replace("exports: [commonest]", "contains: '$(rm x)'"))
    commands = [check.run for check in commands_of(change, targets_of(change)["must-haves"])]
    assert "grep -qF -e '$(rm x)' < wordcount/ranking.py" in commands


def test_widening_a_task_changes_only_its_files():
    widened = with_more_files("PLAN.md", GOOD["plan"].replace("\n", "\r\n").encode(), "2", ["lib/a b.py"])
    expected = GOOD["plan"].replace("`tests/test_case.py`", "`tests/test_case.py`, `lib/a b.py`")
    assert widened == expected.replace("\n", "\r\n").encode()


def test_the_filled_templates_pass_their_rules(folder):
    values = {"source path": "a.py", "test path": "test_a.py", "0, 1, 2 or 3": "1"}

    def filled(target):
        text = (bundled("templates") / f"documents/iflow-{target}.md").read_text()
        text = text.replace("BLOCKER or WARNING", "WARNING")
        return re.sub(r"FLOW-FILL\((.*?)\)", lambda m: values.get(m[1], m[1].partition(",")[0]), text)

    texts = {target: filled(target) for target in FILES}
    texts["context"] = texts["context"].replace("as in the brief", "something that the requester decided")
    change = change_with(folder, **texts)
    assert [finding for target in FILES for finding in findings(change, target)] == []


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ("{ship: {run: '@shp'}}", "Did you mean '@ship'"),
        ("{verification: {on_fail: {revise: uat}}}", "back to a document before it"),
    ],
)
def test_a_mistyped_action_or_way_back_is_refused(folder, targets, expected):
    folder.write("flow.yaml", f"workflows:\n  mine: {{extends: iflow, targets: {targets}}}\n")
    with pytest.raises(UsageError, match=expected):
        Project.open(folder.root)
