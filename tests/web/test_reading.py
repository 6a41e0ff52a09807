"""Finding a change and reading it, on a phone too."""

from urllib.parse import urlsplit

from tests.web.browsing import box, expect, follow, press
from tests.web.served import flow_web


def new_change(project, name):
    project.write(f"openspec/changes/{name}/request.md", "A request.\n")
    return f"openspec/changes/{name}"


def test_links_lead_to_documents_and_every_file_can_be_read(common, open_tab):
    folder = new_change(common, "linked")
    common.write(f"{folder}/context.md", "What we know.\n")
    common.write(f"{folder}/notes/été 1.md", "[Main](../../../specs/calc/spec.md) [Code](../../../../secret.txt)\n")
    common.write(f"{folder}/brief.md", "[Notes](<notes/été 1.md#top>) [Above](#top) [Site](https://example.invalid)\n")
    common.write("openspec/specs/calc/spec.md", "The main spec.\n")
    common.write("secret.txt", "Not for the page.\n")
    page = open_tab(common.address, "change=linked&target=brief")
    expect(page.get_by_role("link", name="Site")).to_have_attribute("target", "_blank")
    expect(page.get_by_role("link", name="Above")).to_have_count(0)
    follow(page, "Notes")
    follow(page, "Main")
    expect(page.locator(".prose")).to_have_text("The main spec.")
    page.go_back()
    follow(page, "Code")
    expect(page.get_by_role("alert")).to_contain_text("secret.txt is outside openspec/")
    follow(page, "context.md")
    expect(page.locator(".prose")).to_have_text("What we know.")


def test_the_filter_finds_the_words_of_a_hyphenated_id(common, open_tab):
    for name in ("add-due-dates", "due-diligence"):
        new_change(common, name)
    page = open_tab(common.address)
    expect(page.get_by_role("link", name="due-diligence")).to_be_visible()
    for typed in ("due dates", "Dates  ADD", "due-dat"):
        page.get_by_label("Filter").fill(typed)
        expect(page.locator(".card a")).to_have_text(["add-due-dates"])


def test_on_a_phone_the_next_box_can_be_read(planned, visit):
    page = visit(planned)
    page.set_viewport_size({"width": 375, "height": 700})
    follow(page, "demo")
    waiting = box(page, "approval", "waiting")
    expect(waiting).to_be_in_viewport(ratio=1)
    assert waiting.evaluate("box => box.getBoundingClientRect().height / box.offsetHeight") > 0.85
    assert page.locator("main").evaluate("main => main.scrollWidth") == 375


def test_after_a_restart_the_old_tab_says_what_to_do(repository, open_tab):
    with flow_web(repository) as address:
        page = open_tab(address, "view=canvas")
        press(page, "Add node")
        expect(page.get_by_role("region", name="Faults")).to_contain_text("goal")
    expect(page.get_by_role("alert")).to_contain_text("Download JSON")
    with flow_web(repository, "--port", str(urlsplit(address).port)):
        press(page, "Save")
        expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("open the address that it prints")
        expect(open_tab(address).locator("body")).to_contain_text("Open the one that `flow web` printed last")
