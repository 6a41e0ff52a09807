"""A drawing's file: opening, saving and exporting it."""

import json
from pathlib import Path

from tests.support.plans import node, workflow
from tests.web.browsing import box, expect, press
from tests.web.drawing import add_node, choose, opened, save


def export_to_claude(page):
    press(page, "Export")
    press(page, "Write Claude Code files")


def test_opening_editing_and_saving_loses_nothing(common, open_tab):
    check = {"command": "true", "cwd": "a", "timeoutSeconds": 5, "expect": {"stdoutMatches": "^a$", "x": None}}
    first = {"id": "a", "goal": "One\r\ntwo \x1b", "inputs": ["a\nb", ""], "acceptance": [check], "x-place": [1.5, {}]}
    nodes = [first, {"id": "b", "title": "", "goal": "é", "acceptance": [], "model": "other"}]
    drawn = {"$schema": "s", "version": "1", "name": "W", "nodes": nodes, "edges": [{"from": "a", "to": "b", "x": 1}]}
    file = common.write("whole.json", json.dumps(drawn, indent="\t").encode())
    before = file.read_bytes()
    page = opened(open_tab, common, file)
    expect(page.get_by_role("region", name="Faults")).to_contain_text("unknown key")
    save(page)
    assert file.read_bytes() == before

    choose(page, "a")
    page.get_by_label("Id", exact=True).press("Control+a")
    page.keyboard.type("before")  # It passes through "b", the other node's id.
    save(page)
    first["id"] = drawn["edges"][0]["from"] = "before"
    assert json.loads(file.read_text()) == drawn

    press(page, "Undo")
    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Download JSON")
    assert json.loads(Path(download.value.path()).read_text()) == json.loads(before)


def test_one_edited_goal_is_one_changed_line_and_a_double_click_saves_once(common, open_tab):
    text = json.dumps(json.loads(workflow(node("a", title="Café"), node("b"))), indent=4)
    before = text.replace("\n", "\r\n").encode("utf-8-sig")
    page = opened(open_tab, common, file := common.write("windows.json", before))
    choose(page, "b")
    page.get_by_label("Goal").fill("Do more.")
    page.get_by_role("button", name="Save").evaluate("save => { save.click(); save.click() }")
    expect(page.get_by_role("status")).to_have_text("Saved windows.json.")
    assert file.read_bytes() == before.replace(b"Do b.", b"Do more.")


def test_a_reload_opens_the_file_again_as_it_is_now(common, open_tab):
    page = opened(open_tab, common, common.write("plans/kept.json", workflow(node("a"))))
    common.write("plans/kept.json", workflow(node("later")))
    page.reload()
    expect(box(page, "later", "ready")).to_be_visible()
    expect(page.get_by_label("File")).to_have_value("plans/kept.json")


def test_an_export_keeps_timeouts_and_labels(common, open_tab):
    page = opened(open_tab, common, common.write("timed.json", workflow(node("a"), node("b"), edges=["ab"])))
    choose(page, "b")
    page.get_by_label("Label of a → b").fill("hands the list over")
    page.get_by_text("What is expected").click()
    page.get_by_label("Timeout in seconds").fill("417")
    export_to_claude(page)
    expect(page.get_by_role("status")).to_contain_text("Wrote 2 files")
    assert "417" in common.read(".claude/commands/b.md")
    assert "hands the list over" in common.read(".claude/commands/b.md")


def test_exports_belong_to_their_drawing_whatever_it_is_called(common, open_tab):
    page = open_tab(common.address, "view=canvas")
    add_node(page, "wash")
    export_to_claude(page)
    expect(page.get_by_role("status")).to_have_text("Wrote 1 file in .claude/.")

    press(page, "New")
    add_node(page, "dry")
    export_to_claude(page)
    expect(page.get_by_label("File")).to_have_value("workflow-2.json")
    expect(page.get_by_role("status")).to_have_text("Wrote 1 file in .claude/.")
    first = common.read(".claude/commands/wash.md")

    choose(page, "The whole workflow")
    page.get_by_label("Name").fill("Laundry")
    export_to_claude(page)
    expect(page.get_by_text("not saved")).to_be_hidden()
    expect(page.get_by_role("status")).to_have_text("Wrote 1 file in .claude/.")
    assert "a step of Laundry" in common.read(".claude/commands/dry.md")

    choose(page, "dry")
    page.get_by_label("Id", exact=True).fill("wash")
    export_to_claude(page)
    expect(page.get_by_role("alert")).to_contain_text("Removed those of nodes that are gone: .claude/commands/dry.md")
    expect(page.get_by_role("alert")).to_contain_text("another plan's: .claude/commands/wash.md")
    assert common.read(".claude/commands/wash.md") == first
