"""Answering a target's question, whether a person does it or `--afk` does it for them."""

from functools import partial

from msgspec.structs import replace

from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.layout import ABANDONED, FEEDBACK
from dodo_flow.documents.feedback import with_note
from dodo_flow.engine import gates
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import Rewrite, rewrite_files
from dodo_flow.engine.session import Session
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.holds import ABANDON, CONTINUE
from dodo_flow.graph.status.target_state import Question
from dodo_flow.graph.targets import FIX_PREFIX, Target


def decide(session: Session, assessment: Assessment, target: Target, answer: str, *, afk: int = 0) -> None:
    """Record an answer and act on it. An agent takes any answer; a gate and failed fixes take an option."""
    change, question = assessment.change, assessment[target.id].question
    assert question is not None
    record = partial(receipts.append_decision, change, target=target, question=question.text, answer=answer, afk=afk)
    if question.kind == "agent":
        rewrite_files(change.project, record(session.committer, "answered"))
        return
    option, remark = _option_in(answer, question)
    if question.kind == "gate":
        gates.approve(session, assessment, target, answer=option, afk=afk)
        return
    rewrites = record(session.committer, "decided")
    failures = "; ".join(assessment[target.id].reasons[1:4])
    if option == CONTINUE:
        fix = change.receipts.get(FIX_PREFIX + target.id)
        rewrites |= receipts.in_lock(change, {FIX_PREFIX + target.id: replace(fix, rounds=0)}) if fix else {}
        change.notes(target.id).forget_used_up_attempts()
    elif option == ABANDON:
        rewrites |= abandonment(change, session.committer, remark or f"The fixes failed: {failures}")
    elif target.on_fail and (document := target.on_fail.rethink):
        note = f"Fixing the code did not get {target.id} to pass ({failures}). Find what is at fault here. {remark}"
        rewrites[change.path(FEEDBACK)] = lambda data: with_note(data, document, note)
    rewrite_files(change.project, rewrites)


def abandonment(change: Change, by: str, reason: str) -> dict[str, Rewrite]:
    done, total = change.ticks()
    kept = "".join(f"- `{path}`\n" for path in change.landed_files) or "No code was landed.\n"
    text = (
        f"# Abandoned: {change.id}\n\nBy {by}, at {receipts.now()}, with {done} of {total} tasks ticked.\n"
        f"Its deltas are never merged.\n\n## Reason\n\n{reason.strip()}\n\n## Work that is kept\n\n{kept}"
    )
    return {change.path(ABANDONED): lambda _: text.encode()}


def _option_in(answer: str, question: Question) -> tuple[str, str]:
    first, _, remark = answer.strip().partition(" ")
    option = first.casefold().rstrip(":,.")
    if question.kind == "gate" and option in ("yes", "approve"):
        option = question.recommendation
    if option not in question.options:
        raise UsageError(f"'{first}' is not one of the answers", suggest(option, question.options))
    return option, remark
