"""What flow asks of an agent, and what comes back. No adapter knows of targets, receipts or git."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

Mode = Literal["create", "revise", "repair"]


class Request(Struct, kw_only=True):
    """One piece of work. Paths and patterns are relative to `cwd`, the project's root in the workspace."""

    change: str
    change_dir: str
    target: str
    role: str
    mode: Mode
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
