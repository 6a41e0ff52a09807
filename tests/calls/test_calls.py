"""Waiting, falling back, reminding and resuming, with a program that replays prepared events."""

import threading
import time

import pytest

from dodo_flow.agents.call import AgentFailedError
from dodo_flow.base.errors import CancelledError, LimitError, UsageError
from dodo_flow.calls import conversation
from dodo_flow.calls.allowance import Allowance, Terms
from tests.support.desk import Desk, Verdict, children_of_this_test
from tests.support.replay import Replay, claude_fails, claude_says, claude_starts, codex_says

SPARE = {"use": "command", "run": ["echo", "From the spare."]}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(conversation, "_FIRST_PAUSE_SECONDS", 0.01)


@pytest.fixture
def replayed(folder, tmp_path):
    def make(*runs, use="claude", fallback=False, **settings):
        program = Replay(tmp_path / "program", *runs, use=use)
        agents = {"default": program.settings | {"fallback": ["spare"] * fallback}, "spare": SPARE}
        return Desk(folder, agents=agents, **settings), program

    return make


def command(folder, script, **settings):
    return Desk(folder, agents={"default": {"use": "command", "run": ["sh", "-c", script]}}, **settings)


def test_a_command_gets_the_prompt_and_its_environment(folder):
    folder.write("tools/agent", "#!/bin/sh\ncat; env | grep -A1 ^FLOW_ >&2; pwd").chmod(0o755)
    desk = Desk(folder, agents={"default": {"use": "command", "run": ["tools/agent"]}})
    assert desk.ask("Do it.\n", inputs=["a", "b"]) == f"Do it.\n{folder.root}\n"
    told = desk.history.transcript(desk.history.calls()[0]).stderr
    for line in ("CHANGE=demo", "TARGET=notes", "ROLE=writer", "MODE=create", "ATTEMPT=1", "INPUTS=a\nb"):
        assert f"FLOW_{line}\n" in told


def test_a_command_may_be_silent_and_is_never_called_again_unasked(folder):
    assert command(folder, "sleep 0.3", limits={"silence": "0.1s"}).ask() == ""
    for script, reason in (("echo rate limit 429 >&2; exit 3", "exited 3: rate limit"), ("echo fine", "JSON object")):
        desk = command(folder, script)
        with pytest.raises(AgentFailedError, match=reason):
            desk.review()
        assert desk.calls.made == 1


def test_a_missing_program_spends_nothing(folder):
    desk = Desk(folder, agents={"default": {"use": "claude", "run": ["no-such-agent"]}})
    with pytest.raises(UsageError, match="'no-such-agent' is not installed"):
        desk.ask()
    assert desk.history.calls() == []


def test_a_timeout_is_a_limit_and_leaves_no_process(folder):
    with pytest.raises(LimitError, match=r"limits\.timeout"):
        command(folder, "(sleep 60 &); sleep 60", limits={"timeout": "0.4s"}).ask()
    assert children_of_this_test() == []


@pytest.mark.slow
def test_a_rate_limit_is_waited_out_until_the_stated_time_and_is_not_a_call(replayed):
    desk, _ = replayed(claude_fails(429, "Try again in 0.8s"), claude_says("Done."), limits={"calls": 1})
    began = time.monotonic()
    assert desk.ask() == "Done."
    assert time.monotonic() - began > 0.8
    assert (desk.outcomes, desk.calls.made, desk.calls.usd) == (["rate_limit", "done"], 1, 0.5)


def test_a_reset_beyond_the_timeout_stops_at_once(replayed):
    desk, program = replayed(claude_fails(429, "Try again in 3h"))
    with pytest.raises(LimitError, match="takes no calls until"):
        desk.ask()
    assert program.runs == 1


def test_a_long_wait_inside_the_program_is_taken_over(replayed):
    retry = {"type": "system", "subtype": "api_retry", "retry_delay_ms": 600_000, "error_status": 429, "error": "x"}
    desk, _ = replayed(([retry], "sleep 60"), fallback=True)
    assert desk.ask() == "From the spare.\n"


def test_the_fallback_serves_every_target_until_the_reset(replayed):
    desk, program = replayed(claude_fails(529, "Overloaded. Try again in 1m"), fallback=True)
    assert [desk.ask(target=name) for name in "ab"] == ["From the spare.\n"] * 2
    assert program.runs == 1


