"""What a person does on the canvas."""

from tests.web.browsing import box, expect, press


def opened(open_tab, project, file):
    page = open_tab(project.address, "view=canvas")
    page.get_by_label("File").fill(str(file.relative_to(project.root)))
    press(page, "Open")
    expect(page.locator(".box").first).to_be_attached()
    return page


def choose(page, name):
    page.get_by_label("Node", exact=True).select_option(label=name)


def add_node(page, name):
    press(page, "Add node")
    page.get_by_label("Id", exact=True).fill(name)
    page.get_by_label("Goal").fill(f"Write {name}.txt.")
    page.get_by_label("Command", exact=True).fill(f"test -s {name}.txt")
    expect(box(page, name, "ready")).to_be_visible()


def add_edge(page, source, target):
    choose(page, target)
    page.get_by_label("Add an edge from").select_option(source)
    press(page, "Add edge")


def save(page):
    press(page, "Save")
    expect(page.get_by_text("not saved")).to_be_hidden()
    expect(page.get_by_role("status")).to_contain_text("Saved")
