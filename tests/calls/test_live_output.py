"""What an agent says reaches listeners while it works, and they can do the call no harm."""

import json
import threading
from pathlib import Path

import pytest

from dodo_flow.agents.adapter import Invocation
from dodo_flow.agents.choice import Agent
from dodo_flow.agents.programs import ADAPTERS
from dodo_flow.agents.site import Site
from dodo_flow.calls import narration
from dodo_flow.calls.narration import LEFT_OUT, LONGEST_LINE, MOST_LINES, Narrator
from tests.support.desk import Desk
from tests.support.fleet import Fleet
from tests.support.project import shared


def desk_for(project, script, emit):
    return Desk(project, emit=emit, agents={"default": {"use": "command", "run": ["sh", "-c", script]}})


def told(pieces, secrets=None, narrator=None):
    heard = []
    with (narrator or Narrator()).following(heard.append, secrets or {}) as narrate:
        for piece in pieces:
            narrate(piece)
    return "\n".join(heard).splitlines()


@pytest.mark.parametrize("use", ["claude", "codex", "opencode", "gemini"])
def test_a_recorded_stream_tells_its_tool_call_and_its_words(use, repository):
    adapter = ADAPTERS[use](
        Invocation(
            request=Desk(repository).request(""),
            agent=Agent(name=use),
            site=Site(checkout=Path(), top=Path(), root=Path()),
            scratch=Path(),
        )
    )
    lines = shared(f"reference/agent-streams/{use}/success.jsonl").read_text().splitlines()
    tool, *_, words = told(map(adapter.hear, lines))
    assert (tool[:2], tool[-3:], words) == ("> ", ".md", "Done.")


def test_words_arrive_before_the_agent_ends(repository):
    script = "echo thinking; until test -f heard; do sleep 0.05; done; echo done"
    desk = desk_for(repository, script, lambda event: repository.write("heard", event.kind))
    assert desk.ask() == "thinking\ndone\n"
    assert repository.read("heard") == "output"


def test_a_listener_that_hangs_or_fails_does_not_touch_the_call(repository):
    released = threading.Event()
    for emit in (lambda event: released.wait(), lambda event: 1 / 0):
        assert desk_for(repository, "echo fine", emit).ask() == "fine\n"
    released.set()


def test_a_secret_is_masked_even_in_pieces_in_lines_or_at_the_cut():
    secrets = {"API_KEY": "sk-0123456789", "SIGNING_KEY": "first-half-of-it\nsecond-half-of-it"}
    padding = "x" * (LONGEST_LINE - 9)
    lines = told(["use sk-012", "3456789\n", secrets["SIGNING_KEY"], f"\n{padding}sk-0123456789"], secrets)
    assert lines == ["use [redacted API_KEY]", *["[redacted SIGNING_KEY]"] * 2, f"{padding}[redacte…"]


def test_a_flood_is_cut_to_its_latest_lines():
    assert told(["".join(f"{n}\n" for n in range(9999))]) == [LEFT_OUT, *map(str, range(9999 - MOST_LINES, 9999))]


def test_all_the_calls_of_a_run_share_one_bound(monkeypatch):
    monkeypatch.setattr(narration, "_MOST_CHARACTERS", 150)
    narrator = Narrator()
    assert [told(["words"], narrator=narrator) for _ in range(3)] == [["words"], [LEFT_OUT], []]


@pytest.mark.slow
def test_only_the_json_lines_of_a_build_carry_it(tmp_path):
    fleet = Fleet(tmp_path / "project")
    for name in ("plain", "lines"):
        fleet.plan(name, also="echo pondering")
    assert "pondering" not in fleet.flow("build", "-c", "plain", "--afk=1").output
    events = map(json.loads, fleet.flow("build", "-c", "lines", "--afk=1", "--json").stdout.splitlines())
    assert {"kind": "output", "change": "lines", "target": "task:1.1", "message": "pondering"} in events
