"""Drawing a workflow, and building it."""

import json
from itertools import pairwise

from tests.support.plans import node, workflow
from tests.web.browsing import box, expect, follow, press
from tests.web.drawing import add_edge, add_node, choose, opened, save

WRITES_WHAT_IS_ASKED = """
if done := role == 'build-executor':
    name = target.removeprefix('task:')
    write(f'{name}.txt', 'Loud.' if f'Write {name}.txt loudly' in prompt else 'Done.')
"""


def test_a_drawing_is_built_in_order_and_an_edited_node_alone_is_revised(scenario, visit):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(execution={"mode": "inline"})
    scenario.commit("Start")
    scenario.script(WRITES_WHAT_IS_ASKED)
    page = visit(scenario)
    page.get_by_role("link", name="draw a workflow").click()
    page.get_by_label("File").fill("plans/steps.json")
    for name in ("last", "middle", "first"):
        add_node(page, name)
    save(page)
    dot = ".react-flow__handle-"
    box(page, "first", "ready").locator(f"{dot}bottom").drag_to(box(page, "middle", "ready").locator(f"{dot}top"))
    expect(page.locator(".react-flow__edge")).to_have_count(1)
    add_edge(page, "middle", "last")

    press(page, "Run")
    expect(page.get_by_role("table")).to_contain_text("$ test -s middle.txt")
    assert not scenario.calls()
    press(page, "Approve and build")
    expect(page.get_by_role("log")).to_contain_text("finished: done")
    assert built(scenario) == ["task:first", "task:middle", "task:last"]
    assert scenario.git("status", "--porcelain") == "?? plans/"

    follow(page, "Canvas")
    choose(page, "middle")
    page.get_by_label("Goal").fill("Write middle.txt loudly.")
    page.get_by_label("Command", exact=True).fill("grep Loud middle.txt")
    press(page, "Run")
    expect(page.get_by_role("table")).to_contain_text("$ grep Loud middle.txt")
    scenario.replace("plans/steps.json", "Write last.txt.", "An idea for later.")
    press(page, "Approve and build")
    expect(page.get_by_role("log").get_by_text("finished: done")).to_have_count(2)
    assert built(scenario) == ["task:middle"]
    assert scenario.read("middle.txt") == "Loud."
    assert [(each["id"], each["complete"]) for each in scenario.json("status")["changes"]] == [("my-workflow", True)]


def built(scenario):
    return [call for call in scenario.calls() if call.startswith("task:") and "/" not in call]


def test_undoing_brings_erased_text_back_and_stays_out_of_the_file_box(common, open_tab):
    page = open_tab(common.address, "view=canvas")
    press(page, "Add node")
    goal, file = page.get_by_label("Goal"), page.get_by_label("File")
    goal.press_sequentially("Go on")
    for keys in (["Backspace"] * 5, ["Control+a", "Delete"], ["Control+a", "x"]):
        for key in keys:
            goal.press(key)
        expect(goal).not_to_have_value("Go on")
        goal.press("Control+z")
        expect(goal).to_have_value("Go on")

    goal.press_sequentially("!")
    typed = goal.input_value()
    file.press_sequentially("x")
    for _ in range(3):
        page.keyboard.press("Control+z")
    expect(file).to_have_value("workflow.json")
    expect(goal).to_have_value(typed)


def test_a_cycle_is_marked_on_the_edge_that_closed_it(common, open_tab):
    file = common.write("cycle.json", workflow(*map(node, "abc"), edges=["ab", "bc"]))
    page = opened(open_tab, common, file)
    add_edge(page, "c", "a")
    expect(page.get_by_role("region", name="Faults")).to_contain_text("nodes wait for each other")
    expect(page.locator(".react-flow__edge.invalid")).to_have_attribute("data-id", "2")
    expect(page.get_by_role("button", name="Run")).to_be_disabled()
    page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Run")).to_be_enabled()


def test_faults_that_no_field_reaches_are_mended_with_a_button(common, open_tab):
    file = common.write("faulty.json", workflow(node("a", **{"x/y": 1}), version=1, **{"$schema": "s.json"}))
    page = opened(open_tab, common, file)
    for mend in ("Remove $schema", 'Set version to "1"', "Remove x/y"):
        press(page, mend)
        expect(page.get_by_role("button", name=mend)).to_be_hidden()
    save(page)
    assert file.read_text() == workflow(node("a"))


def test_a_taken_id_changes_nothing_and_the_arrow_keys_add_no_edge(common, open_tab):
    file = common.write("ids.json", workflow(node("test"), node("lint"), node("build"), edges=[("test", "build")]))
    page = opened(open_tab, common, file)
    choose(page, "build")
    page.get_by_label("Id", exact=True).press("Control+a")
    page.keyboard.type("test")
    for _ in range(2):
        page.get_by_label("Add an edge from").press("ArrowDown")
    expect(page.get_by_text("this one is still build")).to_be_visible()
    expect(page.get_by_text("not saved")).to_be_hidden()

    press(page, "Add edge")
    save(page)
    assert json.loads(file.read_text())["edges"] == [{"from": "test", "to": "build"}, {"from": "lint", "to": "build"}]


def test_a_large_graph_is_plain_blocks_from_afar_and_has_its_words_again_close_up(common, open_tab):
    names = [f"n{number}" for number in range(30)]
    page = opened(open_tab, common, common.write("large.json", workflow(*map(node, names), edges=pairwise(names))))
    choose(page, "n5")
    name = page.locator(".selected .box b")
    expect(name).to_be_visible()

    press(page, "Fit View")
    expect(name).to_be_hidden()
    expect(page.locator(".react-flow__edge")).to_have_count(2)

    choose(page, "n6")
    expect(name).to_be_visible()
