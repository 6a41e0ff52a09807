"""The real Claude Code on the page, with a scripted model behind it."""

import json
import threading

import pytest

from tests.agents.real.model_server import Say, Write
from tests.agents.real.programs import SETTINGS, scripted_model, skip_unless_installed
from tests.support.sflow import CHANGE
from tests.web.browsing import box, expect, follow, press

QUESTION = {"status": "question", "question": "Which base?", "options": ["ten", "two"], "recommendation": "ten"}


@pytest.fixture
def model(monkeypatch, tmp_path_factory):
    skip_unless_installed()
    with scripted_model(monkeypatch, tmp_path_factory.mktemp("tmp")) as server:
        yield server


def test_its_question_its_output_and_its_cost_are_on_the_page(model, scenario, visit):
    scenario.start(["one"], agents={"default": SETTINGS["claude"]})
    model.script += [Say(json.dumps(QUESTION))]
    page = visit(scenario, "change=demo")
    press(page, "Build")
    expect(page.get_by_role("log")).to_contain_text("finished: waiting for you")
    box(page, "brief", "waiting").press("Enter")
    expect(page.get_by_role("group", name="Your decision")).to_contain_text("Which base?")
    press(page, "two")
    expect(page.get_by_role("status")).to_contain_text("Recorded")

    # The model holds its last words back, so what the page shows until then was streamed.
    was_shown = threading.Event()
    model.script += [Write(f"{CHANGE}/brief.md", "# Brief\n\none() SHALL return 1, in base two.\n")]
    model.plan = lambda _: (
        was_shown.wait(120) and [Say(json.dumps(QUESTION) if scenario.exists(f"{CHANGE}/brief.md") else "Written.")]
    )
    press(page, "Build")
    expect(page.get_by_role("log").locator(".output", has_text="brief.md")).to_be_visible()
    expect(box(page, "brief", "working")).to_be_visible()
    was_shown.set()
    expect(box(page, "brief", "fresh")).to_be_visible()
    expect(box(page, "proposal", "waiting")).to_be_visible()

    cost = scenario.json("cost")["total"]
    assert cost["usd"] >= 0.01
    expect(page.locator(".bar")).to_contain_text(f"{cost['calls']} calls, ${cost['usd']:.2f}")
    follow(page, "Timeline")
    expect(page.get_by_role("listitem")).to_have_count(cost["calls"])
