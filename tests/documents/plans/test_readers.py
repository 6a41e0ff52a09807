import json

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.base.files import decode
from dodo_flow.documents.plans import change_files
from dodo_flow.documents.plans.formats import read_plan
from dodo_flow.documents.plans.paths import listed_paths
from dodo_flow.documents.plans.plan import Surroundings
from dodo_flow.documents.tasks.checklist import read_checklist
from tests.support.plans import GSD, SPEC_KIT, conflux, node, workflow


def one_task(inside, *, around=None):
    return read_plan("PLAN.md", f"<task>\n<name>Build it</name>\n{inside}\n</task>\n", around).tasks[0]


def commands(task):
    return [check.run for check in task.checks]


@pytest.mark.parametrize("text", [GSD, SPEC_KIT])
def test_a_bom_and_crlf_change_nothing(text):
    saved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    assert read_plan("plan.md", decode("plan.md", saved)) == read_plan("plan.md", text)


def test_spec_kit_order_follows_flags_phases_and_remarks():
    plan = read_plan("tasks.md", SPEC_KIT)
    assert [(task.id, task.ticked, task.after, task.writes) for task in plan.tasks] == [
        ("T001", True, (), ("calc/",)),
        ("T002", False, ("T001",), ("calc/one.sh",)),
        ("T003", False, ("T001",), ("calc/two.sh",)),
        ("T003A", False, ("T001", "T002", "T003"), ("docs/calc.md",)),
    ]
    assert "with its test" in plan.tasks[2].text
    assert "line 18" in plan.notes[1]


@pytest.mark.parametrize(
    ("verify", "expected"),
    [
        ("<automated>`npm test`</automated>", ["npm test"]),
        ("<automated><![CDATA[test 1 -lt 2 && make]]></automated>", ["test 1 -lt 2 && make"]),
        ("<automated>\n  make a\n  # why\n  make b\n</automated>", ["make a", "make b"]),
        ("<automated>\n  cd web\n  npm test\n</automated>", ["set -e\ncd web\nnpm test"]),
        ("<automated>make &> log</automated>", ["bash -c 'make &> log'"]),
        ("<automated>MISSING - wave 0 must create it</automated>", []),
        ("<automated>cd a\nb && c\n! d\ne && f</automated>", ["set -e\ncd a\nb && c || exit\n! d || exit\ne && f"]),
        ("<automated>make\xa0a 'b\xa0c'</automated>", ["make a 'b\xa0c'"]),
        ("<automated>manual-test.sh</automated>", ["manual-test.sh"]),
        ("cd web\nnpm test", ["set -e\ncd web\nnpm test"]),
        ("pytest -q tests/test_a.py", ["pytest -q tests/test_a.py"]),
        ("- `cargo check` passes\n- The page looks right", ["cargo check"]),
        ("```bash\ngo vet ./...\n```", ["go vet ./..."]),
        ("npm test shows no failures", []),
        ("`grep -r TODO src` returns nothing", []),
        ("Run `npm run dev`", []),
    ],
)
def test_only_what_is_plainly_a_command_becomes_a_check(verify, expected):
    assert commands(one_task(f"<files>a.py</files>\n<verify>{verify}</verify>")) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("cd /home/me/go/src/shop && make", "make"),
        ('cd "/srv/shop/web" && make', 'cd "web" && make'),
        ("test -f /Users/me/shop/web/src/a.ts", "test -f web/src/a.ts"),
        ("cd /Users/me/shop/web && cat /Users/me/shop/b", 'root=$PWD; cd "$root"/web && cat "$root"/b'),
        ("cd /Users/me/code/app && make", "make"),
        ("cd /tmp/out && ls", "cd /tmp/out && ls"),
    ],
)
def test_a_command_runs_on_the_tasks_code_and_not_in_its_authors_checkout(written, expected):
    inside = f"<files>web/src/a.ts, src/b.go, app/c.py</files>\n<verify><automated>{written}</automated></verify>"
    assert commands(one_task(inside, around=Surroundings("/here/app"))) == [expected]


