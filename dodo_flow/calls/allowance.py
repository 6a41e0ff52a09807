"""What the builds of one `flow run` share, whichever process they are in: call slots, and a budget."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from dodo_flow.base import mutex
from dodo_flow.base.errors import CancelledError, LimitError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.settings.shape import Limits
from dodo_flow.calls import budget
from dodo_flow.store.history import Call, History

_POLL_SECONDS = 0.02


class Terms(Struct, frozen=True, kw_only=True):
    slots: int
    calls: int
    usd: float
    since: float
    """Calls that started from this time on count."""
    lent_calls: int = 0
    lent_usd: float = 0
    """What jobs on other machines hold or have spent."""
    closed: bool = False
    """No more calls may start."""


class Allowance:
    """Only the owner writes the terms. They are read for each call, so that a change reaches running builds."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "terms-v1.json"

    @property
    def terms(self) -> Terms:
        return msgspec.json.decode(self.file.read_bytes(), type=Terms)

    def write(self, terms: Terms) -> None:
        write_atomically(self.file, msgspec.json.encode(terms))

    @contextmanager
    def slot(self, cancel: threading.Event) -> Iterator[None]:
        with ExitStack() as stack:
            while not self._take_slot(stack):
                if cancel.wait(_POLL_SECONDS):
                    raise CancelledError
            yield

    def admit(self, call: Call, history: History, metering: budget.Metering) -> bool:
        """As `budget.admit`, for a call that its own change has admitted. It gets the smaller of the two shares."""
        terms, as_one_of_all = self.terms, msgspec.structs.replace(call)
        limits = Limits(calls=terms.calls - terms.lent_calls, usd=terms.usd - terms.lent_usd)
        try:
            fits = budget.admit(as_one_of_all, history.calls_since(terms.since), limits, metering)
        except LimitError:
            message = f"The run has reached its limit of {terms.calls} calls or ${terms.usd:g}"
            raise LimitError(message, "To go on, run again. --calls and --usd set the limit.") from None
        call.held_usd = min(call.held_usd, as_one_of_all.held_usd)
        call.assumed_usd = min(call.assumed_usd, call.held_usd)
        return fits

    def require_open(self) -> None:
        if self.terms.closed:
            raise CancelledError

    def _take_slot(self, stack: ExitStack) -> bool:
        self.require_open()
        for number in range(self.terms.slots):
            try:
                stack.enter_context(mutex.held(self.folder / f"slot-{number}.lock", wait=False))
            except BlockingIOError:
                continue
            return True
        return False
