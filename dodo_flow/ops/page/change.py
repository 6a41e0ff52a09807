"""One change as data to draw: its graph and its calls. The web page and the report both show this."""

from msgspec import Struct, convert
from msgspec.structs import asdict

from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.target_state import Status
from dodo_flow.graph.targets import Kind
from dodo_flow.ops.export.diagram import direct_edges
from dodo_flow.ops.views import cost
from dodo_flow.ops.views.status import ChangeStatus, status_of
from dodo_flow.store.history import Call, History


class Node(Struct):
    id: str
    kind: Kind
    title: str
    status: Status
    reasons: list[str]
    skipped: bool
    edited: bool
    after: list[str]


class Span(Struct):
    """One agent call. `seconds` is None while it runs, and `usd` where the agent did not say."""

    number: int
    target: str
    role: str
    model: str
    attempt: int
    outcome: str
    detail: str
    started: float
    seconds: float | None
    usd: float | None


class ChangeDetail(ChangeStatus, kw_only=True):
    nodes: list[Node]
    calls: list[Span]
    cost: cost.Total


def change_detail(assessment: Assessment) -> ChangeDetail:
    calls = calls_of(assessment.change)
    return ChangeDetail(
        **asdict(status_of(assessment)),
        nodes=[_node(assessment, name, after) for name, after in direct_edges(assessment).items()],
        calls=list(map(span, calls)),
        cost=cost.report(calls, []).total,
    )


def calls_of(change: Change) -> list[Call]:
    return History(change.project.local.path).active_calls(change.id)


def span(call: Call) -> Span:
    return convert(asdict(call) | {"number": call.id or 0, "model": call.model or call.program}, Span)


def _node(assessment: Assessment, name: str, after: list[str]) -> Node:
    target, state = assessment.targets[name], assessment[name]
    title = target.task.title if target.task else ", ".join(map(assessment.change.name, target.outputs))
    return Node(name, target.kind, title, state.status, state.reasons, state.skipped, state.edited, after)
