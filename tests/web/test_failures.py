"""What went wrong is on the page, after a reload too."""

import pytest

from tests.support.project import Project
from tests.support.sflow import CHANGE
from tests.web.browsing import box, expect, follow, press

SLOPPY = """
if done := role == 'build-executor':
    honestly()
    write('tests/one.sh', 'echo "one is $((6 * 7))"; exit %d' % attempt)
"""


def column(page, name):
    follow(page, "Changes")
    return page.get_by_role("region", name=name)


@pytest.mark.parametrize("mode", ["sdd", "batch-inline"])
def test_a_task_that_used_up_its_attempts_needs_you_and_is_tried_again(approved, visit, mode):
    approved.configure(execution={"mode": mode})
    approved.script(SLOPPY)
    approved.flow("build", "task:1.1" if mode == "sdd" else "closing", exit=1)
    page = visit(approved)
    expect(column(page, "Needs you")).to_contain_text("task:1.1 failed")
    follow(page, "demo")
    follow(page, "Timeline")
    expect(page.locator(".timeline .invalid", has_text="rejected")).to_have_count(3)

    follow(page, "Graph")
    box(page, "task:1.1", "failed").press("Enter")
    expect(page.get_by_role("figure", name="what went wrong")).to_contain_text("one is 42")
    expect(page.get_by_role("complementary")).not_to_contain_text("not run")
    approved.script()
    press(page, "Try it again")
    expect(box(page, "task:1.1", "fresh")).to_be_visible()


def test_broken_code_is_a_gap_and_is_not_done_and_missing_history_is_noted(closed, visit):
    closed.write("calc/one.sh", "echo 5\n")
    closed.commit("Break it")
    closed.git("clone", "-q", "--depth=1", closed.root.as_uri(), "../clone")
    shallow = Project(closed.root.with_name("clone"))
    shallow.flow("check", "checks", exit=1)
    page = visit(shallow)
    expect(column(page, "Needs you")).to_contain_text("failed")
    follow(page, "demo")
    follow(page, "Trace")
    expect(page.get_by_role("row", name="calc/one")).to_contain_text("failed sh tests/one.sh")
    expect(page.get_by_role("heading", name="From requirement to proof")).not_to_contain_text("no gaps")
    expect(page.get_by_role("main")).to_contain_text("shallow")


def test_a_failed_verification_is_a_gap(approved, visit):
    approved.configure(execution={"mode": "inline"}, limits={"attempts": 1})
    approved.commit("Allow one attempt")
    verdict = "---\nstatus: gaps_found\n---\n\n# Verification\n\ntwo is not met.\n"
    approved.script(f"if done := target == 'verification': write('{CHANGE}/VERIFICATION.md', {verdict!r})")
    approved.flow("build", "closing", exit=None)
    page = visit(approved, "change=demo&view=trace")
    expect(page.locator(".sheet > .gap", has_text="verification")).to_be_visible()
    expect(page.get_by_text("no gaps")).to_be_hidden()


def test_a_failed_review_is_a_gap(approved, visit):
    approved.configure(execution={"mode": "inline"}, limits={"attempts": 1})
    approved.commit("Allow one attempt")
    approved.script("""
        if done := target == "review":
            print(json.dumps({"verdict": "fail", "findings": ["CRITICAL calc/two.sh:1: it is rude"]}))
    """)
    approved.flow("build", "closing", exit=None)
    page = visit(approved, "change=demo&view=trace")
    expect(page.locator(".sheet > .gap", has_text="review").first).to_contain_text("failed")
    expect(page.get_by_text("no gaps")).to_be_hidden()


def test_a_missing_agent_and_a_wrong_one_are_told_on_the_trace_tab(scenario, visit):
    scenario.start(agents={})
    page = visit(scenario, "change=demo&view=trace")
    expect(page.get_by_text("No agent is set")).to_contain_text("flow init --agent")
    press(page, "Build")
    follow(page, "Graph")
    expect(page.get_by_role("log")).to_contain_text("finished")
    expect(page.get_by_role("log")).not_to_contain_text("for the change in", use_inner_text=True)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Copy the prompt")
    assert "# brief, for the change in" in page.evaluate("navigator.clipboard.readText()")

    follow(page, "Trace")
    scenario.configure(agents={"default": {"use": "command", "run": ["./no-such-agent"]}})
    press(page, "Build")
    expect(page.get_by_role("alert")).to_contain_text("no-such-agent")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("no-such-agent")
