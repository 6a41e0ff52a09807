"""The part of `flow.yaml` that says which agent does the work."""

from typing import Literal

from msgspec import Struct


class AgentSettings(Struct, forbid_unknown_fields=True):
    use: Literal["manual", "command", "claude"] = "manual"
    run: list[str] = []
    model: str | None = None
