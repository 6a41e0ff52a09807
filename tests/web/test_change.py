"""A person follows a change in the browser, and decides there."""

import re

from tests.support.sflow import CONTRACT, DESIGN, SPEC, TASKS
from tests.web.browsing import box, expect, follow, press

MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"


def test_an_edit_goes_stale_and_is_approved_and_built_by_keyboard_alone(closed, visit):
    page = visit(closed)
    expect(page.get_by_role("region", name="Done")).to_contain_text("complete")
    follow(page, "demo")
    expect(box(page, "design", "fresh")).to_be_visible()

    closed.replace(SPEC, "SHALL return 2", "SHALL return 7")
    box(page, "task:1.2", "stale").press("Enter")
    expect(page.locator(".diff .added")).to_contain_text("SHALL return 7")
    expect(page.get_by_role("complementary")).to_contain_text("Proof: red, then green")

    press(page, "Build")
    follow(page, "Review and approve")
    expect(page.get_by_role("heading", name="Changed since the last approval")).to_be_visible()
    expect(page.get_by_role("row", name="1.2 Build two")).to_contain_text("$ sh tests/two.sh")
    closed.script("import time\nwhile target == 'task:1.2' and not (HOME / 'go').exists(): time.sleep(0.05)")
    press(page, "Approve and build")
    expect(box(page, "task:1.2", "working")).to_be_visible()
    (closed.agent_home / "go").touch()
    expect(page.get_by_role("log")).to_contain_text("finished: done")
    expect(box(page, "verification", "fresh")).to_be_visible()
    assert closed.read("calc/two.sh") == "echo 7\n"

    follow(page, "Trace")
    expect(page.get_by_text("no gaps")).to_be_visible()
    commit = closed.git("log", "-1", "--format=%h", "--", "calc/two.sh")
    expect(page.get_by_role("row", name="calc/two")).to_contain_text(commit)
    follow(page, "Timeline")
    expect(page.get_by_role("listitem")).to_have_count(len(closed.all_calls()))


def test_an_approval_is_refused_once_its_content_has_moved(planned, visit):
    page = visit(planned, "change=demo&view=approval")
    expect(page.get_by_role("table")).to_contain_text("$ sh tests/one.sh")
    planned.replace(CONTRACT, "run: sh tests/one.sh", "run: sh -e tests/one.sh")
    expect(page.get_by_text("This changed while you were reading")).to_be_visible()
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("nothing was recorded")
    assert planned.statuses()["approval"] == "waiting"

    press(page, "Use the new version")
    expect(page.get_by_role("table")).to_contain_text("$ sh -e tests/one.sh")
    press(page, "Approve")
    expect(box(page, "approval", "fresh")).to_be_visible()


def test_a_weaker_proof_is_shown_before_approval_and_with_the_evidence(planned, visit):
    check = "- run: sh tests/one.sh\n"
    planned.replace(CONTRACT, check, f"{check}        stdout_not_matches: FAIL\n    red: false\n")
    page = visit(planned, "change=demo&view=approval")
    exempt, usual = (page.get_by_role("row", name=name) for name in ("1.1 Build one", "1.2 Build two"))
    expect(exempt).to_contain_text("$ sh tests/one.sh must not print /FAIL/")
    expect(exempt).to_contain_text("need only pass")
    expect(usual).not_to_contain_text("need only pass")
    expect(page.get_by_role("table")).to_contain_text("Builders may run their checks")

    press(page, "Approve and build")
    expect(page.get_by_role("log")).to_contain_text("finished: done")
    box(page, "task:1.1", "fresh").press("Enter")
    expect(page.get_by_role("complementary")).to_contain_text("They were not seen to fail")
    expect(page.get_by_role("complementary")).to_contain_text("sh tests/one.sh (must not print /FAIL/)")

    follow(page, "Trace")
    expect(page.get_by_role("row", name="calc/one")).to_contain_text("They were not seen to fail")
    expect(page.get_by_role("row", name="calc/two")).to_contain_text("failed without its code, and passed with it")
    expect(page.get_by_role("row", name="calc/two")).to_contain_text("Only the exit status was read")


def test_a_question_is_answered_and_a_candidate_is_taken(planned, visit):
    planned.write(DESIGN, planned.read(DESIGN) + "\nMy own line.\n")
    planned.replace(SPEC, "SHALL return 2", "SHALL return 7")
    anew = "## Architecture\n\nAnew.\n\n## Constraints\n\nNone.\n"
    planned.script(f"if done := target == 'design': write(CHANGE / 'design.md', {anew!r})")
    planned.flow("build", "design", exit=3)
    page = visit(planned, "change=demo&target=design")
    expect(page.locator(".diff .removed", has_text="My own line.")).to_be_visible()
    press(page, "Take the agent's version")
    expect(box(page, "design", "fresh")).to_be_visible()
    assert "Anew." in planned.read(DESIGN)

    brief = DESIGN.replace("design", "brief")
    planned.write(brief, planned.read(brief) + "\n## Open Questions\n\n- Which base?\n")
    box(page, "brief", "waiting").click()
    page.get_by_label("In your own words").fill("Decimal.")
    press(page, "Answer")
    expect(page.get_by_label("In your own words")).to_be_hidden()
    expect(box(page, "brief", "stale")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text("Recorded")
    assert "Decimal." in planned.read(DESIGN.replace("design.md", "decisions.jsonl"))


def test_markup_and_escapes_show_as_text(planned, visit):
    planned.write("openspec/changes/<b>x\x1b[1m/request.md", "A request.\n")
    planned.replace(TASKS, "Build one", f"Build one {MARKUP} \x1b[31m")
    planned.replace(SPEC, "it answers", f"it answers {MARKUP} ![a](a.png) [b](javascript:ran=1) \x1b[31m")
    planned.script(f"print({MARKUP + chr(27) + '[31m'!r}, flush=True)")
    shown = re.compile(re.escape(MARKUP) + r".*\\x1b\[31m")
    page = visit(planned)
    follow(page, r"<b>x\x1b[1m")
    expect(box(page, "brief", "missing")).to_be_visible()

    page.evaluate("location.hash = 'change=demo&target=specs'")
    expect(page.locator(".prose")).to_contain_text(shown)
    expect(page.locator(".box", has_text="task:1.1")).to_contain_text(shown)
    expect(page.locator("#root img, #root script, .prose a[href^=javascript]")).to_have_count(0)
    page.get_by_label("Target").select_option("")
    press(page, "Build")
    expect(page.get_by_role("log")).to_contain_text(MARKUP)
    expect(page.get_by_role("log")).to_contain_text("finished")
    follow(page, "Trace")
    expect(page.get_by_role("table")).to_contain_text(shown)
    assert page.evaluate("window.ran") is None


def test_a_build_is_stopped(approved, visit):
    approved.script("import time; time.sleep(300)")
    page = visit(approved, "change=demo")
    press(page, "Build")
    expect(box(page, "task:1.1", "working")).to_be_visible()
    press(page, "Stop")
    expect(page.get_by_role("log")).to_contain_text("finished: stopped")
    expect(box(page, "task:1.1", "missing")).to_be_visible()
