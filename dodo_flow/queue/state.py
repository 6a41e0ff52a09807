"""What an owner publishes: its state, its updates, and its answers to commands. All of it is immutable."""

from typing import Generic, Literal, TypeVar

from msgspec import Struct

from dodo_flow.base.events import Event
from dodo_flow.base.settings.run import Ending

Phase = Literal[
    "idle",  # Not queued.
    "queued",
    "blocked",  # On another change of this run. The owner clears that by itself.
    "building",
    "resolving",
    "checking",
    "accepting",
    "merging",
    "built",  # By a job on another machine. No owner has taken it up yet.
    "merged",
    "pushed",
    "waiting",  # For a person, or for something outside: see the blocker.
    "merge_wait",  # For a clean base.
    "rejected",
    "stalled",  # It reached a limit.
    "failed",
    "stopped",
]
ADMITTED: frozenset[Phase] = frozenset(
    ("queued", "blocked", "building", "resolving", "checking", "accepting", "merging")
)
COMPLETED: frozenset[Phase] = frozenset(("merged", "pushed"))
PARKED: frozenset[Phase] = frozenset(("waiting", "merge_wait", "rejected", "stalled", "failed", "stopped"))
"""An episode ends in one of these, or else is completed."""

OwnerMode = Literal["idle", "running", "stopping", "closed"]


class Blocker(Struct, frozen=True):
    """Who must act, and what would clear the way."""

    owner: str
    clears: str
    on: Literal["", "target", "plan", "checkout"] = ""
    """What holds it, where flow can see that go: `target`, its uncommitted plan, or an unclean checkout."""
    target: str = ""

    def __str__(self) -> str:
        return f"For {self.owner}. {self.clears}"


class ChangeState(Struct, frozen=True, kw_only=True):
    id: str
    marked: bool = False
    phase: Phase = "idle"
    reason: str = ""
    blocker: Blocker | None = None
    episode: int = 0
    """How many times this owner has admitted it."""
    dependencies: tuple[str, ...] = ()
    branch: str = ""
    worktree: str | None = None
    calls: int = 0
    usd: float = 0
    """What counts against the change's limits."""


AnyRow = TypeVar("AnyRow", bound=ChangeState)


class RunState(Struct, Generic[AnyRow], frozen=True, kw_only=True):
    instance: str
    """Tells this owner from an earlier or a later one."""
    sequence: int
    """That of the last update which it reflects."""
    mode: OwnerMode
    reason: str
    """Why the last run stopped early, if it did."""
    root: str
    base: str
    """A branch's name, or `HEAD` if that is detached."""
    ending: Ending
    jobs: int
    changes: tuple[AnyRow, ...]

    @property
    def base_ref(self) -> str:
        return self.base if self.base == "HEAD" else f"refs/heads/{self.base}"

    def change(self, name: str) -> AnyRow | None:
        return next((each for each in self.changes if each.id == name), None)


class Snapshot(RunState[ChangeState], frozen=True, kw_only=True):
    """What the owner itself knows."""


class OwnerUpdate(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One piece of news. `kind` names the field that is set. `gone` is the id of a change that is no longer there."""

    sequence: int = 0
    at: float = 0
    kind: Literal["change", "mode", "event", "gone"]
    change: ChangeState | None = None
    mode: OwnerMode | None = None
    event: Event | None = None
    gone: str | None = None


Outcome = Literal[
    "observed",
    "marked",
    "unmarked",
    "unchanged",
    "accepted",
    "stopped",
    "subscribed",
    "cleared",
    "completed",
    "failed",
    "usage_error",
    "owner_not_running",
    "owner_not_answering",
    "owner_restarted",
    "unsupported_owner",
    "change_not_found",
    "target_ineligible",
    "transport_not_permitted",
    "not_authorized",
    "timeout",
    "evidence_error",
    "change_rejected",
    "change_requires_action",
]


class Reply(Struct, frozen=True):
    """The answer to a command. `changes` are those acted on or refused. A refused command has changed nothing."""

    outcome: Outcome
    message: str = ""
    changes: tuple[str, ...] = ()
