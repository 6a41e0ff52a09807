"""What flow asks of an agent, and what comes back. No adapter knows of targets, receipts or git."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import astuple
from xxhash import xxh3_64_hexdigest

from dodo_flow.base.errors import FlowError

WorkMode = Literal["create", "revise", "repair"]
LaneKind = Literal["planning", "building", "reviewing"]
Outcome = Literal[
    "done",
    "unfinished",
    "unusable",
    "rate_limit",
    "overload",
    "login",
    "overflow",
    "silence",
    "crash",
    "budget",
    "timeout",
    "interrupted",
]


class AgentFailedError(FlowError):
    """The agent gave nothing usable, though another attempt might."""


class FollowUp(Struct, frozen=True):
    """A conversation to go on with, and the prompt less what that conversation holds already."""

    agent: str
    session: str
    prompt: str


class Request(Struct, kw_only=True):
    """One piece of work. Paths and patterns are relative to `cwd`, the project's root in the workspace."""

    change: str
    change_dir: str
    target: str
    role: str
    mode: WorkMode
    attempt: int
    prompt: str
    cwd: Path
    env: dict[str, str]
    inputs: list[str]
    outputs: list[str]
    """What it may write. Empty for a reviewer."""
    commands: list[str] = []
    """The approved checks that it may run for itself."""
    schema: dict[str, Any] | None = None
    """The JSON Schema of the answer, where one is required."""
    lane: LaneKind | None = None
    """The kind of work that may share its conversation."""
    follow_up: FollowUp | None = None
    preamble: str = ""
    """The start of `prompt`, where many conversations begin with the same text."""

    @property
    def digest(self) -> str:
        return xxh3_64_hexdigest(self.prompt.encode(errors="replace"))


class Usage(Struct):
    """`input` leaves out the tokens that were read from a cache."""

    input: int = 0
    output: int = 0
    cached: int = 0

    def __bool__(self) -> bool:
        return bool(self.input or self.output or self.cached)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input + other.input, self.output + other.output, self.cached + other.cached)

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(*(max(mine - theirs, 0) for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


class Turn(Struct, kw_only=True):
    """One run of an agent's program, as far as its events tell."""

    outcome: Outcome | None = None
    detail: str = ""
    text: str = ""
    session: str | None = None
    model: str | None = None
    used_tools: bool = False
    usage: Usage = field(default_factory=Usage)
    usd: float | None = None
    retry_after: float | None = None
    """The seconds until the provider says that it will answer again."""
    killed: bool = False

    @property
    def worked(self) -> bool:
        """One that was killed may have: OpenCode tells of a step's tools and tokens only when they are done."""
        return bool(self.usage or self.used_tools or self.text or self.killed)
