"""Reading and adding to the trail, `decisions.jsonl`."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from dodo_flow.base.files import decode
from dodo_flow.base.layout import DECISIONS
from dodo_flow.documents.decisions import DecisionRecord, read_decisions, with_decision
from dodo_flow.engine.landing import receipts
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops import person
from dodo_flow.ops.team.records import as_text, write
from dodo_flow.ops.team.scope import names_in, of_each


class Decided(Struct):
    change: str
    decision: DecisionRecord


def trail(project: Project, change: str | None = None, *, unreadable: list[str] | None = None) -> list[Decided]:
    """The decisions of one change or of all, oldest first."""
    trails = of_each(project, names_in(project, change), lambda each: (each.id, each.decisions), unreadable)
    found = (Decided(name, decision) for name, decisions in trails for decision in decisions)
    return sorted(found, key=lambda each: each.decision.at)


def add(change: Change, text: str, *, why: str, evidence: Sequence[str], result: str, about: str) -> Decided:
    """Append a decision to the trail. The trail is no input, so nothing goes stale."""
    grounds = [*([f"Why: {why}"] if why else []), *evidence, *([f"Result: {result}"] if result else [])]
    decision = new_record(
        change,
        kind="decided",
        target=about and as_text(about, "subject"),
        answer=as_text(text, "decision"),
        evidence=[as_text(each, "evidence") for each in grounds],
    )
    append(change, decision)
    return Decided(change.id, decision)


def new_record(change: Change, **fields: Any) -> DecisionRecord:
    """A record for the trail, dated now and in the name of the person at work."""
    return DecisionRecord(at=receipts.now(), by=person.name(change.project), **fields)


def append(change: Change, decision: DecisionRecord) -> None:
    path = change.path(DECISIONS)

    def rewrite(data: bytes | None) -> bytes:
        read_decisions(path, decode(path, data or b""))  # A damaged trail is refused, and not added to.
        return with_decision(data, decision)

    write(change.project, path, rewrite)
