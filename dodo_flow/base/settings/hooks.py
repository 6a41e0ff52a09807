"""The part of `flow.yaml` that runs the user's own commands on a build's events."""

from typing import Literal

from msgspec import Struct

from dodo_flow.base.commands import Duration, Text

HookName = Literal["before", "after", "state", "waiting", "error", "finish"]


class Hook(Struct, forbid_unknown_fields=True):
    """`targets` limits it to some, by patterns such as `task:*`."""

    run: Text
    timeout: Duration = "30s"
    targets: list[str] = []


class Hooks(Struct, forbid_unknown_fields=True):
    before: list[Hook | str] = []
    after: list[Hook | str] = []
    state: list[Hook | str] = []
    waiting: list[Hook | str] = []
    error: list[Hook | str] = []
    finish: list[Hook | str] = []
