"""Bringing back a version of a document that flow replaced. It then counts as a hand edit, and is kept."""

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.engine.jobs.outputs import Outputs
from dodo_flow.engine.landing import receipts
from dodo_flow.engine.landing.checkout import rewrite_files, writing
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.selection import one_target
from dodo_flow.store.notes import Versions


def undo(change: Change, name: str, *, redo: bool) -> list[str]:
    """Step back through the versions, or forward again. Returns the files that changed."""
    with writing(change.project, change.id):
        assessment = Assessment(change.reread())
        target = one_target(assessment, name)
        if not target.outputs:
            raise UsageError(f"'{target.id}' is not a document", "Code is git's: use `git revert`.")
        notes = change.notes(target.id)
        versions = notes.get(Versions) or Versions()
        source, destination = (versions.later, versions.earlier) if redo else (versions.earlier, versions.later)
        if not source or (version := receipts.fetch_files(change, source[-1])) is None:
            which = "later" if redo else "earlier"
            raise FlowError(
                f"This machine has no {which} version of {target.id}", "Committed versions are in `git log`."
            )
        outputs = Outputs(assessment, target)
        # What is here now may hold a person's text, so it is noted before anything is overwritten.
        destination.append(receipts.store_files(change, outputs.contents))
        notes.put(versions)
        rewrites = outputs.rewrites(version)
        rewrite_files(change.project, rewrites)
        source.pop()
        notes.put(versions)
        return list(rewrites)
