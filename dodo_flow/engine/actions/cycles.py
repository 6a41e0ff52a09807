"""`repeat: true`: putting a finished cycle's record away, so that the change starts again from an empty request."""

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import BUG_REPORTS, DECISIONS, FEEDBACK, LOCK, REQUEST
from dodo_flow.engine.landing import commits
from dodo_flow.engine.landing.checkout import Rewrite, replacing
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import BATCH, Target
from dodo_flow.store import lock
from dodo_flow.store.notes import Asked, Attempts, Blocked, Built, Candidate, Draft, Versions, Withheld

_LEFT_BEHIND = {REQUEST: b"", LOCK: lock.render({})}


def begin_next(session: Session, assessment: Assessment, target: Target) -> str:
    """Move what the workflow wrote into the cycle's folder, in one commit. Any other file stays where it is."""
    change = assessment.change
    if change.deltas:
        fix = f"Run: flow archive {change.id}. Then start a new change."
        raise FlowError("This cycle has spec deltas, which would never be merged from its record", fix)
    number = max(change.finished_cycles, default=0) + 1
    folder = change.cycle_folder(number)
    written = (path for each in assessment.targets.values() for out in each.outputs for path in change.tree.glob(out))
    rewrites: dict[str, Rewrite] = {}
    for path in (*written, *map(change.path, (REQUEST, LOCK, FEEDBACK, DECISIONS, BUG_REPORTS))):
        if path.startswith(f"{change.dir}/") and (data := change.tree.read(path)) is not None:
            name = change.name(path)
            rewrites[f"{folder}/{name}"] = replacing(f"{folder}/{name}", None, data)
            rewrites[path] = replacing(path, data, _LEFT_BEHIND.get(name))
    message = commits.message_for(session, target, f"close cycle {number}")
    commits.commit(session, target, message, rewrites, whole=list(rewrites))
    # The same words in the next cycle are about other code, so nothing from this one may be restored for them.
    for name in (*assessment.targets, BATCH):
        change.notes(name).forget(Asked, Attempts, Blocked, Built, Candidate, Draft, Versions, Withheld)
    return f"cycle {number} is kept in {folder}"