def test_a_refused_login_stops_even_with_a_fallback(replayed):
    desk, _ = replayed(claude_fails(401, "Invalid API key"), fallback=True)
    with pytest.raises(UsageError, match="ANTHROPIC_API_KEY"):
        desk.ask()


def test_an_overflow_moves_down_the_fallback_list(replayed):
    desk, _ = replayed(claude_fails(400, "Prompt is too long"), fallback=True)
    assert desk.ask() == "From the spare.\n"


def test_a_conversation_that_overflows_is_started_afresh(replayed):
    desk, program = replayed(claude_says("One."), claude_fails(400, "Prompt is too long"), claude_says("Two."))
    desk.ask()
    assert desk.ask("Again.", attempt=2) == "Two."
    assert [program.option("--resume", run) for run in (1, 2, 3)] == [None, "s1", None]


def test_an_empty_turn_gets_two_reminders_and_no_more(replayed):
    desk, program = replayed(claude_says(" "))
    with pytest.raises(AgentFailedError, match="its turn was empty"):
        desk.ask("Write about otters.")
    assert (program.runs, desk.calls.made, program.option("--resume", 3)) == (3, 3, "s1")
    assert "otters" not in program.prompt(3)


@pytest.mark.slow
def test_silence_ends_the_program_and_gets_a_reminder(replayed):
    desk, _ = replayed((claude_starts(), "sleep 60"), claude_says("Done."), limits={"silence": "1s"})
    assert desk.ask() == "Done."
    assert desk.outcomes == ["silence", "done"]


def test_a_reply_that_misses_the_schema_is_told_why(replayed):
    desk, program = replayed(codex_says('{"verdict": "ok"}'), codex_says('{"verdict": "pass"}'), use="codex")
    assert desk.review() == Verdict("pass")
    assert "$.verdict" in program.prompt(2)
    assert program.option("--sandbox", 2) == "read-only"


def test_a_retry_resumes_and_is_charged_only_its_own_share(replayed):
    desk, program = replayed(claude_says("One.", 0.5), claude_says("Two.", 0.75), claude_says("New.", 0.5, "s2"))
    for attempt in (1, 2, 1):
        desk.ask(attempt=attempt)
    assert [program.option("--resume", run) for run in (1, 2, 3)] == [None, "s1", None]
    assert [call.usd for call in desk.history.calls()] == [0.5, 0.25, 0.5]


def test_a_retry_in_another_workspace_is_given_the_earlier_prompt_and_output(replayed, tmp_path):
    desk, program = replayed(claude_says("I chose otters."))
    desk.ask("The role.\n\nOnly said once.")
    desk.place.top = tmp_path
    desk.ask("The role.\n\nA finding.", attempt=2, cwd=tmp_path)
    assert program.option("--resume", 2) is None
    assert "> Only said once." in program.prompt(2)
    assert "> I chose otters." in program.prompt(2)
    assert program.prompt(2).count("The role.") == 1


@pytest.mark.parametrize("use", ["claude", "command"])
def test_a_retry_says_that_the_work_is_still_there_and_quotes_nothing_that_it_says_again(replayed, use):
    desk, program = replayed(claude_says("Done."), use=use)
    desk.ask("The role.\n\nHow to ask a question.\n")
    desk.ask("The role.\n\nHow to ask a question.\n\nA finding.\n", attempt=2)
    assert program.prompt(2).count("How to ask a question.") == 1
    assert ["still in the workspace" in program.prompt(run) for run in (1, 2)] == [False, True]


def test_a_crashed_call_is_taken_up_again_only_for_the_same_work(replayed):
    desk, program = replayed((claude_says("Half.", is_error=True), "exit 1"))
    for prompt in ("Otters.", "Otters.", "Beavers."):
        with pytest.raises(AgentFailedError):
            desk.ask(prompt)
    assert [program.option("--resume", run) for run in (1, 2, 3)] == [None, "s1", None]
    assert program.prompt(3) == "Beavers."


