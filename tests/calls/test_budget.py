"""Limits on calls and dollars hold across runs, threads and crashes, and the history says what was spent."""

import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dodo_flow.base.errors import LimitError, UsageError
from dodo_flow.calls.allowance import Allowance, Terms
from tests.support.desk import Desk
from tests.support.project import SOURCE
from tests.support.replay import Replay, claude_says, claude_starts, codex_says

FREE = {"default": {"use": "command", "run": ["true"]}}


def answered(desks):
    def ask(numbered):
        try:
            return numbered[1].ask(target=f"task:{numbered[0]}") is not None
        except LimitError:
            return False

    with ThreadPoolExecutor(len(desks)) as pool:
        return sum(pool.map(ask, enumerate(desks)))


def test_parallel_runs_share_the_limit_on_calls(folder):
    assert answered([Desk(folder, agents=FREE, limits={"calls": 3}) for _ in range(8)]) == 3


def test_parallel_calls_stop_at_the_dollar_limit(folder, tmp_path):
    program = Replay(tmp_path / "program", (claude_says("Done.", usd=1), "sleep 0.2"))
    assert answered([Desk(folder, agents={"default": program.settings}, limits={"usd": 3}) for _ in range(8)]) == 3
    assert sum(float(program.option("--max-budget-usd", run)) for run in (1, 2, 3)) <= 3


def dear_codex(tmp_path, then="sleep 0.3"):
    """Each call uses 1.1 million tokens, and says so only at its end."""
    return {"default": Replay(tmp_path / "program", (codex_says("Done."), then), use="codex").settings}


@pytest.mark.slow
def test_the_cost_of_a_plan_does_not_let_dear_tasks_start_together(folder, tmp_path):
    settings = {"agents": dear_codex(tmp_path), "prices": {"default": {"input": 10, "output": 100}}}
    Desk(folder, **settings | {"prices": {"default": {"input": 0.01, "output": 0}}}).ask(role="planner")
    assert answered([Desk(folder, **settings) for _ in range(6)]) == 1


def test_a_run_does_not_let_dear_changes_start_together(folder, tmp_path):
    Allowance(tmp_path).write(Terms(slots=6, calls=100, usd=25, since=0))
    settings = {"agents": dear_codex(tmp_path), "prices": {"default": {"input": 10, "output": 100}}}
    with ThreadPoolExecutor(6) as pool:
        asked = [pool.submit(Desk(folder, allowance=tmp_path, **settings).ask, change=name) for name in "abcdef"]
    assert [type(each.exception()) for each in asked].count(LimitError) == 5


@pytest.mark.slow
def test_with_no_price_tokens_bound_parallel_calls_to_within_one(folder, tmp_path):
    agents = dear_codex(tmp_path)
    assert answered([Desk(folder, agents=agents) for _ in range(16)]) == 10
    with pytest.raises(LimitError, match="10,000,000 tokens"):
        Desk(folder, agents=agents).ask()


def test_calls_run_side_by_side_once_their_cost_is_known(folder, tmp_path):
    until_all_have_started = "while [ $n != 1 ] && [ ! -d run-5 ]; do sleep 0.05; done"
    settings = {"agents": dear_codex(tmp_path, until_all_have_started), "limits": {"timeout": "20s"}}
    desks = [Desk(folder, prices={"default": {"input": 1, "output": 1}}, **settings) for _ in range(5)]
    assert answered(desks) == 5
    _, *rest = desks[0].history.calls()
    assert max(call.started for call in rest) < min(call.started + call.seconds for call in rest)


def test_cached_tokens_count_a_tenth(folder, tmp_path):
    program = Replay(tmp_path / "program", codex_says("Done.", cached=1_000_000), use="codex")
    desks = [Desk(folder, agents={"default": program.settings}, limits={"tokens": 500_000}) for _ in range(4)]
    assert answered(desks) == 3


def test_a_call_that_outgrows_its_share_goes_on_while_the_change_has_money(folder, tmp_path):
    spent = claude_says("", usd=2, is_error=True, terminal_reason="budget_exhausted")
    program = Replay(tmp_path / "program", spent, claude_says("Done.", usd=3))
    desk = Desk(folder, agents={"default": program.settings}, limits={"usd": 8})
    assert (desk.ask(), desk.calls.usd, program.option("--resume", 2)) == ("Done.", 3, "s1")


def test_watching_spends_only_a_quarter(folder):
    assert answered([Desk(folder, agents=FREE, limits={"calls": 8}, watching=True) for _ in range(4)]) == 2
    assert Desk(folder, agents=FREE, limits={"calls": 8}).ask() == ""