def test_paths_are_told_from_their_notes():
    text = "- `app/(auth)/[id]/page.tsx` (new, big)\nsrc/{a,b}.py, Makefile — see docs/x.md\nN/A\nnone"
    assert listed_paths(text) == ["app/(auth)/[id]/page.tsx", "src/a.py", "src/b.py", "Makefile"]
    assert listed_paths("`docs/My Notes.md`, **a.py**, `b.py`.") == ["docs/My Notes.md", "a.py", "b.py"]


def test_paths_that_no_task_may_write_are_dropped_and_named():
    plan = read_plan("PLAN.md", "<task><name>A</name><files>a.py, ../b.py, flow.yaml, /etc/c.conf</files></task>")
    assert plan.tasks[0].writes == ("a.py",)
    assert "../b.py, flow.yaml, /etc/c.conf" in plan.notes[0]


def test_a_task_with_no_files_is_a_check():
    assert one_task("<files>None (verification)</files>\n<verify>make test</verify>").kind == "check"


@pytest.mark.parametrize("files", ["TBD", "the settings page", "."])
def test_files_that_cannot_be_read_are_left_to_the_contract_builder(files):
    task = one_task(f"<files>{files}</files>\n<verify>make test</verify>")
    assert (task.kind, task.writes) == ("code", ())
    assert f"Files: {files}" in task.text


def test_tasks_under_headings_are_read():
    text = (
        "# Plan\n\n### Task 1: Build\n- **Files**: `a.py`, `b.py`\n- **Verification**:\n"
        "```\n<automated>make a</automated>\n```\n\n"
        "### Task 2: Look\n- **Type**: checkpoint\n- **Depends On**: Task 1\n"
    )
    first, second = read_plan("PLAN.md", text).tasks
    assert (first.title, first.writes, commands(first)) == ("Build", ("a.py", "b.py"), ["make a"])
    assert (second.kind, second.after) == ("manual", ("1",))


@pytest.mark.parametrize(
    "body", ["```\nnever closed", "<!-- never closed", "- [ ] a box", "## A heading", "> - [x] b", "a\n\n\xa0\n\nb"]
)
def test_no_text_of_a_task_adds_or_hides_another(body):
    text = f'<task id="1" title="A">\n{body}\n</task>\n<task id="2" title="B -->">\nText.\n</task>\n'
    items = read_checklist(change_files.checklist(read_plan("PLAN.md", text)))
    assert [item.id for item in items] == ["1", "2"]
    assert body in items[0].text


def flow_plan(*features):
    return json.dumps({"goal": "Limit requests", "plan": {"decisions": ["In memory"], "features": features}})


def test_a_flow_plan_keeps_commands_and_paths_apart_from_prose():
    new = {"id": "limit", "title": "Limit", "targets": ["a.ts", "the API"], "validation": ["bun test", "typecheck"]}
    old = {"id": "doc", "title": "Doc", "fileTargets": ["b.md"], "verification": ["make"], "blockedBy": ["limit"]}
    plan = change_files.with_checklist_ids(read_plan("plan.json", flow_plan(new, old)))
    assert [(task.id, task.title, task.after, task.writes, commands(task)) for task in plan.tasks] == [
        ("limit", "Limit", (), ("a.ts",), ["bun test"]),
        ("doc", "Doc", ("limit",), ("b.md",), ["make"]),
    ]
    assert "the API; typecheck" in plan.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("PLAN.md", "", "has no tasks"),
        ("PLAN.md", "# Plan\n\nProse.\n\n## Success criteria\n\n- [ ] It works\n", "has no tasks"),
        ("PLAN.md", "<task></task>", "is empty"),
        ("tasks.json", '{"schema_version": 1, "tasks": []}', "has no tasks"),
        ("plan.json", '{"plan":\n[', "plan.json:2: this is not valid JSON"),
        ("plan.json", '{"plan": "\\ud800"}', "not valid JSON"),
        ("plan.json", "[]", "is no plan"),
        ("plan.json", "```json\n{}\n```", "Remove the Markdown fence"),
        ("plan.json", flow_plan({"id": "a", "title": "A", "dependsOn": ["b"]}), "'b', which is no task"),
        ("plan.json", flow_plan({"id": "a", "title": "A", "dependsOn": ["a"]}), "a -> a"),
    ],
)
def test_what_cannot_be_built_is_refused_with_its_cause(name, text, cause):
    with pytest.raises(FlowError, match=cause):
        read_plan(name, text)


