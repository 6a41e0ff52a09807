"""What an owner and its clients say to each other. The API's OpenAPI document is made from these structs."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from dodo_flow.base.errors import FlowError
from dodo_flow.base.events import Event
from dodo_flow.queue.state import ChangeState, Outcome, OwnerMode, Phase, RunState

MOST_CHANGES = 1000
"""In one request."""

Action = Literal["mark", "unmark", "start", "stop", "force-stop", "force-stop-change"]
REFUSALS: dict[Outcome, int] = {
    "failed": 1,
    "usage_error": 2,
    "owner_not_running": 5,
    "owner_not_answering": 6,
    "owner_restarted": 7,
    "unsupported_owner": 8,
    "change_not_found": 9,
    "target_ineligible": 10,
    "transport_not_permitted": 11,
    "not_authorized": 12,
    "timeout": 24,
    "evidence_error": 25,
    "change_rejected": 26,
    "change_requires_action": 27,
}
"""The exit status of each outcome that is no success."""

Notice = Literal["completed", "waiting", "failed", "stopped", "blocked", "owner_stopping"]


class Row(ChangeState, frozen=True, kw_only=True):
    """A change's place in the queue, and what its files say: those in its worktree, if it has one."""

    workflow: str = ""
    state: str = ""
    """As in `flow status`, or `archived`. Empty until the change has first been read."""
    managed: bool = False
    complete: bool = False
    tasks_done: int = 0
    tasks_total: int = 0
    target: str = ""
    """The one that has failed, or else the first that is not fresh."""
    target_status: str = ""
    standing: str = ""
    """As in `flow status --json`, such as `building`, `failed`, `waiting` or `complete`."""
    failure: str = ""
    """What went wrong with `target`, in a line."""
    can_stop: bool = False
    """This owner is building it outside a run, as the web page's Build does."""
    next: str = ""
    error: str = ""
    """Why its state is `unreadable`."""
    unpriced_calls: int = 0
    revision: int = 0
    """Grows whenever its files may have changed, so that a view knows when to fetch its details again."""


class State(RunState[Row], frozen=True, kw_only=True):
    """The owner's snapshot, with what each change's files say."""

    changes: tuple[Row, ...]  # Said again, since Litestar's schema would have the bound of the base's variable.


class Update(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`kind` names the field that is set. A `state` replaces all that came before it, and a `change` its own row."""

    sequence: int
    kind: Literal["state", "change", "gone", "mode", "event"]
    at: float = 0
    state: State | None = None
    change: Row | None = None
    gone: str | None = None
    mode: OwnerMode | None = None
    reason: str = ""
    """With `mode`: why the run stopped early."""
    event: Event | None = None


Names = Annotated[list[str], Meta(min_length=1, max_length=MOST_CHANGES)]


class Changes(Struct):
    changes: Names


class OneChange(Struct):
    change: str


class Callback(Struct):
    changes: Names
    argv: Annotated[list[str], Meta(min_length=1, max_length=256)]
    blocked: bool = False
    """Also tell when one has to wait for another change."""


class Delivery(Struct):
    episode: int
    event: Notice
    result: str = "pending"


class Subscription(Struct):
    change: str
    subscribed: bool
    argv: list[str] | None
    """Told only over the socket."""
    blocked: bool
    phase: Phase
    episode: int
    deliveries: list[Delivery]


TOKEN_FORM = r"^[A-Za-z0-9._~+=-]{16,512}$"
"""Long enough not to be guessed, and fit to stand in a header or a path."""


class Port(Struct):
    """0 is any that is free. With no `token`, the owner makes one."""

    port: Annotated[int, Meta(ge=0, le=65535)] = 0
    token: Annotated[str, Meta(pattern=TOKEN_FORM)] | None = None


class Address(Struct):
    origin: str
    token: str
    holder: int
    """Names this one request for the port, which stays open until each that asked has let go."""

    @property
    def page(self) -> str:
        """For a browser, which cannot add a header to a page load. Relative URLs keep the token."""
        return f"{self.origin}/~{self.token}/"


class Envelope(Struct, kw_only=True):
    version: int = 1
    outcome: Outcome
    message: str = ""
    instance: str | None = None
    changes: list[str] = []
    """Those that it acted on, or that it refuses."""
    state: State | None = None
    change: Row | None = None
    """From `wait`: as it was last seen."""
    commit: str | None = None
    """From `wait`: what proves completion."""
    subscriptions: list[Subscription] | None = None

    @property
    def exit(self) -> int:
        return REFUSALS.get(self.outcome, 0)


class RefusedError(FlowError):
    def __init__(self, outcome: Outcome, message: str, **facts: Any) -> None:
        super().__init__(message)
        self.envelope = Envelope(outcome=outcome, message=message, **facts)


def envelope_of(error: FlowError) -> Envelope:
    if isinstance(error, RefusedError):
        return error.envelope
    return Envelope(outcome="usage_error" if error.exit == REFUSALS["usage_error"] else "failed", message=str(error))
