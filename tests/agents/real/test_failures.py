"""How each kind of failure ends, with each real program. None may leave a process behind."""

import contextlib
import os
import threading
import time
from pathlib import Path

import psutil
import pytest

from dodo_flow.agents.call import AgentFailedError
from dodo_flow.base.errors import CancelledError, LimitError, UsageError
from tests.agents.real.model_server import Drawl, Drop, Hang, Refuse, Say, Shell, Write
from tests.agents.real.programs import SETTINGS
from tests.support.desk import Desk, children_of_this_test

SPARE = {"use": "command", "run": ["echo", "From the spare."]}
# OpenCode would take over a minute to get through its own retries.
HURRY = {"retry-after-ms": 1}
OVERFLOWS = {
    "claude": Refuse(400, "prompt is too long: 250000 tokens > 200000 maximum", "invalid_request_error"),
    "codex": Refuse(400, "Your input exceeds the context window of this model.", "context_length_exceeded"),
    "gemini": Refuse(400, "The input token count (2000000) exceeds the maximum allowed.", "INVALID_ARGUMENT"),
}
OVERFLOWS |= {"opencode": OVERFLOWS["codex"], "acp": OVERFLOWS["gemini"]}


@pytest.fixture(autouse=True)
def nothing_is_left_running(model):
    yield
    assert children_of_this_test() == []


def failed_resume(program):
    """Gemini keeps no conversation whose first turn was ended while it waited for the model."""
    return ["crash"] if program == "gemini" else []


@contextlib.contextmanager
def when(condition, action):
    def wait_and_act():
        deadline = time.monotonic() + 90
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.1)
        # The programs save their conversation a moment after each step.
        time.sleep(1.5)
        action()

    thread = threading.Thread(target=wait_and_act, daemon=True)
    thread.start()
    yield
    thread.join()


def test_a_refused_login_stops_at_once_and_spends_nothing(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program] | {"fallback": ["spare"]}, "spare": SPARE})
    model.script.append(Refuse(401, "bad key", "authentication_error"))
    with pytest.raises(UsageError, match=r"login .* was refused"):
        desk.ask()
    assert (desk.outcomes, desk.calls.made) == (["login"], 0)


def test_an_unknown_model_stops_at_once_and_spends_nothing(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    model.script.append(Refuse(404, "model: nope not found", "not_found_error"))
    with pytest.raises(UsageError, match="could not start work"):
        desk.ask()
    assert (desk.outcomes, desk.calls.made) == (["crash"], 0)


def test_a_rate_limit_is_waited_out(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    model.script += [Refuse(429, "slow down", "rate_limit_error", HURRY, lambda: not desk.notes), Say("Written.")]
    assert desk.ask() == "Written."
    assert (desk.outcomes, desk.calls.made) == (["rate_limit", "done"], 1)


def test_an_overloaded_provider_gives_way_to_the_fallback(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program] | {"fallback": ["spare"]}, "spare": SPARE})
    model.script.append(Refuse(500, "broken", "api_error", HURRY))
    assert desk.ask() == "From the spare.\n"
    assert desk.outcomes == ["overload", "done"]


@pytest.mark.parametrize("program", ["claude", "codex", "gemini"])
def test_a_connection_that_breaks_in_mid_reply_is_waited_out(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    model.script += [Write("notes.md", "Half.\n"), Drop(lambda: not desk.notes), Say("Written.")]
    assert desk.ask() == "Written."
    assert desk.outcomes == ["overload", "done"]
    assert list(Path(os.environ["TMPDIR"]).glob("gemini-*.json")) == []


def test_gemini_is_reminded_after_an_empty_answer(model, repository):
    desk = Desk(repository, agents={"default": SETTINGS["gemini"]})
    model.plan = lambda prompt: [Say("Written." if desk.notes else "")]
    assert desk.ask() == "Written."
    assert desk.outcomes[0] == "unfinished"
    assert "empty" in desk.notes[0]


@pytest.mark.parametrize("program", ["claude", "codex"])
def test_a_reset_beyond_the_timeout_is_a_limit_at_once(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    refusal = Refuse(429, "Please try again in 2h.", "rate_limit_error", {"retry-after": 7200})
    if program == "codex":
        refusal = Refuse(429, "The usage limit has been reached", "usage_limit_reached")
        refusal.more = {"resets_at": int(time.time()) + 3 * 86400}
    model.script.append(refusal)
    with pytest.raises(LimitError, match="takes no calls until"):
        desk.ask()
    assert desk.outcomes == ["rate_limit"]


def test_opencode_does_not_sleep_out_a_usage_limit(model, repository):
    desk = Desk(repository, agents={"default": SETTINGS["opencode"] | {"fallback": ["spare"]}, "spare": SPARE})
    model.script.append(Refuse(429, "The usage limit has been reached", "usage_limit_reached", {"retry-after": 7200}))
    assert desk.ask() == "From the spare.\n"
    assert desk.outcomes == ["rate_limit", "done"]


@pytest.mark.parametrize("program", ["claude", "opencode"])
def test_a_spend_limit_gives_way_to_the_fallback(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program] | {"fallback": ["spare"]}, "spare": SPARE})
    said = "You have reached your specified API usage limits. You will regain access on 2999-01-01 at 00:00 UTC."
    model.script.append(Refuse(400, said, "invalid_request_error"))
    assert [desk.ask(), desk.ask(target="more")] == ["From the spare.\n"] * 2
    assert desk.outcomes == ["rate_limit", "done", "done"]