def test_ids_are_kept_where_a_checklist_can_hold_them():
    names = ["T001", "AUTH-1", "run_tests", "two words", "batch"]
    features = ({"id": name, "title": "Do it"} for name in names)
    plan = change_files.with_checklist_ids(read_plan("plan.json", flow_plan(*features)))
    assert [(item.id, item.text) for item in read_checklist(change_files.checklist(plan))] == [
        *((name, "Do it") for name in names[:3]),
        ("1", "two words: Do it"),
        ("2", "batch: Do it"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<task><name>A</name></task>\n<task tdd><name>B</name></task>",
        '<task><name>A</name></task>\n<task name="B" note="say "hi"">\n</task>',
        '<task name="A" />\n<task name="B" />',
        "<task><name>A</name></task>\n<!--\n<task><name>Gone</name></task>\n-->\n<task><name>B</name></task>",
        "### Task 1: A\n## Task 2: B\n#### Task 2.1: Part",
        "### Task 1: A\n### **Task 2: B**",
        "### ✅ Task 1 A\n### Task\xa0#2 - B",
        "## Step 1: Read\n## Task 1: A\n## Task 2: B",
        "## Tasks\n- [ ] A\n## Done when\n- [ ] It works\n## Tasks for later today\n- [ ] B",
        "1. [ ] T001 A\n2. [ ]\tT002 B",
    ],
)
def test_no_task_is_dropped_or_added_for_how_it_is_typed(text):
    assert [task.title for task in read_plan("PLAN.md", text).tasks] == ["A", "B"]


@pytest.mark.parametrize("label", ["- **Type**: Checkpoint", "* __type:__ `checkpoint`", "**Type**\xa0：checkpoint"])
def test_a_checkpoint_is_known_however_it_is_typed(label):
    assert read_plan("PLAN.md", f"### Task 1: Look\n{label}\n").tasks[0].kind == "manual"


def test_a_command_that_becomes_no_check_stays_in_the_text():
    text = '<task type="checkpoint:human-verify">\n<verify><automated>make look</automated></verify>\n</task>'
    assert "make look" in read_plan("PLAN.md", text).tasks[0].text
    assert commands(one_task("<done><automated>make a</automated></done>")) == ["make a"]


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (f"{GSD}<constraints>Keep the API.</constraints>\n<output>Write SUMMARY</output>", "SUMMARY"),
        ("# Plan\n## Tasks\n### Task 1: A\nBuild it.\n## Constraints\nKeep the API.", "Tasks\n"),
        ("# Plan\n## Tasks\nKeep the API.\n\n- [ ] Build it\n  well", "well"),
        (SPEC_KIT.replace("Story 1\n", "Story 1\n\nKeep the API.\n") + "## Parallel Example\nRun both", "both"),
    ],
)
def test_what_a_plan_says_besides_its_tasks_reaches_the_request(text, left_out):
    request = change_files.request(read_plan("plan.md", text), "plan.md", [])
    assert "Keep the API." in request
    assert "Build" not in request
    assert left_out not in request


def test_two_equal_findings_are_two_tasks():
    text = conflux(acceptance_follow_up={"findings": [{"text": "Mend it"}] * 2})
    assert len({task.id for task in read_plan("tasks.json", text).tasks}) == 2


def test_a_pattern_that_overflows_is_refused():
    check = {"command": "make", "expect": {"stdoutMatches": "a{9999999999}"}}
    with pytest.raises(FlowError, match="no regular expression"):
        read_plan("workflow.json", workflow(node("a", acceptance=[check])))


def test_a_heading_within_a_phase_is_kept():
    text = SPEC_KIT.replace("- [ ] T003A", "### Write these last\n- [ ] T003A")
    assert "## Phase 2: User Story 1 / Write these last\n" in change_files.checklist(read_plan("tasks.md", text))
