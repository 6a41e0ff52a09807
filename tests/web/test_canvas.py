"""Drawing a workflow."""

import json
from pathlib import Path

from tests.web.browsing import expect
from tests.web.test_change import box, press


def add_node(page, name):
    press(page, "Add node")
    page.get_by_label("Id", exact=True).fill(name)
    page.get_by_label("Goal").fill(f"Write {name}.txt.")
    page.get_by_label("Command", exact=True).fill(f"test -s {name}.txt")
    expect(box(page, name, "ready")).to_be_visible()


def test_three_nodes_are_drawn_and_then_run_in_order(scenario, visit):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(execution={"mode": "inline"})
    scenario.commit("Start")
    scenario.script("if done := role == 'build-executor': write(re.findall(r'Write (\\w+.txt)', prompt)[0], 'Done.')")
    page = visit(scenario)
    page.get_by_role("link", name="draw a workflow").click()
    page.get_by_label("Name").fill("Three steps")
    for name in ("last", "middle", "first"):
        add_node(page, name)
    dot = ".react-flow__handle-"
    box(page, "first", "ready").locator(f"{dot}bottom").drag_to(box(page, "middle", "ready").locator(f"{dot}top"))
    expect(page.locator(".react-flow__edge")).to_have_count(1)
    box(page, "last", "ready").press("Enter")
    page.get_by_label("Add an edge from").select_option("middle")

    box(page, "first", "ready").press("Enter")
    page.get_by_label("Add an edge from").select_option("last")
    expect(page.get_by_role("region", name="Faults")).to_contain_text("nodes wait for each other")
    expect(page.get_by_role("button", name="Run")).to_be_disabled()
    page.keyboard.press("Control+z")

    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("table")).to_contain_text("$ test -s middle.txt")
    assert not scenario.calls()
    press(page, "Approve and build")
    expect(page.get_by_role("log")).to_contain_text("finished: done")
    built = [call["target"] for call in scenario.all_calls() if call["role"] == "build-executor"]
    assert built == ["task:first", "task:middle", "task:last"]
    assert scenario.status()["complete"]


def test_opening_editing_and_saving_loses_nothing(repository, visit):
    check = {"command": "true", "cwd": "a", "timeoutSeconds": 5, "expect": {"stdoutMatches": "^a$", "x": None}}
    first = {"id": "a", "goal": "One\r\ntwo \x1b", "inputs": ["a\nb", ""], "acceptance": [check], "x-place": [1.5, {}]}
    nodes = [first, {"id": "b", "title": "", "goal": "é", "acceptance": [], "model": "other"}]
    workflow = {
        "$schema": "s",
        "version": "1",
        "name": "W",
        "nodes": nodes,
        "edges": [{"from": "a", "to": "b", "x": 1}],
    }
    file = repository.write("workflow.json", json.dumps(workflow, indent="\t").encode())
    before = file.read_bytes()
    page = visit(repository, "view=canvas")
    press(page, "Open")
    expect(page.get_by_role("region", name="Faults")).to_contain_text("unknown key")
    press(page, "Save")
    expect(page.get_by_text("Saved workflow.json")).to_be_visible()
    assert file.read_bytes() == before

    page.get_by_label("Node", exact=True).select_option("0")
    page.get_by_label("Id", exact=True).press("Control+a")
    page.keyboard.type("before")  # It passes through "b", the other node's id.
    press(page, "Save")
    expect(page.get_by_text("not saved")).to_be_hidden()
    first["id"] = workflow["edges"][0]["from"] = "before"
    assert json.loads(file.read_text()) == workflow

    press(page, "Undo")
    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Download JSON")
    assert json.loads(Path(download.value.path()).read_text()) == json.loads(before)


def test_a_large_graph_is_plain_blocks_from_afar_and_has_its_words_again_close_up(repository, visit):
    nodes = [{"id": f"n{number}", "goal": "Do it."} for number in range(30)]
    edges = [{"from": f"n{number}", "to": f"n{number + 1}"} for number in range(29)]
    repository.write("workflow.json", json.dumps({"version": "1", "name": "W", "nodes": nodes, "edges": edges}))
    page = visit(repository, "view=canvas")
    press(page, "Open")
    page.get_by_label("Node", exact=True).select_option("5")
    name = page.locator(".selected .box b")
    expect(name).to_be_visible()

    press(page, "Fit View")
    expect(name).to_be_hidden()
    expect(page.locator(".react-flow__edge")).to_have_count(2)

    page.get_by_label("Node", exact=True).select_option("6")
    expect(name).to_be_visible()
