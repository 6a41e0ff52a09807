import pytest

from dodo_flow.base.errors import UnreadableError
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import targets_of
from dodo_flow.graph.validators import validate
from tests.support.sflow import CHANGE, CONTRACT, TASKS

EXPLORING = """
if role == "explorer":
    write(os.environ["FLOW_OUTPUTS"].strip(), f"## Facts\\n- {target} saw the settings, at `flow.yaml:1`.\\n")
    done = True
"""
CHANGES = """\
### Change: store
- **Request**: Keep notes on disk.
  - **Format**: one file each.

### Change: search
- **Depends On**: `store`
- **Workflow**: feature
- **Request**: Find a note.
"""


def errors(folder, workflow, target, files):
    folder.write(f"{CHANGE}/.openspec.yaml", f"schema: spec-driven\nworkflow: {workflow}\n")
    for path, text in files.items():
        folder.write(path, text)
    change = Change.of(Project.open(folder.root), "demo")
    return " ".join(each.message for each in validate(change, targets_of(change)[target], strict=True))


@pytest.mark.slow
def test_a_feature_is_explored_in_parallel_and_its_comments_are_cleaned_before_the_review(scenario):
    scenario.start(["one"], workflow="feature").script(
        EXPLORING
        + """
if role == "explorer":
    import time
    (HOME / target).touch()
    deadline = time.time() + 60
    while len(list(HOME.glob("explore-*"))) < 3:
        assert time.time() < deadline, "the explorers did not run at the same time"
        time.sleep(0.05)
elif target == "task:1.1":
    build("one", "1 # prints one")
    write("tests/one.sh", "sh calc/one.sh")
    done = True
elif role == "comment-cleaner":
    write("calc/one.sh", "echo 1\\n")
    done = True
elif target == "comments" and "#" in read("calc/one.sh"):
    print(json.dumps({"verdict": "fail", "findings": ["IMPORTANT calc/one.sh:1: it repeats the code"]}))
    done = True
"""
    )
    scenario.flow("build", "--afk")
    roles = [call["role"] for call in scenario.all_calls()]
    assert roles[:5] == ["explorer", "explorer", "explorer", "planner", "build-executor"]
    assert roles[5:] == ["code-reviewer", "comment-cleaner", "code-reviewer", "code-reviewer", "verifier"]
    assert "explore-tests saw the settings" in scenario.last_prompt("plan")
    assert scenario.read("calc/one.sh") == "echo 1\n"


@pytest.mark.slow
def test_a_bug_fix_lands_only_with_a_test_that_failed_first(scenario):
    scenario.start(["one"], workflow="bug-fix").script(
        EXPLORING
        + """
if target == "task:1.1" and attempt < 3:
    write("calc/one.sh", "echo 1\\n")
    if attempt == 2:
        write("tests/one.sh", "true\\n")
    done = True
"""
    )
    output = scenario.flow("build", "--afk").output
    assert "attempt 1 rejected: tests/one.sh:1: the diff has no test" in output
    assert "attempt 2 rejected: the checks of task 1.1 pass with the tests alone" in output
    assert "red, then green" in scenario.read(f"{CHANGE}/VERIFICATION.md")


@pytest.mark.parametrize(
    ("first", "expected"),
    [("", "does not reproduce"), ("tests: t, red: false", "does not reproduce"), ("tests: t", "could land before")],
)
def test_a_bug_fixs_plan_begins_with_the_reproduction(folder, first, expected):
    entries = f"- {{id: '1.1', writes: [a, t], checks: [sh t], {first}}}\n- {{id: '1.2', writes: b, checks: [sh t]}}"
    files = {TASKS: "- [ ] 1.1 Fix it\n- [ ] 1.2 Tidy\n", CONTRACT: f"```yaml\ntasks:\n{entries}\n```\n"}
    assert expected in errors(folder, "bug-fix", "plan", files)


@pytest.mark.parametrize(("fact", "expected"), [("It is so.", "cites no source"), ("`a.py:9`", "has no line 9")])
def test_an_explorer_cites_what_exists(folder, fact, expected):
    files = {"a.py": "pass\n", f"{CHANGE}/exploration/code.md": f"## Facts\n- {fact}\n"}
    assert expected in errors(folder, "feature", "explore-code", files)


