"""The adapter for each kind of agent, and where its program is."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from dodo_flow.agents.adapter import Adapter
from dodo_flow.agents.adapters.acp import Acp
from dodo_flow.agents.adapters.claude import Claude
from dodo_flow.agents.adapters.codex import Codex
from dodo_flow.agents.adapters.command import CommandAdapter
from dodo_flow.agents.adapters.gemini import Gemini
from dodo_flow.agents.adapters.opencode import OpenCode
from dodo_flow.agents.choice import Agent
from dodo_flow.base.errors import UsageError

ADAPTERS: dict[str, type[Adapter]] = {
    "command": CommandAdapter,
    "claude": Claude,
    "codex": Codex,
    "opencode": OpenCode,
    "gemini": Gemini,
    "acp": Acp,
}


def command_of(agent: Agent, root: Path) -> list[str]:
    """The program and its first arguments. A relative path starts at the project's root."""
    program, *arguments = agent.run or [agent.use]
    return [str(root / os.path.expanduser(program)) if "/" in program else program, *arguments]


def is_installed(agent: Agent, root: Path, env: Mapping[str, str]) -> bool:
    return shutil.which(command_of(agent, root)[0], path={**env, **agent.env}.get("PATH")) is not None


def not_installed(agent: Agent) -> UsageError:
    program, package = (agent.run or [agent.use])[0], ADAPTERS[agent.use].package
    if "/" in program:
        fix = f"Make it executable and commit it, or correct agents.{agent.name}.run."
        return UsageError(f"The agent program '{program}' does not exist or cannot be run", fix)
    install = f"Run `npm install -g {package}`" if package and not agent.run else "Put it on PATH"
    return UsageError(f"The agent program '{program}' is not installed", f"{install}, or choose another agent.")


def not_in_sandbox(agent: Agent, detail: str) -> UsageError:
    fix = "Install it in the image, or list its folder under sandbox.readable."
    return UsageError(f"The agent '{agent.name}' cannot be started in the sandbox ({detail})", fix)