def test_an_archived_change_leaves_its_name_a_fresh_budget(folder):
    desk = Desk(folder, agents=FREE, limits={"calls": 1})
    desk.ask()
    desk.history.retire("demo")
    desk.ask()
    assert len(desk.history.calls()) == 2


def test_a_call_that_flow_did_not_survive_still_counts(folder, tmp_path):
    kill_flow = "sleep 0.5; kill -9 $FLOW_PID; sleep 60"
    agents = {"default": Replay(tmp_path / "program", (claude_starts(), kill_flow)).settings}
    code = f"""
import os, pathlib
from tests.support.desk import Desk
from types import SimpleNamespace
os.environ["FLOW_PID"] = str(os.getpid())
Desk(SimpleNamespace(root=pathlib.Path({str(folder.root)!r})), agents={agents!r}, limits={{"usd": 1}}).ask()
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=SOURCE).returncode == -9
    desk = Desk(folder, agents=agents, limits={"usd": 1})
    with pytest.raises(LimitError, match=r"\$1"):
        desk.ask()
    assert [(call.outcome, call.session) for call in desk.history.calls()] == [("interrupted", "s1")]


def test_a_cost_comes_from_the_price_table_or_is_unknown(folder, tmp_path):
    program = Replay(tmp_path / "program", codex_says("Done.", cached=500_000), use="codex")
    agents = {"default": program.settings | {"model": "big#high"}}
    priced = Desk(folder, agents=agents, prices={"big": {"input": 2, "output": 10, "cached": 0.2}})
    unpriced = Desk(folder, agents=agents)
    priced.ask()
    unpriced.ask()
    assert (priced.calls.usd, unpriced.calls.usd) == (pytest.approx(2.1), None)


def test_a_reported_cost_of_nothing_for_real_work_is_unknown(folder, tmp_path):
    desk = Desk(folder, agents={"default": Replay(tmp_path / "program", claude_says("Done.", usd=0)).settings})
    desk.ask()
    assert desk.calls.usd is None


def test_pruning_drops_old_text_and_keeps_the_accounts(folder):
    desk = Desk(folder, agents=FREE, limits={"calls": 2})
    desk.ask("old " * 100_000)
    desk.ask("new")
    assert desk.history.prune(before=time.time(), dry_run=True) == 400_003
    assert desk.history.prune(before=0, keep_bytes=1000) == 400_000
    assert [bool(desk.history.transcript(call)) for call in desk.history.calls()] == [False, True]
    assert (folder.root / ".git/flow/history.sqlite").stat().st_size < 100_000
    with pytest.raises(LimitError):
        desk.ask()


def test_a_damaged_or_newer_history_is_refused_by_name(folder):
    desk = Desk(folder, agents=FREE)
    desk.ask()
    file = folder.root / ".git/flow/history.sqlite"
    sqlite3.connect(file).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(UsageError, match="newer flow"):
        desk.ask()
    file.write_text("not a database" * 100)
    with pytest.raises(UsageError, match=r"history\.sqlite cannot be used"):
        desk.ask()


@pytest.fixture
def spent(repository, tmp_path):
    agents = {"default": Replay(tmp_path / "program", claude_says("Done.")).settings, "review": FREE["default"]}
    desk = Desk(repository, agents=agents)
    desk.ask("Write the design.", target="design")
    desk.calls.record_saved("proposal", "fresh")
    desk.ask("Review it.", mode="revise", target="review", role="code-reviewer")
    for reason in ("fresh", "fresh", "restored"):
        desk.calls.record_saved("design", reason)
    return repository


def test_cost_adds_up_each_way_and_never_calls_the_unknown_free(spent):
    report = spent.json("cost")
    assert [report["total"][key] for key in ("calls", "saved", "usd", "known_usd")] == [2, 2, None, 0.5]
    assert [(row["name"], row["usd"]) for row in report["by"]["model"]] == [("small", 0.5), ("command", None)]
    said = spent.flow("cost", "--by", "role").stdout
    assert "$0.50 + unknown" in said
    assert "$0.00\n" not in said


def test_log_lists_calls_and_shows_what_was_said(spent):
    assert [call["target"] for call in spent.json("log", "--role", "code-reviewer")["calls"]] == ["review"]
    assert "2 calls; freshness saved 2" in spent.flow("log").stdout
    assert "Write the design.\n\n--- Output\nDone." in spent.flow("log", "design", "--last").stdout
    assert "Did you mean 'design'?" in spent.flow("log", "desing", exit=2).stderr


def test_reports_need_no_history_and_create_none(repository):
    assert repository.json("cost")["total"]["calls"] == 0
    assert "no call yet" in repository.flow("log", "--last", exit=2).stderr
    assert not repository.exists(".git/flow")
