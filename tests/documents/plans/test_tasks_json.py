import json

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.documents.tasks import task_list
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source, matches, stamp
from dodo_flow.graph.project import Project
from dodo_flow.ops.import_plan import import_plan
from tests.support.plans import conflux
from tests.support.sflow import CHANGE

TASKS = f"{CHANGE}/tasks.json"
FOLLOW_UP = {"findings": [{"identity": "a|b", "text": "Test it"}], "external_blockers": [{"text": "A key"}]}


@pytest.mark.slow
def test_statuses_follow_receipts_in_place_and_cost_no_call(scenario):
    scenario.start()
    original = conflux("Build one", "Build two", narrative={"notes": ["é"]})
    scenario.write(TASKS, original.encode())
    scenario.write(f"{CHANGE}/brief.md", "# Brief\n\n" + scenario.read(f"{CHANGE}/request.md"))
    scenario.script("""
        if target == "contract":
            write(CHANGE / "tasks.md", "- [ ] 1.1 Build one\\n- [ ] 1.2 Build two\\n")
            honestly()
            (CHANGE / "tasks.md").unlink()
            text = read(CHANGE / "execution-contract.md").replace('"1.1"', "one").replace('"1.2"', "two")
            write(CHANGE / "execution-contract.md", text)
            done = True
        if target == "tasks":
            write(CHANGE / "tasks.json", read(CHANGE / "tasks.json").replace("completed", "pending") + "\\n")
            done = True
    """)
    scenario.flow("build", "--afk")
    assert {"task:one", "task:two"} <= set(scenario.calls())
    assert scenario.read(TASKS).rstrip() == original.replace('"pending"', '"completed"').rstrip()
    assert not scenario.exists(f"{CHANGE}/tasks.md")

    scenario.replace(TASKS, '"completed"', '"in_progress"')
    scenario.flow("build")
    assert scenario.calls() == []
    assert scenario.read(TASKS).count('"completed"') == 2

    scenario.flow("revise", "tasks", "Look again")
    scenario.flow("build", "tasks")
    assert scenario.calls() == ["tasks"]
    assert "keeps its tasks as JSON" in scenario.last_prompt("tasks")
    assert scenario.read(TASKS).count('"completed"') == 2


def test_a_finding_is_a_task_and_a_tick_keeps_every_other_byte_and_the_fingerprint():
    text = conflux("Build one", acceptance_follow_up=FOLLOW_UP)
    data = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    ids = [item.id for item in task_list.read_items(TASKS, text)]
    assert task_list.with_ticks(TASKS, data, {"one": True}) == data.replace(b"pending", b"completed")
    ticked = task_list.with_ticks(TASKS, data, dict.fromkeys(ids, True))
    assert task_list.tally(TASKS, ticked.decode("utf-8-sig")) == (2, 2)

    recorded = stamp(Source.of_file(TASKS, data))
    assert matches(Source.of_file(TASKS, ticked), recorded)
    assert matches(Source.of_file(TASKS, json.dumps(json.loads(text)).encode()), recorded)
    assert not matches(Source.of_file(TASKS, data.replace(b"Build", b"Drop")), recorded)


def test_faults_are_named_by_pointer():
    text = conflux("Build one", "Build one").replace('"pending"', '"done"', 1)
    findings = task_list.check(TASKS, text, strict=False)
    assert [finding.locator for finding in findings] == ["/tasks/0/status", "/tasks/1/id"]


def test_both_files_is_an_error(folder):
    folder.write(TASKS, conflux("Build one").encode())
    folder.write(f"{CHANGE}/tasks.md", "- [ ] 1.1 Build one\n")
    with pytest.raises(FlowError, match=r"both tasks\.md and tasks\.json"):
        Change.of(Project.open(folder.root))


def test_importing_uses_the_file_where_it_is_or_copies_it_whole(folder):
    text = conflux("Build one", unknown=[1])
    in_place, outside = folder.write(TASKS, text.encode()), folder.write("elsewhere/tasks.json", text.encode())
    before = folder.contents()
    assert import_plan(Project.open(folder.root), in_place).change.id == "demo"
    assert folder.contents() == before
    change = import_plan(Project.open(folder.root), outside).change
    assert (folder.read(change.checklist_path), change.ticks()) == (text, (0, 1))
