"""What is never started, and never counted."""

import pytest

from dodo_flow.base.errors import LimitError, UsageError
from tests.support.desk import Desk
from tests.support.replay import Replay, codex_says


def test_an_agent_that_cannot_be_stopped_is_not_started_with_less_than_a_call_has_cost(folder, tmp_path):
    program = Replay(tmp_path / "program", codex_says("Done.", cached=500_000), use="codex")
    prices = {"default": {"input": 2, "output": 10, "cached": 0.2}}
    desk = Desk(folder, agents={"default": program.settings}, prices=prices, limits={"usd": 3})
    desk.ask()
    with pytest.raises(LimitError, match=r"\$0.90 more, but a call has cost \$2.10"):
        desk.ask()


def test_an_agent_that_could_not_start_spends_no_attempt_and_no_call(folder):
    desk = Desk(folder, agents={"default": {"use": "claude", "run": ["sh", "-c", "echo unknown option >&2; exit 1"]}})
    with pytest.raises(UsageError, match="could not start work"):
        desk.ask()
    assert (desk.calls.made, desk.calls.usd) == (0, 0)
