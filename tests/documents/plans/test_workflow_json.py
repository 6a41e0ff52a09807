import json

from dodo_flow.base.commands import Check
from dodo_flow.documents.plans import workflow_json
from tests.support.plans import node, workflow

CHECK = {"description": "", "command": "make", "timeoutSeconds": 5, "expect": {"stdoutMatches": "ok$"}}
FULL = {
    "version": "1",
    "name": "Überall",
    "description": "",
    "defaults": {"model": "local", "cwd": "web"},
    "nodes": [
        node("a", title="A", inputs=[], constraints=["x"], comments="\n", model="planner", kind="agent"),
        node("b") | {"acceptance": [CHECK]},
    ],
    "edges": [{"from": "a", "to": "b", "label": "then"}],
}


def test_what_is_read_is_written_back_whole():
    for data in (FULL, {"version": "1", "name": "Least", "nodes": [node("a")]}):
        parsed, findings = workflow_json.parse("w.json", json.dumps(data))
        assert findings == []
        assert json.loads(workflow_json.render(parsed)) == data


def test_defaults_apply_and_a_local_node_is_a_check():
    plan = workflow_json.read("w.json", json.dumps(FULL))
    assert [(task.kind, task.after) for task in plan.tasks] == [("code", ()), ("check", ("a",))]
    assert plan.tasks[1].checks == (Check("make", "web", "5s", stdout_matches="ok$"),)
    assert any("must exit 0" in note and note.endswith(": b.") for note in plan.notes)


def test_every_fault_is_reported_at_once_by_pointer_and_line():
    checks = [{"command": "x", "expect": {}, "timeoutSeconds": 0}, {"expect": {"exitCode": True, "stdoutMatches": "("}}]
    nodes = [node("a", modle="local"), node("b") | {"acceptance": checks}, node("a"), node("Bad", acceptance=[]), 7]
    text = workflow(*nodes, edges=[("a", "b"), ("b", "a"), ("a", "c")], version=1)
    parsed, findings = workflow_json.parse("w.json", text)
    by_pointer = {finding.locator: finding for finding in findings}
    (cycle,) = (pointer for pointer, finding in by_pointer.items() if "wait for each other" in finding.message)
    assert parsed is None
    assert cycle in ("/edges/0", "/edges/1")
    assert set(by_pointer) - {cycle} == {
        "/version",
        "/nodes/0/modle",
        "/nodes/1/acceptance/0/expect",
        "/nodes/1/acceptance/0/timeoutSeconds",
        "/nodes/1/acceptance/1/command",
        "/nodes/1/acceptance/1/expect/exitCode",
        "/nodes/1/acceptance/1/expect/stdoutMatches",
        "/nodes/2/id",
        "/nodes/3/id",
        "/nodes/3/acceptance",
        "/nodes/4",
        "/edges/2/to",
    }
    assert by_pointer["/nodes/0/modle"].remedy == "Did you mean 'model'?"
    assert '"modle"' in text.split("\n")[by_pointer["/nodes/0/modle"].line - 1]