@pytest.mark.slow
def test_the_architect_judges_every_design_and_can_write_no_code(scenario):
    scenario.start(workflow="architect").script(
        EXPLORING
        + """
if role == "designer":
    write(os.environ["FLOW_OUTPUTS"].strip(), f"## Usage\\n{target}\\n## Structure\\nA\\n## Trade-offs\\nB\\n")
    if target == "design-smallest" and attempt == 1:
        write("sketch.py", "pass")
elif role == "judge":
    names = ["smallest", "lasting", "contrary"][: attempt + 1]
    rows = "".join(f"| {name} | Some |\\n" for name in names)
    chosen = "lasting" if attempt > 1 else "all of them"
    table = f"| Design | Flaw |\\n|-|-|\\n{rows}"
    write(CHANGE / "judgement.md", f"## Comparison\\n{table}\\n## Decision\\n- Chosen: {chosen}\\n")
done = True
"""
    )
    assert "outside its boundary" in scenario.flow("build").output
    assert "'contrary' has no rows" in scenario.last_prompt("judgement")
    assert "no design is chosen" in scenario.last_prompt("judgement")
    assert "design-smallest" not in scenario.last_prompt("design-lasting")
    assert [path for path in scenario.contents() if not path.startswith(CHANGE)] == ["flow.yaml"]


@pytest.mark.slow
def test_orchestrate_creates_approved_changes_once_and_leaves_them_to_their_owners(scenario):
    scenario.start().flow("new", "demo", "--workflow", "orchestrate")
    scenario.script(f"{EXPLORING}\nif target == 'split': write(CHANGE / 'changes.md', {CHANGES!r}); done = True")
    scenario.flow("build", "create", exit=3)
    assert not scenario.exists("openspec/changes/store")
    assert "created store, search" in scenario.approve().flow("build", "create").output
    assert scenario.git("status", "--porcelain") == ""
    store, search = (Change.of(Project.open(scenario.root), name) for name in ("store", "search"))
    assert [(each.workflow.name, each.dependencies) for each in (store, search)] == [
        ("sflow", []),
        ("feature", ["store"]),
    ]
    assert scenario.read(f"{store.dir}/request.md") == "Keep notes on disk.\n- **Format**: one file each.\n"

    scenario.write(f"{store.dir}/request.md", "Mine.")
    scenario.write(f"{CHANGE}/changes.md", f"{CHANGES}\n### Change: tags\n- **Request**: Tag a note.\n")
    assert "created tags\n" in scenario.flow("build", "create", "-c", "demo", "--afk").output
    assert scenario.read(f"{store.dir}/request.md") == "Mine."


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Change: store", "Change: ../store", "cannot name a change"),
        ("Change: search", "Change: project", "cannot name a change"),
        ("Change: search", "Change: shipped", "there is another change 'shipped'"),
        ("`store`", "stor", "there is no change 'stor'"),
        ("`store`", "search", "wait for each other"),
        ("feature", "project", "there is no workflow 'project'"),
        ("Find a note.", "", "has no request"),
        ("Change:", "", "it plans 0 changes"),
    ],
)
def test_a_split_that_cannot_be_created_is_refused(folder, old, new, expected):
    files = {f"{CHANGE}/changes.md": CHANGES.replace(old, new), "openspec/changes/archive/2026-01-02-shipped/a.md": "A"}
    assert expected in errors(folder, "orchestrate", "split", files)


@pytest.mark.parametrize(
    ("proposal", "expected"),
    [
        ("## Why\n", ["first"]),
        ("---\npriority: high\ndependencies: [second, first]\n---\n## Dependencies\n- third\n", ["first", "second"]),
        ("## Dependencies\n- `second`: its table\n- [third](../third)\n- requests\n", ["first", "second", "third"]),
    ],
)
def test_dependencies_come_from_the_metadata_and_the_proposal(folder, proposal, expected):
    for name in ("second", "third"):
        folder.write(f"openspec/changes/{name}/request.md", "Something.")
    folder.write(f"{CHANGE}/.openspec.yaml", "schema: spec-driven\ndependencies: first\n")
    folder.write(f"{CHANGE}/proposal.md", proposal)
    assert Change.of(Project.open(folder.root), "demo").dependencies == expected


def test_dependencies_that_cannot_be_read_are_not_taken_for_none(folder):
    folder.write(f"{CHANGE}/proposal.md", "---\ndependencies: {a: b}\n---\n")
    with pytest.raises(UnreadableError, match=r"proposal\.md:2"):
        assert Change.of(Project.open(folder.root), "demo").dependencies
