"""Finding calls in the history."""

from msgspec import Struct

from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.events import Event
from dodo_flow.graph.project import Project
from dodo_flow.store.history import Call, History, Saved, Transcript
from dodo_flow.store.remote_spending import job_spendings

_FOR_THE_ENGINE_ONLY = ("folder", "request", "deadline", "pid", "held_usd", "assumed_usd")


class Filter(Struct, kw_only=True):
    change: str | None = None
    target: str | None = None
    role: str | None = None
    model: str | None = None


def select(project: Project, wanted: Filter) -> tuple[list[Call], list[Saved]]:
    """The calls that were made, oldest first, and those that were saved, which have no role or model."""
    history = History(project.local.path)
    calls, saved = history.calls(), history.saved()
    for name in Filter.__struct_fields__:
        if (value := getattr(wanted, name)) is None:
            continue
        known = {getattr(each, name, None) for each in (*calls, *saved)}
        if name == "change":
            known |= {*project.change_ids(), *(each.change for each in job_spendings(project.local))}
        if known and value not in known:
            raise UsageError(f"The history has no {name} '{value}'", suggest(value, filter(None, known)))
        calls = [call for call in calls if getattr(call, name) == value]
        saved = [each for each in saved if getattr(each, name, None) == value]
    return calls, saved


def one_call(project: Project, calls: list[Call], number: int | None) -> tuple[Call, Transcript | None]:
    """The call of this number, or else the latest. `flow gc` may have dropped its transcript."""
    call = next((call for call in reversed(calls) if number in (None, call.id)), None)
    if call is None:
        raise UsageError(f"There is no call {number or 'yet'}", "List them with: flow log")
    return call, History(project.local.path).transcript(call)


def public(call: Call) -> dict[str, object]:
    return {name: getattr(call, name) for name in Call.__struct_fields__ if name not in _FOR_THE_ENGINE_ONLY}


def build_events(project: Project, change: str | None, target: str | None) -> list[tuple[float, Event]]:
    return [each for each in History(project.local.path).events(change) if target in (None, each[1].target)]
