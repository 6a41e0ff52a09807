"""One look at one change: what to tell of it, what could be built, and which files that rests on."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status import selection
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target, follows_tasks, with_predecessors
from dodo_flow.ops.watch.adoption import Adoptions
from dodo_flow.ops.watch.reads import Reads, RecordedCheckout

Work = dict[str, str]
"""Targets that could be built now, each with its `work_key`."""


class Sight(Struct):
    reads: Reads
    assessment: Assessment | None = None
    problem: str = ""
    """Why there is no assessment."""
    news: dict[str, tuple[str, str]] = {}
    """The status and the reasons of each target that needs attention."""
    work: Work = {}


def look(root: Path, change: str, names: Sequence[str], adopted: Adoptions) -> Sight:
    tree = RecordedCheckout(root)
    try:
        assessment = Assessment(adopted.laid_over(Change.of(Project(root, tree), change)))
        news = {
            name: _news(assessment, name)
            for name, target in assessment.targets.items()
            if _needs_attention(assessment, target)
        }
        work = work_in(assessment, names)
        # A build tells a person's edits from its own by this assessment, which must hold all inputs by then.
        for name in selected(assessment, names):
            key_of(assessment, name)
    except FlowError as error:
        return Sight(tree.reads(), problem=str(error))
    return Sight(tree.reads(), assessment, news=news, work=work)


def goals(assessment: Assessment, names: Sequence[str]) -> Sequence[str]:
    """The names given, or else the documents that come before any gate and any code."""
    targets = assessment.targets
    return names or [
        target.id
        for target in targets.values()
        if target.kind == "document"
        and not follows_tasks(assessment.change, target)
        and all(targets[name].kind != "gate" for name in with_predecessors(targets, target.predecessors))
    ]


def selected(assessment: Assessment, names: Sequence[str]) -> list[str]:
    wanted = goals(assessment, names)
    return selection.select(assessment, wanted) if wanted else []


def work_in(assessment: Assessment, names: Sequence[str]) -> Work:
    return {
        name: key_of(assessment, name)
        for name in selected(assessment, names)
        if _is_outdated(assessment, name) and assessment.is_due(assessment.targets[name])
    }


def key_of(assessment: Assessment, name: str, key: Callable[[Assessment, Target], str] = Assessment.work_key) -> str:
    """The target's `key`, or "" if the target is gone or its files cannot be read."""
    try:
        return key(assessment, assessment.targets[name]) if name in assessment.targets else ""
    except FlowError:
        return ""


def is_unrecorded(assessment: Assessment, name: str) -> bool:
    """Whether a person wrote this document, and nothing has adopted it. Until then, no edit can make it stale."""
    target, state = assessment.targets[name], assessment[name]
    is_there = state.status == "fresh" and not state.skipped
    return target.kind == "document" and is_there and not assessment.receipt(target)


def _is_outdated(assessment: Assessment, name: str) -> bool:
    return assessment[name].status in ("missing", "stale", "invalid") and not assessment[name].settled


def _needs_attention(assessment: Assessment, target: Target) -> bool:
    state = assessment[target.id]
    if state.settled or state.status == "pending" or target.kind == "action":
        return False
    return state.status != "missing" or bool(assessment.receipt(target)) or assessment.is_due(target)


def _news(assessment: Assessment, name: str) -> tuple[str, str]:
    state = assessment[name]
    reasons = "; ".join(state.reasons[:3]) + ("; ..." if len(state.reasons) > 3 else "")
    return state.status, f"{reasons.rstrip('.')}. {state.next}" if state.next else reasons
