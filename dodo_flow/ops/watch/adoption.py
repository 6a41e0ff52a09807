"""Receipts for the documents that a person wrote, held in memory until there is something to build.

Without a receipt, no edit can make a document stale. But a lock that is written just for being watched would be
uncommitted work, which stops `git checkout`.
"""

from dodo_flow.engine.bookkeeping import adoptions
from dodo_flow.engine.landing.checkout import rewrite_files, writing
from dodo_flow.engine.landing.receipts import in_lock
from dodo_flow.graph.change import Change
from dodo_flow.graph.inputs import changed_inputs
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.store.lock import Receipt


class Adoptions:
    def __init__(self) -> None:
        self.receipts: dict[str, Receipt] = {}

    def take_from(self, assessment: Assessment) -> bool:
        """Adopt the sound documents that have no receipt. False if there were none."""
        self.receipts |= (new := adoptions(assessment))
        return bool(new)

    def laid_over(self, change: Change) -> Change:
        """`change` as if its lock had these receipts, for the documents of which that lock says nothing."""
        if not (lacking := self._lacking_in(change)):
            return change
        rewrite = in_lock(change, lacking)[change.lock_path]
        return change.with_files({change.lock_path: rewrite(change.tree.read(change.lock_path))})

    def show_an_edit(self, assessment: Assessment) -> bool:
        """Whether one of these receipts is what makes a document stale."""
        targets = assessment.targets
        known = ((targets[name], receipt) for name, receipt in self.receipts.items() if name in targets)
        return any(changed_inputs(receipt.inputs, assessment.inputs(target)) for target, receipt in known)

    def write(self, change: Change) -> None:
        if self.receipts:
            with writing(change.project, change.id, patience=0):
                now = change.reread()
                rewrite_files(now.project, in_lock(now, self._lacking_in(now)))
            self.receipts = {}

    def _lacking_in(self, change: Change) -> dict[str, Receipt]:
        return {name: receipt for name, receipt in self.receipts.items() if name not in change.receipts}
