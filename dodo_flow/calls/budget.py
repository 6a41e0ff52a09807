"""Whether one more call fits in a change's limits, and how much it may spend."""

from typing import Literal

from dodo_flow.agents.call import Usage
from dodo_flow.base.errors import LimitError
from dodo_flow.base.settings.agents import Price
from dodo_flow.base.settings.shape import Limits
from dodo_flow.store.history import Call

Metering = Literal["as it works", "at its end", "never"]
"""When flow is sure to learn what a call has used."""

EDITOR = "editor"
"""In the history, the program of work that a person's own assistant did. No limit counts it."""
WATCH_SHARE = 0.25
# Each call holds part of what is free, so that others can start beside it and all still fit the limit.
_HELD_SHARE = 0.25
_FIRST_GUESS_USD = 1.0
_CACHED_WEIGHT = 0.1
RAN_TO_ITS_END = ("done", "unfinished", "unusable")


def admit(call: Call, others: list[Call], limits: Limits, metering: Metering) -> bool:
    """Set dollars aside for `call`. False means that it must wait to see what running calls spend."""
    free = _free_usd(call, others, limits.calls, limits.usd, "")
    if call.watching:
        watched = [other for other in others if other.watching]
        calls, usd = max(int(limits.calls * WATCH_SHARE), 1), limits.usd * WATCH_SHARE
        free = min(free, _free_usd(call, watched, calls, usd, " while watching"))
    if metering == "never":
        return True
    if metering == "at its end" and _is_a_second_unknown(call, others):
        return False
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


def admit_tokens(call: Call, others: list[Call], limits: Limits, metering: Metering) -> bool:
    """As `admit`, for tokens, which bound an agent whose dollars nobody knows."""
    if metering == "never":
        return True
    running = [other for other in others if other.outcome == "running"]
    ended = [other for other in others if other.outcome != "running"]
    if not tokens_left(call, ended, limits):
        fix = "Run `flow build` to go on." if call.watching else "Raise limits.tokens in flow.yaml to go on."
        when = " while watching" if call.watching else ""
        raise LimitError(f"'{call.change}' has reached its limit of {_most_tokens(call, limits):,} tokens{when}", fix)
    if metering == "at its end" and _is_a_second_unknown(call, others):
        return False
    largest = max(map(_tokens, others), default=0)
    return not running or tokens_left(call, ended, limits) >= largest * (len(running) + 1)


def tokens_left(call: Call, calls: list[Call], limits: Limits) -> float:
    """What `call` may still use, after `calls`. Those that are running count for what they have used so far."""
    left = limits.tokens - sum(map(_tokens, calls))
    if call.watching:
        left = min(left, _most_tokens(call, limits) - sum(_tokens(each) for each in calls if each.watching))
    return max(left, 0)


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


def _tokens(call: Call) -> float:
    return (call.input_tokens or 0) + (call.output_tokens or 0) + (call.cached_tokens or 0) * _CACHED_WEIGHT


def _most_tokens(call: Call, limits: Limits) -> int:
    return int(limits.tokens * WATCH_SHARE) if call.watching else limits.tokens


def _is_a_second_unknown(call: Call, others: list[Call]) -> bool:
    """Work of a kind that has not been seen to its end may cost anything, so only one such call runs at a time.

    A plan says nothing of what a task costs, nor one agent of another, so a kind is a role and an agent.
    """
    known = {(other.role, other.agent) for other in others if other.outcome in RAN_TO_ITS_END}
    running = {(other.role, other.agent) for other in others if other.outcome == "running"}
    return (call.role, call.agent) not in known and not running <= known


def _free_usd(call: Call, others: list[Call], most_calls: int, most_usd: float, when: str) -> float:
    def reached(amount: str, key: str) -> LimitError:
        fix = "Run `flow build` to go on." if when else f"Raise limits.{key} in flow.yaml to go on."
        return LimitError(f"'{call.change}' has reached its limit of {amount}{when}", fix)

    if sum(other.counted for other in others) >= most_calls:
        raise reached(f"{most_calls} agent call{'' if most_calls == 1 else 's'}", "calls")
    if (spent := spent_usd(others)) >= most_usd:
        raise reached(f"${most_usd:g}", "usd")
    return most_usd - spent - sum(other.held_usd for other in others if other.outcome == "running")
