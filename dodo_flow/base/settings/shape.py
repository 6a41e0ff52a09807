"""The shape of `flow.yaml`. Every key has a default, so the file is optional."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from dodo_flow.base.commands import Check, Duration, Text
from dodo_flow.base.settings.agents import (
    AgentSettings,
    Dollars,
    Price,
    RoleSettings,
    Route,
    Sandbox,
    SandboxKind,
    Shell,
)
from dodo_flow.base.settings.hooks import Hooks
from dodo_flow.base.settings.run import RunSettings
from dodo_flow.base.settings.workflow_language import WorkflowSpec

SETTINGS_VERSION = 1
TEST_TIERS = ("functional", "performance", "security", "compatibility", "observability")

Count = Annotated[int, Meta(ge=0, description="a whole number, 0 or more")]
Positive = Annotated[int, Meta(ge=1, description="a whole number, 1 or more")]


class Limits(Struct, forbid_unknown_fields=True):
    """`attempts` is per target, `timeout` and `silence` per call, and `calls`, `usd` and `tokens` per change."""

    attempts: Positive = 3
    calls: Count = 200
    usd: Dollars = 25
    tokens: Count = 10_000_000
    timeout: Duration = "30m"
    silence: Duration = "12m"


class Execution(Struct, forbid_unknown_fields=True):
    mode: Literal["auto", "lanes", "inline", "batch-inline", "sdd"] = "auto"
    jobs: Positive = 4


class Git(Struct, forbid_unknown_fields=True):
    """Templates. `message` takes {change}, {target}, {type} and {summary}; `branch` takes {change}."""

    message: Text = "{change}: {summary}"
    branch: Text | None = None


class Provisions(Struct, forbid_unknown_fields=True):
    """What a workspace needs besides the files that git tracks."""

    copy: list[str] = []
    link: list[str] = []
    setup: str | list[str] = []
    build: str | list[str] = []


class KeyBindings(Struct, forbid_unknown_fields=True):
    """For `flow tui`. A key is one character, or a name such as `space`, `f2` or `ctrl+r`."""

    mark: Text = "space"
    start: Text = "f5"
    queue: Text = "x"
    approve: Text = "a"
    answer: Text = "r"
    next: Text = "n"
    stop_change: Text = "k"
    stop: Text = "s"
    force_stop: Text = "S"
    theme: Text = "t"
    quit: Text = "q"


class Settings(Struct, forbid_unknown_fields=True):
    """The settings of flow, which is make for spec-driven development."""

    version: Positive = SETTINGS_VERSION
    inherit: bool = False
    workflow: str | None = None
    agents: dict[str, AgentSettings] = {}
    roles: dict[str, RoleSettings] = {}
    targets: dict[str, Route] = {}
    prices: dict[str, Price] = {}
    sandbox: SandboxKind | Sandbox = "none"
    shell: Shell = field(default_factory=Shell)
    checks: list[Check | str] = []
    tests: dict[str, list[Check | str]] = {}
    gates: list[str] = []
    review: Literal["broad", "detailed"] = "detailed"
    hooks: Hooks = field(default_factory=Hooks)
    execution: Execution = field(default_factory=Execution)
    limits: Limits = field(default_factory=Limits)
    run: RunSettings = field(default_factory=RunSettings)
    git: Git = field(default_factory=Git)
    workspace: Provisions = field(default_factory=Provisions)
    shared_writes: list[str] = []
    stale: Literal["error", "warning"] = "error"
    keys: KeyBindings = field(default_factory=KeyBindings)
    workflows: dict[str, WorkflowSpec] = {}

    @property
    def confinement(self) -> Sandbox:
        """`sandbox` in its long form."""
        return Sandbox(self.sandbox) if isinstance(self.sandbox, str) else self.sandbox
