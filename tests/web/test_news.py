"""The page keeps up with a change: parked, under way, archived or abandoned."""

import json
import re

from tests.support.code_host import Host
from tests.web.browsing import box, expect, follow, press

QUESTION = {"status": "question", "question": "Which base?", "options": ["ten", "two"], "recommendation": "ten"}
RUN_TIMEOUT = 120_000


def column(page, name):
    return page.get_by_role("region", name=name)


def run(page, ending):
    page.get_by_label("Mark demo").press("Space")
    press(page, f"Run and {ending} 1 marked")


def test_a_parked_run_goes_on_after_each_decision_and_its_archive_has_a_trace(planned, visit):
    planned.configure(execution={"mode": "inline"})
    planned.commit("Plan")
    asks = f"if done := target == 'task:1.2' and not (HOME / 'asked').exists(): print({json.dumps(QUESTION)!r})"
    planned.script(f"{asks}; write(HOME / 'asked', '')")
    page = visit(planned)
    run(page, "merge")
    expect(column(page, "Needs you").locator(".reason")).to_contain_text("approval")
    follow(page, "demo")
    follow(page, "Review and approve")
    press(page, "Approve and build")

    expect(box(page, "task:1.2", "waiting")).to_be_visible(timeout=RUN_TIMEOUT)
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()
    box(page, "task:1.2", "waiting").press("Enter")
    press(page, "two")
    expect(page.locator(".bar")).to_contain_text("merged", timeout=RUN_TIMEOUT)
    assert planned.read("calc/two.sh") == "echo 2\n"

    follow(page, "Trace")
    expect(page.get_by_role("row", name="calc/two")).to_contain_text("red, then green")
    expect(page.get_by_role("button", name="Build")).to_be_hidden()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_parked_run_goes_on_after_a_retry_and_after_a_commit(approved, visit):
    approved.configure(execution={"mode": "inline"}, limits={"attempts": 1})
    approved.write("notes.txt", "A note.\n")
    approved.commit("Allow one attempt")
    approved.script("if done := target == 'task:1.1': write('calc/one.sh', 'exit 1')")
    page = visit(approved)
    run(page, "merge")
    expect(column(page, "Needs you")).to_contain_text("task:1.1 failed", timeout=RUN_TIMEOUT)
    follow(page, "demo")
    box(page, "task:1.1", "failed").press("Enter")
    approved.script()
    approved.write("notes.txt", "An edit.\n")
    press(page, "Try it again")
    expect(page.locator(".bar")).to_contain_text("waits for a clean base", timeout=RUN_TIMEOUT)

    approved.commit("Edit")
    expect(page.locator(".bar")).to_contain_text("merged", timeout=RUN_TIMEOUT)
    follow(page, "Changes")
    expect(column(page, "Done")).not_to_contain_text("uncommitted")


def test_a_build_is_under_way_on_the_board_with_every_box_of_its_batch_working(approved, visit):
    approved.configure(execution={"mode": "batch-inline"})
    approved.commit("Build in a batch")
    approved.script("import time; time.sleep(300)")
    page = visit(approved)
    page.get_by_label("Mark demo").press("Space")
    follow(page, "demo")
    press(page, "Build")
    for task in ("task:1.1", "task:1.2"):
        expect(box(page, task, "working")).to_be_visible()

    follow(page, "Changes")
    expect(column(page, "Under way")).to_contain_text("demo")
    expect(page.get_by_role("button", name=re.compile("Run and merge"))).to_be_disabled()
    press(page, "Stop demo")
    expect(column(page, "To build")).to_contain_text("demo")


def test_what_was_archived_earlier_is_reached_from_its_specs_and_what_was_abandoned_is_not_built(closed, visit):
    closed.flow("archive", "demo", "--yes")
    closed.flow("new", "dropped", "A request.")
    closed.flow("abandon", "No need.", "-c", "dropped")
    page = visit(closed, "view=specs")
    page.get_by_role("row", name="two").get_by_role("link").press("Enter")
    expect(page.locator(".bar")).to_contain_text("archived")
    expect(page.get_by_role("row", name="calc/two")).to_contain_text("red, then green")

    follow(page, "Changes")
    expect(column(page, "Done")).to_contain_text("abandoned")
    expect(page.get_by_label("Mark dropped")).to_be_hidden()
    follow(page, "dropped")
    expect(page.locator(".box").first).to_be_visible()
    expect(page.get_by_role("button", name="Build")).to_be_hidden()


def test_a_run_that_ends_in_a_pull_request_says_so_and_merges_nothing(closed, visit, monkeypatch):
    closed.configure(run={"end": "pull-request"})
    closed.commit("End in pull requests")
    host, before = Host(closed, monkeypatch), closed.git("rev-parse", "HEAD")
    page = visit(closed)
    run(page, "open pull requests for")
    link = column(page, "Done").locator(".reason a")
    expect(link).to_be_visible(timeout=RUN_TIMEOUT)
    assert [each["url"] for each in host.pull_requests()] == [link.get_attribute("href")]
    assert closed.git("rev-parse", "HEAD") == before
    follow(page, "demo")
    expect(page.get_by_role("complementary")).to_contain_text(host.pull_requests()[0]["url"])
