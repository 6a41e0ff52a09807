"""One stream of events feeds the terminal, `--json` and the user's hooks."""

import json

import pytest

pytestmark = pytest.mark.slow


def test_hooks_hear_each_event_with_values_that_stay_text(scenario, tmp_path):
    log = f'echo "$FLOW_EVENT $FLOW_TARGET" >> {tmp_path}/log; cat >> {tmp_path}/json'
    scenario.start(hooks={name: [log] for name in ("before", "after", "state", "waiting", "error", "finish")})
    scenario.script("""
        if done := target == "proposal":
            print(json.dumps({"status": "question", "question": "$(touch pwned) `touch pwned`?"}))
    """)
    lines = scenario.flow("build", "--json", exit=3).stdout.splitlines()
    heard = [line.strip() for line in (tmp_path / "log").read_text().splitlines()]
    assert heard == ["before brief", "after brief", "state", "before proposal", "waiting proposal", "finish"]
    assert "$(touch pwned)" in json.loads((tmp_path / "json").read_text().splitlines()[-2])["message"]
    assert not scenario.exists("pwned")
    logged = [(each["kind"], each["target"]) for each in scenario.json("log", "--builds")["events"]]
    assert logged[-2:] == [("waiting", "proposal"), ("finished", "")]
    assert json.loads(lines[-1]) == {
        "kind": "finished",
        "change": "demo",
        "target": "",
        "message": "specifying",
        "exit": 3,
    }


def test_a_before_hook_adds_context_or_vetoes(scenario):
    veto = {"run": "echo frozen; exit 1", "targets": ["prop*"]}
    scenario.start(hooks={"before": ["echo Ticket 7 is urgent", veto]})
    assert "frozen" in scenario.flow("build", exit=1).stderr
    assert scenario.calls() == ["brief"]
    assert "Ticket 7 is urgent" in scenario.last_prompt("brief")


def test_a_notification_that_fails_or_hangs_fails_nothing(scenario):
    scenario.start(hooks={"after": ["exit 9", {"run": "sleep 60", "timeout": "0.2s"}]})
    said = scenario.flow("build", "brief").stdout
    assert "exited 9" in said
    assert "ran over 0.2s" in said
