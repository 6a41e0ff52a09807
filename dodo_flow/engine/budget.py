"""Whether one more call fits in a change's limits, and how many dollars it may spend."""

from typing import Literal

from dodo_flow.agents.call import Usage
from dodo_flow.base.agent_settings import Price
from dodo_flow.base.errors import LimitError
from dodo_flow.base.settings import Limits
from dodo_flow.store.history import Call

Metering = Literal["as it works", "at its end", "never"]
"""When flow learns what a call costs."""

EDITOR = "editor"
"""In the history, the program of work that a person's own assistant did. No limit counts it."""
WATCH_SHARE = 0.25
# Each call holds part of what is free, so that others can start beside it and all still fit the limit.
_HELD_SHARE = 0.25
_FIRST_GUESS_USD = 1.0


def admit(call: Call, others: list[Call], limits: Limits, metering: Metering) -> bool:
    """Set dollars aside for `call`. False means that it must wait to see what running calls spend."""
    free = _free_usd(call, others, limits.calls, limits.usd, "")
    if call.watching:
        watched = [other for other in others if other.watching]
        calls, usd = max(int(limits.calls * WATCH_SHARE), 1), limits.usd * WATCH_SHARE
        free = min(free, _free_usd(call, watched, calls, usd, " while watching"))
    if metering == "never":
        return True
    dearest = max((other.usd or 0 for other in others), default=0)
    expected = dearest or _FIRST_GUESS_USD
    if free < expected and any(other.outcome == "running" and other.held_usd for other in others):
        return False
    if free < dearest and metering == "at its end":
        problem = f"'{call.change}' may spend ${free:.2f} more, but a call has cost ${dearest:.2f}"
        raise LimitError(
            f"{problem}, and this agent cannot be stopped at a sum", "Raise limits.usd in flow.yaml to go on."
        )
    call.assumed_usd = min(free, expected)
    call.held_usd = max(call.assumed_usd, free * _HELD_SHARE)
    return True


def spent_usd(calls: list[Call]) -> float:
    """What ended calls count for against the limit."""
    ended = (call for call in calls if call.outcome != "running")
    return sum(call.assumed_usd if call.usd is None else call.usd for call in ended)


def price_for(prices: dict[str, Price], *names: str | None) -> Price | None:
    """The first entry for a name, tried as `provider/model#variant`, `provider/model` and `model`."""
    for model in filter(None, names):
        plain = model.partition("#")[0]
        for name in (model, plain, plain.rpartition("/")[2]):
            if name in prices:
                return prices[name]
    return None


def cost(usage: Usage, price: Price) -> float:
    cached = price.input if price.cached is None else price.cached
    return (usage.input * price.input + usage.output * price.output + usage.cached * cached) / 1e6


def _free_usd(call: Call, others: list[Call], most_calls: int, most_usd: float, when: str) -> float:
    def reached(amount: str, key: str) -> LimitError:
        fix = "Run `flow build` to go on." if when else f"Raise limits.{key} in flow.yaml to go on."
        return LimitError(f"'{call.change}' has reached its limit of {amount}{when}", fix)

    if sum(other.counted for other in others) >= most_calls:
        raise reached(f"{most_calls} agent call{'' if most_calls == 1 else 's'}", "calls")
    if (spent := spent_usd(others)) >= most_usd:
        raise reached(f"${most_usd:g}", "usd")
    return most_usd - spent - sum(other.held_usd for other in others if other.outcome == "running")
