"""What the history says of cost: the forecast of `build -n`, and the cache's share in `flow cost`."""

import pytest

from dodo_flow.store.history import Call, History


def record(scenario, role, *, attempt=1, outcome="done", **figures):
    where = {
        "change": "earlier",
        "target": "task:1",
        "folder": "",
        "request": "",
        "started": 0,
        "deadline": 0,
        "pid": 1,
    }
    call = Call(
        role=role, attempt=attempt, agent="default", program="claude", model=None, outcome=outcome, **where, **figures
    )
    History(scenario.root / ".git/flow").start(call, "", lambda _: True)


@pytest.mark.slow
def test_the_forecast_goes_by_each_roles_history_and_says_when_there_is_none(approved):
    assert "no history of tokens or dollars" in approved.flow("build", "-n").output
    assert approved.json("build", "-n")["estimate"] is None

    record(approved, "build-executor", input_tokens=1000, cached_tokens=8000, output_tokens=1000)
    assert "about 20,000 tokens and an unknown cost" in approved.flow("build", "-n", "--mode=inline", "code").output
    record(approved, "build-executor", attempt=2, input_tokens=5000, usd=0.5)
    record(approved, "build-executor", outcome="interrupted", input_tokens=1, usd=0.01)
    record(approved, "code-reviewer", input_tokens=1000, usd=0.1)
    estimate = approved.json("build", "-n", "--mode=sdd", "code")["estimate"]
    assert (estimate["basis"], estimate["sure"]) == (3, {"tokens": 2 * 16_000, "usd": 1.2})
    assert not approved.calls()


def test_cost_shows_the_share_that_the_cache_served(planned):
    assert planned.json("cost")["total"]["cached_share"] is None
    record(planned, "build-executor", input_tokens=1000, cached_tokens=3000, output_tokens=500)
    record(planned, "code-reviewer", input_tokens=9000)
    assert planned.json("cost")["total"]["cached_share"] == 0.75
    assert "The cache served 75%" in planned.flow("cost").output