def test_secrets_reach_no_prompt_reply_or_log(folder, monkeypatch):
    monkeypatch.setenv("SHOP_API_TOKEN", 'tok-"0123456789')
    monkeypatch.setenv("DATABASE_URL", "postgres://shop:hunter2hunter2@db/shop")
    script = 'cat > seen; echo "$SHOP_API_TOKEN $OWN_KEY"; echo "$DATABASE_URL" >&2; exit $((2 - FLOW_ATTEMPT))'
    agent = {"use": "command", "run": ["sh", "-c", script], "env": {"OWN_KEY": "own-0123456789"}}
    desk = Desk(folder, agents={"default": agent})
    with pytest.raises(AgentFailedError, match=r"shop:\[redacted DATABASE_URL\]@db"):
        desk.ask()
    reply = desk.ask('It said tok-"0123456789 and, in JSON, tok-\\"0123456789.', attempt=2)
    assert reply == "[redacted SHOP_API_TOKEN] [redacted OWN_KEY]\n"
    log = folder.root / ".git/flow/history.sqlite"
    for secret in (b"0123456789", b"hunter2"):
        assert secret not in log.read_bytes() + folder.read("seen").encode()
    assert log.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_docker_is_given_no_secret_on_its_command_line_and_is_told_to_remove_what_timed_out(folder, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", "tok-0123456789")
    log = folder.root / "docker.log"
    docker = folder.write("docker", f'#!/bin/sh\necho "$@" >> {log}; case "$*" in *=agent*) sleep 60;; esac')
    docker.chmod(0o755)
    sandbox = {"use": "docker", "image": "tools", "run": [str(docker)], "env": ["APP_TOKEN"]}
    agents = {"default": {"use": "command", "run": ["agent"]}}
    with pytest.raises(LimitError):
        Desk(folder, agents=agents, sandbox=sandbox, limits={"timeout": "1s"}).ask()
    _, run, remove = (line.split() for line in log.read_text().splitlines())
    assert {"--read-only", "--env=APP_TOKEN", f"--name={remove[-1]}"} <= set(run)
    assert remove[:2] == ["rm", "--force"]
    assert "0123456789" not in log.read_text()


def test_a_sandbox_that_is_not_there_stops_the_call(folder):
    for program, reason in (("no-such-bwrap", "not installed"), ("false", "does not start")):
        desk = command(folder, "touch ran", sandbox={"use": "bubblewrap", "run": [program]})
        with pytest.raises(UsageError, match=reason):
            desk.ask()
    assert not folder.exists("ran")
    assert desk.history.calls() == []


@pytest.mark.slow
def test_silence_goes_to_the_fallback_at_once_and_with_time_of_its_own(replayed):
    desk, _ = replayed((claude_starts(), "sleep 60"), fallback=True, limits={"silence": "1s", "timeout": "5s"})
    assert desk.ask() == "From the spare.\n"
    assert desk.outcomes == ["silence", "done"]
    first, second = desk.history.calls()
    assert second.deadline > first.deadline + 0.9


@pytest.mark.parametrize(("status", "overage"), [(529, True), (529, False), (429, True)])
def test_a_subscriptions_reset_time_is_not_taken_for_that_of_another_refusal(replayed, status, overage):
    limit = {"status": "rejected", "isUsingOverage": overage, "resetsAt": time.time() + 3 * 86400}
    events, then = claude_fails(status, "Not now")
    desk, _ = replayed(([{"type": "rate_limit_event", "rate_limit_info": limit}, *events], then), claude_says("Done."))
    assert desk.ask() == "Done."


@pytest.fixture
def allowance(tmp_path):
    Allowance(tmp_path).write(Terms(slots=1, calls=10, usd=10, since=0))
    return tmp_path


@pytest.mark.slow
def test_an_unattended_run_outwaits_a_usage_limit_and_says_so(replayed, allowance):
    runs = claude_fails(429, "Try again in 3s"), claude_says("Done.")
    desk, _ = replayed(*runs, limits={"timeout": "2s"}, allowance=allowance)
    assert desk.ask() == "Done."
    assert "waiting until" in desk.notes[-1]


def test_an_unattended_run_waits_no_longer_than_it_may(replayed, allowance):
    desk, _ = replayed(claude_fails(429, "Try again in 3d"), allowance=allowance)
    with pytest.raises(LimitError, match=r"past run\.wait"):
        desk.ask()


@pytest.mark.slow
def test_a_run_that_winds_down_stops_waiting(replayed, allowance):
    closed = Terms(slots=1, calls=10, usd=10, since=0, closed=True)
    desk, _ = replayed(claude_fails(429, "Try again in 5h"), allowance=allowance)
    threading.Timer(1, Allowance(allowance).write, [closed]).start()
    with pytest.raises(CancelledError):
        desk.ask()
