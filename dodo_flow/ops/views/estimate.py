"""What work is likely to use, going by what work of its kind has used in this project."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from dodo_flow.calls.budget import RAN_TO_ITS_END
from dodo_flow.store.history import Call

Errand = tuple[str, str]
"""One piece of work, as a role and the name of its agent."""

_LATEST = 50


class Spending(Struct):
    """None is unknown: no earlier call has told."""

    tokens: int | None
    usd: float | None


class Estimate(Struct):
    basis: int
    """How many earlier calls reported tokens or a cost."""
    sure: Spending
    """For the calls that the build is sure to make."""
    possible: Spending
    """With each target that may turn out to need a call."""


def estimate(history: Sequence[Call], sure: Sequence[Errand], unsure: Sequence[Errand]) -> Estimate | None:
    """None where there is no history to go by."""
    ended = (call for call in history if call.counted and call.outcome in RAN_TO_ITS_END)
    known = [call for call in ended if _tokens(call) is not None or call.usd is not None]
    return Estimate(len(known), _spending(known, sure), _spending(known, [*sure, *unsure])) if known else None


def _spending(known: list[Call], errands: Sequence[Errand]) -> Spending:
    tokens, usd = _total(known, errands, _tokens), _total(known, errands, lambda call: call.usd)
    return Spending(None if tokens is None else round(tokens), None if usd is None else round(usd, 4))


def _total(known: list[Call], errands: Sequence[Errand], measure: Callable[[Call], float | None]) -> float | None:
    told = [call for call in known if measure(call) is not None]
    if not told:
        return None
    return sum(errands.count(each) * _usual(told, each, measure) for each in set(errands))


def _usual(told: list[Call], errand: Errand, measure: Callable[[Call], float | None]) -> float:
    """The mean over the latest calls that are most like this one. Further attempts count towards their first."""
    role, agent = errand
    same_role = [call for call in told if call.role == role]
    alike = ([call for call in same_role if call.agent == agent] or same_role or told)[-_LATEST:]
    return sum(measure(call) or 0 for call in alike) / max(sum(call.attempt == 1 for call in alike), 1)


def _tokens(call: Call) -> int | None:
    counts = (call.input_tokens, call.cached_tokens, call.output_tokens)
    return None if set(counts) == {None} else sum(filter(None, counts))
