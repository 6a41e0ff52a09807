"""Giving a change up. Its documents and commits stay, and its deltas are never merged."""

from dodo_flow.base.errors import UsageError
from dodo_flow.engine.decisions import abandonment
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import rewrite_files, writing
from dodo_flow.graph.change import Change
from dodo_flow.ops import person


def abandon(change: Change, reason: str) -> None:
    person.refuse_agents("abandon a change")
    if not reason.strip():
        raise UsageError("The reason is empty", f'Say why: flow abandon -c {change.id} "..."')
    if reason.strip() in change.project.change_ids():
        raise UsageError(f"'{reason}' names a change, and is no reason", f'Say why: flow abandon -c {reason} "..."')
    with writing(change.project, change.id):
        change, by = change.reread(), person.name(change.project)
        change.refuse_if_abandoned()
        trail = receipts.append_decision(change, by, "abandoned", None, answer=reason.strip())
        rewrite_files(change.project, abandonment(change, by, reason) | trail)
