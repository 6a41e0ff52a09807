"""One change as data to draw: its graph and its calls. The web page and the report both show this."""

from msgspec import Struct, convert
from msgspec.structs import asdict

from dodo_flow.agents.choice import Choice, choose
from dodo_flow.base.advice import CHOOSING_AN_AGENT
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.on_record import ChangeOnRecord
from dodo_flow.graph.status.target_state import Status, TargetFailure
from dodo_flow.graph.targets import Kind
from dodo_flow.ops.export.diagram import direct_edges
from dodo_flow.ops.views import cost
from dodo_flow.ops.views.status import ChangeStatus, TargetStatus, status_of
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
    failure: TargetFailure | None = None
    working: bool = False

    @property
    def word(self) -> str:
        return "failed" if self.failure else "skipped" if self.skipped else self.status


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
    can_build: bool
    no_agent: str
    """How to choose an agent, if the next piece of work would be left to a person for want of one."""


def change_detail(assessment: Assessment) -> ChangeDetail:
    calls, status = calls_of(assessment.change), status_of(assessment)
    edges = direct_edges(assessment)
    return ChangeDetail(
        **asdict(status),
        nodes=[_node(assessment, each, edges[each.id]) for each in status.targets if each.id in edges],
        calls=list(map(span, calls)),
        cost=cost.report(calls, []).total,
        can_build=status.standing not in ("building", "abandoned") and not assessment.is_on_record,
        no_agent=f"No agent is set. {CHOOSING_AN_AGENT}" if _lacks_agent(assessment) else "",
    )


def calls_of(change: Change) -> list[Call]:
    history = History(change.project.local.path)
    if isinstance(change, ChangeOnRecord) and not change.branch:
        return [call for call in history.calls(change.id) if call.retired]
    return history.active_calls(change.id)


def span(call: Call) -> Span:
    shown = {"number": call.id or 0, "model": call.model or call.program, "outcome": call.result}
    return convert(asdict(call) | shown, Span)


def _lacks_agent(assessment: Assessment) -> bool:
    target = assessment.focus
    if target is None or not target.role or target.spec.by or assessment[target.id].status == "waiting":
        return False
    return choose(assessment.change.project.settings, Choice(), target.id, target.role)[0].use == "manual"


def _node(assessment: Assessment, shown: TargetStatus, after: list[str]) -> Node:
    target = assessment.targets[shown.id]
    title = target.task.title if target.task else ", ".join(map(assessment.change.name, target.outputs))
    return convert(asdict(shown) | {"kind": target.kind, "title": title, "after": after}, Node)