def test_a_long_streamed_reply_of_claudes_is_no_silence(model, repository):
    desk = Desk(repository, agents={"default": SETTINGS["claude"]}, limits={"silence": "5s"})
    model.script.append(Drawl("A long reply.", seconds=9))
    assert desk.ask() == "A long reply."
    assert desk.outcomes == ["done"]
    assert "stream_event" not in desk.history.transcript(desk.history.calls()[0]).events


def test_an_overflow_fails_the_attempt(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    model.script.append(OVERFLOWS[program])
    with pytest.raises(AgentFailedError, match="does not fit the context"):
        desk.ask()
    assert desk.outcomes == ["overflow"]


def test_a_silent_agent_is_ended_and_reminded(program, model, repository):
    # A program is silent while it starts, for a time that depends on how busy the machine is.
    began = time.monotonic()
    Desk(repository, agents={"default": SETTINGS[program]}).ask(target="warm-up")
    silence = f"{min(5 * (time.monotonic() - began) + 3, 60):.0f}s"
    desk = Desk(repository, agents={"default": SETTINGS[program]}, limits={"silence": silence, "timeout": "5m"})
    model.script += [Write("notes.md", "Half.\n"), Hang(), Say("Written.")]
    assert desk.ask("Write the notes on otters.") == "Written."
    assert desk.outcomes[1:] == ["silence", *failed_resume(program), "done"]
    assert model.heard("otters")
    assert model.heard("ended before the work was done")


def is_sleeping():
    with contextlib.suppress(psutil.Error):
        return any(child.cmdline() == ["sleep", "300"] for child in children_of_this_test())


def kill_the_agent():
    """The program that flow started, but none of the processes that it started in turn."""
    (guardian,) = (each for each in children_of_this_test() if each.ppid() == psutil.Process().pid)
    for program in guardian.children():
        if program.cmdline() != ["sleep", "300"]:
            program.kill()


def test_an_agent_killed_in_a_shell_tool_is_a_crash_and_the_next_attempt_resumes(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    repository.write("slow.sh", "sleep 300")
    model.script.append(Shell("sh slow.sh"))
    # Gemini works in a child process, which may see its tool end and ask the model again before it is ended too.
    model.plan = lambda prompt: [Say("Written.") if "Try again." in prompt else Hang()]
    with when(is_sleeping, kill_the_agent), pytest.raises(AgentFailedError):
        desk.ask("Write the notes on otters.", commands=["sh slow.sh"])
    assert children_of_this_test() == []
    assert desk.ask("Try again.", attempt=2) == "Written."
    assert desk.outcomes == ["crash", "done"]
    assert model.heard("otters")


def test_an_interrupted_call_is_resumed_by_the_next_run(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    model.script += [Write("notes.md", "Half of the otters.\n"), Hang(), Say("Written.")]
    with when(model.hanging.is_set, desk.cancel.set), pytest.raises(CancelledError):
        desk.ask()
    assert Desk(repository, agents={"default": SETTINGS[program]}).ask() == "Written."
    assert desk.outcomes == ["interrupted", *failed_resume(program), "done"]
    assert model.heard("Half of the otters.") != bool(failed_resume(program))


def test_a_lost_conversation_is_started_anew_with_what_was_said(program, model, repository):
    desk = Desk(repository, agents={"default": SETTINGS[program]})
    model.script += [Say("I wrote about otters."), Say("Mended.")]
    desk.ask()
    (call,) = desk.history.calls()
    call.session = call.session[:-6] + "abcdef"
    desk.history.update(call)
    assert desk.ask(attempt=2) == "Mended."
    assert model.heard("I wrote about otters.")
    assert desk.calls.made == 2
