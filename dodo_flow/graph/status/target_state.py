"""A target's status, with the reasons for it and what a person can do about it."""

from typing import Literal

from msgspec import Struct, field

from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import Finding

Status = Literal["fresh", "missing", "stale", "invalid", "pending", "waiting"]


class Question(Struct):
    """A decision that is a person's. `afk` is the lowest tier that may take the recommendation for them."""

    kind: Literal["gate", "agent", "failed fixes"]
    text: str
    options: list[str] = []
    recommendation: str = ""
    afk: int = 3


class TargetFailure(Struct):
    """What went wrong in a line, all that was printed about it, and the command that tries again."""

    summary: str
    output: str
    retry: str


class TargetState(Struct):
    status: Status
    reasons: list[str] = []
    next: Advice = field(default_factory=Advice)
    """What a person should do, where `flow build` is not enough."""
    question: Question | None = None
    proposal: Literal["version", "paths for a task", "paths for a fix", "patch"] | None = None
    """What of the agent's `flow accept --candidate` would take."""
    edited: bool = False
    changed: list[str] = []
    findings: list[Finding] = []
    skipped: bool = False
    unrun: bool = False
    """Checks that this machine has not run on this code. That costs no call, so it holds nothing back."""
    failed: bool = False
    """A check or a verdict that found fault with the code."""
    failure: TargetFailure | None = None
    """Set for such a fault, and also where the work on the target could not be finished."""
    is_given_up: bool = False
    """Its attempts are used up, so a plain build would pass over it."""

    @property
    def word(self) -> str:
        """What text shows in the status's place."""
        return "failed" if self.failure else self.status

    @property
    def settled(self) -> bool:
        return self.status == "fresh" or self.unrun
