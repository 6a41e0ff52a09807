"""Each adapter reads its program's events, and tells the kinds of failure apart."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from dodo_flow.agents import replies
from dodo_flow.agents.adapter import Invocation, last_words
from dodo_flow.agents.adapters.acp import Errand
from dodo_flow.agents.adapters.acp_client import permits
from dodo_flow.agents.call import Request, Usage
from dodo_flow.agents.choice import Agent
from dodo_flow.agents.failures import classify, stated_wait
from dodo_flow.agents.programs import ADAPTERS
from dodo_flow.agents.site import Site
from dodo_flow.base.process import Finished
from tests.support.desk import Verdict
from tests.support.project import shared
from tests.support.replay import claude_says, claude_starts, codex_says


def adapter_for(use):
    fields = dict.fromkeys(("change", "change_dir", "target", "role", "prompt"), "")
    request = Request(**fields, mode="create", attempt=1, cwd=Path(), env={}, inputs=[], outputs=[])
    return ADAPTERS[use](
        Invocation(
            request=request, agent=Agent(name=use), site=Site(checkout=Path(), top=Path(), root=Path()), scratch=Path()
        )
    )


def read(use, lines, exit_code=0):
    adapter = adapter_for(use)
    for line in lines:
        adapter.hear(line if isinstance(line, str) else json.dumps(line))
    adapter.conclude(Finished(exit_code, "", "", 0))
    return adapter.turn


def recorded(name):
    streams = shared("reference/agent-streams")
    exit_code = json.loads((streams / "exit-codes.json").read_text())[f"{name}.jsonl"]
    return read(name.partition("/")[0], (streams / f"{name}.jsonl").read_text().splitlines(), exit_code)


@pytest.mark.parametrize("use", ["claude", "codex", "opencode", "gemini"])
def test_a_recorded_success_gives_its_text_session_and_tokens(use):
    turn = recorded(f"{use}/success")
    assert (turn.outcome, turn.text, turn.used_tools) == ("done", "Done.", True)
    assert turn.usage == Usage(300, 60)
    assert turn.session
    assert bool(turn.usd) == ADAPTERS[use].reports_cost


@pytest.mark.parametrize(
    ("outcome", "names"),
    [
        ("login", "claude/error-401 codex/error-401 opencode/error-401 gemini/error-401"),
        ("rate_limit", "claude/error-429-retries codex/error-429 opencode/error-429 gemini/error-429"),
        ("overload", "claude/error-500 codex/error-500 opencode/server-down gemini/server-down"),
        ("overflow", "claude/error-context codex/error-context opencode/error-context gemini/error-context"),
        ("unfinished", "claude/error-max-turns opencode/denied-stops-early"),
        ("crash", "claude/sigint"),
        ("done", "claude/structured codex/success-with-warning opencode/error-context-recovered gemini/denied"),
    ],
)
def test_recorded_streams_end_as_they_should(outcome, names):
    assert {name: recorded(name).outcome for name in names.split()} == dict.fromkeys(names.split(), outcome)


STEP = {"reason": "stop", "tokens": {"input": 5, "output": 1, "reasoning": 1, "cache": {"read": 3, "write": 2}}}
STATS = {"total_tokens": 12, "input_tokens": 10, "output_tokens": 1, "cached": 3}


@pytest.mark.parametrize(
    ("use", "events", "usage"),
    [
        ("claude", claude_says("Done."), Usage(1000, 100)),
        ("codex", codex_says("Done.", 10, cached=3), Usage(7, 100_000, 3)),
        (
            "opencode",
            [{"type": "text", "part": {"text": "Done."}}, {"type": "step_finish", "part": STEP}],
            Usage(7, 2, 3),
        ),
        (
            "gemini",
            [
                {"type": "message", "role": "assistant", "content": "Done."},
                {"type": "result", "status": "success", "stats": STATS},
            ],
            Usage(7, 2, 3),
        ),
    ],
)
def test_noise_and_unknown_events_are_passed_over(use, events, usage):
    noise = ["A warning", "[1]", "{", {"type": "new"}, {}, {"type": "assistant"}, {"type": "item.completed", "item": 1}]
    turn = read(use, [*noise, *events, *noise])
    assert (turn.outcome, turn.text, turn.usage) == ("done", "Done.", usage)


def test_a_stream_with_no_end_is_never_a_success():
    assert [read("claude", claude_starts(), code).outcome for code in (0, 137)] == ["unfinished", "crash"]


@pytest.mark.parametrize(
    ("complaint", "status"),
    [("The model returned an empty response.", "error"), ("Loop detected, stopping", "success")],
)
def test_a_turn_that_gemini_cuts_off_is_unfinished_and_says_why(complaint, status):
    turn = read(
        "gemini", [{"type": "error", "message": complaint}, {"type": "result", "status": status, "stats": STATS}]
    )
    assert (turn.outcome, turn.detail, turn.usage) == ("unfinished", complaint, Usage(7, 2, 3))


def test_every_text_of_opencodes_last_step_is_its_reply():
    texts = [{"type": "text", "part": {"text": text}} for text in ("Earlier.", '{"verdict": "fail"}', "That is all.")]
    turn = read("opencode", [texts[0], {"type": "step_start"}, *texts[1:], {"type": "step_finish", "part": STEP}])
    assert turn.text == '{"verdict": "fail"}\nThat is all.'


def test_an_empty_account_is_not_waited_for_as_a_rate_limit():
    data = {"message": "You exceeded your current quota", "statusCode": 429, "responseBody": '"insufficient_quota"'}
    assert read("opencode", [{"type": "error", "error": {"name": "APIError", "data": data}}], 1).outcome == "login"


@pytest.mark.parametrize(("code", "outcome"), [(-32000, "login"), (-32003, "rate_limit"), (-32004, "overload")])
def test_an_acp_error_is_known_by_its_code(code, outcome):
    assert read("acp", [{"sessionUpdate": "failed", "code": code, "message": "No."}]).outcome == outcome


def test_a_cut_off_claude_has_used_each_message_once():
    messages = [{"id": name, "content": [], "usage": {"input_tokens": 10, "output_tokens": 1}} for name in "aab"]
    assert read("claude", [{"type": "assistant", "message": each} for each in messages]).usage == Usage(20, 2)


def test_long_last_words_do_not_start_in_the_middle_of_a_secret():
    assert last_words(Finished(1, "", f"key-{'7' * 2000} was refused", 0)) == "it exited 1: was refused"


def test_a_reset_time_in_a_header_is_kept():
    data = {"message": "slow down", "statusCode": 429, "responseHeaders": {"retry-after": "90"}}
    assert read("opencode", [{"type": "error", "error": {"name": "APIError", "data": data}}], 1).retry_after == 90


@pytest.mark.parametrize(
    ("message", "status", "outcome"),
    [
        ("Your credit balance is too low", 400, "login"),
        ("insufficient_quota", 429, "login"),
        ("Not logged in · Please run /login", None, "login"),
        ("Overloaded", 529, "overload"),
        ("You've hit your weekly limit", None, "rate_limit"),
        ("model not found", 404, "crash"),
        ("models/gemini-9 is not found", None, "crash"),
        ("model: nope not found", 500, "crash"),
        ("Your workspace is out of credits. Add credits to continue.", None, "login"),
        ("You hit your spend cap set by the owner of your workspace.", None, "login"),
        ("[API Error: terminated]", None, "overload"),
        ("TypeError at line 429", None, "crash"),
    ],
)
def test_failures_are_told_apart(message, status, outcome):
    assert classify(message, status) == outcome


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Please try again in 2m30s.", 150),
        ("Please retry in 34.5s", 34.5),
        ("Try again in 1 day 2 hours 5 minutes.", 93_900),
        ("resets 3pm (UTC)", 3 * 3600 + 60),
        ("resets 11:29am (UTC)", 23.5 * 3600),
        ("Try again at Jan 5th, 2027 12:59 PM (UTC).", 3 * 86400 + 3600),
        ("resets 3pm (Nowhere/Land)", None),
        ("try again in a moment", None),
    ],
)
def test_a_stated_reset_time_is_understood(message, seconds):
    assert stated_wait(message, datetime(2027, 1, 2, 12, tzinfo=UTC)) == seconds


@pytest.mark.parametrize(
    "text",
    [
        '{"verdict": "fail"}',
        'Braces {like these} are prose.\n```json\n{"verdict": "fail", "findings": []}\n```\nThanks.',
        'It is not {"verdict": "pass"}, but {"verdict": "fail", "extra": {"verdict": "pass"}}',
        '```json\n{"verdict": "FAIL", "findings": null}\n```\nIt returns `{}` where {"due": 1} is expected.',
    ],
)
def test_the_last_json_object_is_the_reply(text):
    assert replies.parse(text, Verdict) == Verdict("fail")


@pytest.mark.parametrize(
    "text",
    [
        "pass",
        '{"verdict": "fine"}',
        '{"verdict": "pass"} or rather {"verdict": "fail", "findings": [',
        '{"a":' * 5000,
        'Not {"verdict": "pass"}, but {"result": "fail"}.',
        'Not this:\n{"verdict": "pass"}\nBut this:\n{"result": "fail"}',
    ],
    ids=range(6),
)
def test_a_broken_reply_is_never_read_as_a_pass(text):
    with pytest.raises(replies.UnusableReplyError):
        replies.parse(text, Verdict)


def test_half_a_surrogate_pair_in_a_reply_can_be_stored():
    assert replies.parse(r'{"verdict": "fail", "findings": ["cuts \ud83d"]}', Verdict).findings == ["cuts ?"]


@pytest.mark.parametrize(
    ("call", "allowed"),
    [
        ({"kind": "read", "locations": [{"path": "src/a.py"}]}, True),
        ({"kind": "read", "locations": [{"path": "../elsewhere"}]}, False),
        ({"kind": "edit", "locations": [{"path": "notes.md"}]}, True),
        ({"kind": "edit", "locations": [{"path": "src/a.py"}]}, False),
        ({"kind": "edit"}, False),
        ({"kind": "execute", "rawInput": {"command": "pytest -q tests 2>&1"}}, True),
        ({"kind": "execute", "rawInput": {"command": "pytest -q; touch a"}}, False),
        ({"kind": "execute", "rawInput": {"command": "pytest -q $(touch a)"}}, False),
        ({"kind": "execute", "title": f"cd '{Path.cwd()}/src' && pytest -q"}, True),
        ({"kind": "execute", "title": "cd .. && pytest -q"}, False),
        ({"kind": "execute", "title": "cd ~ && pytest -q"}, False),
        ({"kind": "fetch"}, False),
    ],
)
def test_an_acp_agent_is_granted_only_what_its_role_needs(call, allowed):
    assert permits(Errand([], None, None, ["notes.md"], ["pytest -q"]), call) == allowed


@pytest.mark.parametrize("use", ["claude", "acp", "command"])
def test_whatever_may_be_claude_is_told_not_to_attach_the_files_that_a_prompt_names(use):
    assert adapter_for(use).environment()["CLAUDE_CODE_DISABLE_FILE_MENTIONS"] == "1"


def test_an_agent_that_was_killed_is_not_taken_for_one_that_could_not_start():
    assert read("opencode", [{"type": "step_start"}], exit_code=137).worked
    assert not read("opencode", [], exit_code=1).worked
