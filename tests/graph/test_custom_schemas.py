"""Schemas whose tasks are not in one `tasks.md`, or that have artifacts for after the code."""

import pytest
import yaml

from tests.support.sflow import CHANGE

# Its tasks read `Build NAME`, and each NAME() returns 1.
AGENT = """
listed = re.findall(r'^- "(.*)": Build (\\w+)', prompt, re.MULTILINE)
if target == "contract":
    tasks = [{"id": id, "writes": [f"calc/{name}.sh"], "checks": [f"sh calc/{name}.sh"]} for id, name in listed]
    write(CHANGE / "execution-contract.md", f"## Task Batches\\n\\n```yaml\\ntasks: {json.dumps(tasks)}\\n```\\n")
elif target.startswith("task:"):
    write(os.environ["FLOW_OUTPUTS"].split()[0], "echo 1\\n")
elif target == "plan":
    write(CHANGE / "plan/api.md", "- [x] 1.1 Build one\\n")
    write(CHANGE / "plan/ui.md", "- [ ] 1.1 Build two\\n- [ ] 1.2 Build three\\n")
    write(CHANGE / "plan/README.md", "One list for each layer.\\n")
elif target in ("retro", "lessons"):
    write(CHANGE / f"{target}.md", f"It made {sorted(os.listdir('calc'))}.\\n")
else:
    honestly()
done = True
"""


def artifact(name, generates, *requires):
    return {"id": name, "generates": generates, "description": "d", "template": "t.md", "requires": list(requires)}


def with_schema(scenario, artifacts, apply=None, files=None):
    schema = {"name": "team", "version": 1, "artifacts": artifacts} | ({"apply": apply} if apply else {})
    scenario.write("openspec/schemas/team/schema.yaml", yaml.safe_dump(schema))
    scenario.write("openspec/schemas/team/templates/t.md", "# Title\n")
    scenario.write(f"{CHANGE}/.openspec.yaml", "schema: team\nskip_specs: true\n")
    for name, text in {"request.md": "Do it.\n", **(files or {})}.items():
        scenario.write(f"{CHANGE}/{name}", text)
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(execution={"mode": "inline"})
    scenario.commit("Start")
    scenario.script(AGENT)
    return scenario


@pytest.mark.parametrize(
    ("generates", "tracks", "file"),
    [
        ("plan/*.md", "plan/*.md", "plan/api.md"),
        ("plan/**/*.md", "plan/**/*.md", "plan/a/b.md"),
        ("plan/*.md", "plan/api.md", "plan/api.md"),
        ("plan.md", "*.md", "plan.md"),
        ("plan.md", "./plan.md", "plan.md"),
        ("tasks.md", None, "tasks.md"),
        ("request.md", None, "tasks.md"),
        ("request.md", "todo.md", "todo.md"),
    ],
)
def test_a_change_with_an_open_task_is_not_complete(scenario, generates, tracks, file):
    files = {file: "- [x] 1.1 Build one\n- [ ] 1.2 Build two\n"}
    with_schema(scenario, [artifact("work", generates)], {"requires": ["work"], "tracks": tracks}, files)
    status = scenario.status()
    assert (status["state"], status["tasks"]) == ("bridging", {"done": 1, "total": 2})


def test_specs_are_known_however_their_path_is_spelt(scenario):
    artifacts = [artifact("study", "study.md"), artifact("specs", "./specs/**/*.md", "study")]
    with_schema(scenario, artifacts, files={"study.md": "Found.\n"})
    assert scenario.statuses()["specs"] == "fresh"  # The change has `skip_specs`.


def test_a_schema_of_documents_alone_asks_for_no_code(scenario):
    with_schema(scenario, [artifact("study", "study.md")], files={"study.md": "Found.\n"})
    assert scenario.statuses() == {"study": "fresh"}


@pytest.mark.parametrize("pattern", ["plan/{api,ui}.md", "plan/[ab].md", "plan/@(a|b).md"])
def test_a_pattern_that_flow_would_misread_is_refused_before_a_call(scenario, pattern):
    with_schema(scenario, [artifact("plan", pattern)], {"requires": ["plan"], "tracks": pattern})
    assert pattern in scenario.flow("build", exit=2).stderr
    assert scenario.calls() == []


@pytest.mark.slow
def test_tasks_in_several_files_are_built_and_ticked_each_in_its_own(scenario):
    apply = {"requires": ["plan"], "tracks": "plan/*.md", "instruction": "OUR WAY TO APPLY"}
    with_schema(scenario, [artifact("plan", "plan/*.md")], apply).plan()
    assert scenario.status()["tasks"] == {"done": 0, "total": 3}
    scenario.approve().flow("build", "task:ui-1.1")
    assert scenario.read(f"{CHANGE}/plan/api.md") == "- [ ] 1.1 Build one\n"
    assert scenario.read(f"{CHANGE}/plan/ui.md") == "- [x] 1.1 Build two\n- [ ] 1.2 Build three\n"
    assert "OUR WAY TO APPLY" in scenario.last_prompt("task:ui-1.1")
    scenario.flow("build")
    assert scenario.calls() == ["task:ui-1.1", "task:api-1.1", "task:1.2", "review", "verification"]
    assert scenario.json("list")["changes"][0]["completedTasks"] == 3
    assert scenario.git("status", "--short") == ""
    assert "Spent 0 calls" in scenario.clone().flow("build").output


@pytest.mark.slow
def test_what_apply_does_not_require_is_written_after_the_code_and_committed(scenario):
    artifacts = [
        artifact("lessons", "lessons.md"),
        artifact("tasks", "tasks.md"),
        artifact("retro", "retro.md", "tasks"),
    ]
    files = {"tasks.md": "- [ ] 1.1 Build one\n"}
    with_schema(scenario, artifacts, {"requires": ["tasks"], "tracks": "*.md"}, files)
    scenario.flow("build", exit=3)
    assert scenario.calls() == ["contract"]
    scenario.approve().flow("build")
    first, second, *late, last = scenario.calls()
    assert (first, second, sorted(late), last) == ("task:1.1", "review", ["lessons", "retro"], "verification")
    assert scenario.git("show", f"HEAD:{CHANGE}/retro.md") == "It made ['one.sh']."

    scenario.write(f"{CHANGE}/retro.md", "- [ ] Next time, be quicker\n")
    assert set(scenario.statuses().values()) == {"fresh"}
    assert scenario.status()["tasks"] == {"done": 1, "total": 1}


def test_the_guidance_on_archiving_is_shown_before_the_person_agrees(scenario):
    scenario.write("openspec/config.yaml", "operations: {archive: {guidance: [Tell the support team]}}\n")
    with_schema(scenario, [artifact("study", "study.md")], files={"study.md": "Found.\n"})
    assert "Tell the support team" in scenario.flow("archive", "demo", "-n").stdout
