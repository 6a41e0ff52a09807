"""What calls cost, added up by change, target, role and model. An unknown cost never counts as $0."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import Struct

from dodo_flow.calls.budget import EDITOR
from dodo_flow.store.history import Call, Saved
from dodo_flow.store.remote_spending import JobSpending

_ELSEWHERE = "(other machines)"

Grouping = Literal["change", "target", "role", "model"]


class Total(Struct):
    name: str
    calls: int
    saved: int
    usd: float | None
    """None if any call's cost is unknown."""
    known_usd: float
    unpriced_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    seconds: float
    cached_share: float | None
    """How much of all that the model read was served from the provider's cache, from 0 to 1."""


class CostReport(Struct):
    total: Total
    by: dict[Grouping, list[Total]]


def report(calls: list[Call], saved: list[Saved], jobs: Sequence[JobSpending] = ()) -> CostReport:
    calls = [call for call in calls if call.counted or call.program == EDITOR]
    by = {grouping: _totals(grouping, calls, saved, jobs) for grouping in get_args(Grouping)}
    return CostReport(_total("total", calls, len(saved), jobs), by)


def _totals(by: Grouping, calls: list[Call], saved: list[Saved], jobs: Sequence[JobSpending]) -> list[Total]:
    made: dict[str, list[Call]] = defaultdict(list)
    for call in calls:
        made[(call.model or call.program) if by == "model" else getattr(call, by)].append(call)
    spared = Counter(getattr(each, by) for each in saved if by in ("change", "target"))
    remote: dict[str, list[JobSpending]] = defaultdict(list)
    for job in jobs:
        remote[job.change if by == "change" else _ELSEWHERE].append(job)
    totals = (_total(name, made[name], spared[name], remote[name]) for name in dict.fromkeys([*made, *spared, *remote]))
    return sorted(totals, key=lambda total: (-total.known_usd, -total.calls))


def _total(name: str, calls: list[Call], saved: int, jobs: Sequence[JobSpending]) -> Total:
    known = round(sum(call.usd or 0.0 for call in calls) + sum(job.usd for job in jobs), 6)
    unpriced = sum(call.usd is None for call in calls) + sum(job.calls for job in jobs if not job.usd)
    return Total(
        name,
        calls=len(calls) + sum(job.calls for job in jobs),
        saved=saved,
        usd=None if unpriced else known,
        known_usd=known,
        unpriced_calls=unpriced,
        input_tokens=_reported([call.input_tokens for call in calls]),
        output_tokens=_reported([call.output_tokens for call in calls]),
        cached_tokens=_reported([call.cached_tokens for call in calls]),
        seconds=round(sum(call.seconds or 0.0 for call in calls), 3),
        cached_share=_cached_share(calls),
    )


def _cached_share(calls: list[Call]) -> float | None:
    """A call that says nothing of a cache is left out, as it may have had one."""
    told = [call for call in calls if call.cached_tokens is not None]
    cached, uncached = sum(call.cached_tokens or 0 for call in told), sum(call.input_tokens or 0 for call in told)
    return round(cached / (cached + uncached), 4) if cached + uncached else None


def _reported(counts: list[int | None]) -> int | None:
    return None if set(counts) == {None} else sum(filter(None, counts))
