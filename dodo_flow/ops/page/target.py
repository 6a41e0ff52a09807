"""All that is known of one target: why it has its status, what it made, what that cost, and what proves it."""

import contextlib
import hashlib
from functools import lru_cache

import msgspec
from msgspec import Struct

from dodo_flow.base.errors import UnreadableError
from dodo_flow.documents.markdown.front_matter import without_front_matter
from dodo_flow.documents.plans.plan import fenced
from dodo_flow.graph.fingerprints import Source, Sources, stamps
from dodo_flow.graph.inputs import outputs_of
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.target_state import Question
from dodo_flow.graph.targets import Kind, Target
from dodo_flow.ops.answer import open_questions
from dodo_flow.ops.page.change import Span, calls_of, span
from dodo_flow.ops.views import trace
from dodo_flow.ops.views.cost import Total, report
from dodo_flow.ops.views.why import Explanation, Standing, explain


class Document(Struct):
    name: str
    html: str


class Offer(Struct):
    """A way to settle the target with `flow accept`."""

    label: str
    candidate: bool = False


_PROPOSALS = {
    "version": [Offer("Keep mine"), Offer("Take the agent's version", candidate=True)],
    "paths for a task": [Offer("Amend the contract", candidate=True)],
    "paths for a fix": [Offer("Let the fix write these", candidate=True)],
    "patch": [Offer("Let the patch land", candidate=True)],
}


class TargetDetail(Struct, kw_only=True):
    id: str
    kind: Kind
    standing: Standing
    why: list[Explanation] = []
    documents: list[Document] = []
    task: trace.TracedTask | None
    checks: list[trace.CheckOutcome]
    ruling: trace.Ruling | None
    calls: list[Span]
    cost: Total
    question: Question | None
    can_retry: bool
    offers: list[Offer] = []
    seal: str = ""
    """Names what a person decides on here. An answer or an acceptance must bring it back."""


def target_detail(assessment: Assessment, target: Target) -> TargetDetail:
    calls = [call for call in calls_of(assessment.change) if call.target == target.id]
    state = assessment[target.id]
    detail = TargetDetail(
        id=target.id,
        kind=target.kind,
        standing=Standing.of(state),
        task=trace.traced_task(assessment, target) if target.task else None,
        checks=list(trace.check_outcomes(assessment, target).values()),
        ruling=trace.ruling(assessment, target),
        calls=list(map(span, calls)),
        cost=report(calls, []).total,
        question=open_questions(assessment).get(target.id) if target.kind != "gate" else None,
        can_retry=needs_new_attempts(assessment, target) or bool(state.failure and state.status != "waiting"),
    )
    # A file that cannot be read is named among the state's reasons.
    with contextlib.suppress(UnreadableError):
        detail.why = explain(assessment, target)
        detail.documents = rendered(_own_texts(assessment, target))
        detail.offers = _offers(assessment, target)
        detail.seal = target_seal(assessment, target)
    return detail


def needs_new_attempts(assessment: Assessment, target: Target) -> bool:
    """Whether an ordinary build would pass over the target, so that to try again is to start its work afresh."""
    state = assessment[target.id]
    return state.is_given_up or assessment.change.command("build -B", target.id) in state.next.commands


def target_seal(assessment: Assessment, target: Target) -> str:
    outputs = stamps(outputs_of(assessment.change, target))
    proposed = assessment.candidate(target), assessment.blocked(target), assessment.withheld(target)
    return seal(target.id, assessment.key(target), outputs, Standing.of(assessment[target.id]), proposed)


def seal(*shown: object) -> str:
    return hashlib.sha256(msgspec.json.encode(shown)).hexdigest()


def rendered(sources: Sources) -> list[Document]:
    return [Document(name, _html(each.text if each.markdown else fenced(each.text))) for name, each in sources.items()]


@lru_cache(maxsize=64)
def _html(markdown: str) -> str:
    from markdown_it import MarkdownIt

    # Markup stays text, and nothing is fetched or hidden: an image or a link's definition shows as it was written.
    renderer = MarkdownIt("js-default").disable(["image", "reference"])
    body = without_front_matter(markdown)
    front = markdown.removesuffix(body).strip()
    return str(renderer.render(f"{fenced(front)}\n\n{body}" if front else markdown))


def _own_texts(assessment: Assessment, target: Target) -> Sources:
    change = assessment.change
    if target.task is None:
        return outputs_of(change, target)
    covered = {name: source for name in target.task.covers if (source := change.covered(name))}
    return {"The task": Source(target.task.text.encode()), **covered}


def _offers(assessment: Assessment, target: Target) -> list[Offer]:
    state = assessment[target.id]
    if state.status in ("fresh", "pending") or assessment.is_on_record:
        return []
    if state.proposal:
        return _PROPOSALS[state.proposal]
    if target.task and target.task.kind == "manual":
        return [Offer("I have done this")]
    if target.kind == "verdict" and state.status == "waiting":
        return [Offer("Pass it in my name")]
    return [Offer("Accept it as it stands")] if target.kind == "document" and state.status == "stale" else []
