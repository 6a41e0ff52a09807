"""The owner's side of a run's allowance: opening it, closing it, and lending shares to jobs on other machines."""

import threading
import time
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import CancelledError
from dodo_flow.calls import budget
from dodo_flow.calls.allowance import Allowance, Terms
from dodo_flow.graph.project import Project
from dodo_flow.queue.options import RunOptions
from dodo_flow.store.history import Call, History


class Amount(Struct, frozen=True):
    calls: int
    usd: float

    @classmethod
    def of(cls, calls: list[Call]) -> "Amount":
        return cls(sum(call.counted for call in calls), budget.spent_usd(calls))

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.calls + other.calls, self.usd + other.usd)

    def share(self, jobs: int) -> "Amount":
        """The amount for each of `jobs` jobs. One more share stays with the owner, for resolving and accepting."""
        return Amount(self.calls // (jobs + 1), self.usd * 100 // (jobs + 1) / 100)


def budget_of(project: Project, options: RunOptions) -> Amount:
    wanted = project.settings.run
    return Amount(
        wanted.calls if options.calls is None else options.calls, wanted.usd if options.usd is None else options.usd
    )


class Ledger:
    def __init__(self, project: Project, options: RunOptions) -> None:
        self.allowance = Allowance(project.local.path / "run")
        self.slots = options.jobs or project.settings.execution.jobs
        self._budget = budget_of(project, options)
        self.history = History(project.local.path)
        self._amending = threading.RLock()

    def begin(self) -> None:
        """Open the allowance. A run that was killed left its terms behind, and what it spent still counts."""
        if not self.allowance.file.exists():
            self.allowance.write(Terms(slots=0, calls=0, usd=0, since=time.time()))
        self._amend(slots=self.slots, calls=self._budget.calls, usd=self._budget.usd, closed=False)

    def close(self) -> None:
        self._amend(closed=True)

    def end(self) -> None:
        self.allowance.file.unlink(missing_ok=True)

    def spent_on(self, change: str) -> Amount:
        return Amount.of(self.history.active_calls(change))

    @property
    def spent_here(self) -> Amount:
        return Amount.of(self.history.calls_since(self.allowance.terms.since))

    @property
    def free(self) -> Amount:
        terms, spent = self.allowance.terms, self.spent_here
        return Amount(
            max(terms.calls - terms.lent_calls - spent.calls, 0), max(terms.usd - terms.lent_usd - spent.usd, 0)
        )

    @property
    def is_spent(self) -> bool:
        return not ((free := self.free).calls and free.usd)

    def lend(self) -> Amount:
        with self._amending:
            if self.allowance.terms.closed:
                raise CancelledError
            share = self.free.share(self.slots)
            self._add_to_lent(share.calls, share.usd)
            return share

    def take_back(self, share: Amount, spent: Amount) -> None:
        self._add_to_lent(spent.calls - share.calls, spent.usd - share.usd)

    def _add_to_lent(self, calls: int, usd: float) -> None:
        with self._amending:
            terms = self.allowance.terms
            self._amend(lent_calls=terms.lent_calls + calls, lent_usd=terms.lent_usd + usd)

    def _amend(self, **fields: Any) -> None:
        with self._amending:
            self.allowance.write(replace(self.allowance.terms, **fields))
