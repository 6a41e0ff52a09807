"""Whether each agent's program is there and fit to use, asked with no more than `--version`."""

import re
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from dodo_flow.agents import programs
from dodo_flow.agents.adapter import last_words
from dodo_flow.agents.choice import ROLE_PROFILES, Agent, Choice, choose, named
from dodo_flow.base import process
from dodo_flow.base.errors import UsageError
from dodo_flow.base.secrets import redact
from dodo_flow.base.settings.agents import KNOWN_PROGRAMS
from dodo_flow.base.settings.shape import Settings
from dodo_flow.calls.budget import price_for
from dodo_flow.graph.project import Project
from dodo_flow.workspace.sandbox.sandbox import confine

_VERSION = re.compile(r"\b\d+\.\d+\.\d+")
_PATIENCE_SECONDS = 60


def agents_in_use(settings: Settings) -> list[Agent]:
    """Those that are defined, and those that some role or target can reach by a bare name."""
    reached = [choose(settings, Choice(), "", role) for role in (*ROLE_PROFILES, *settings.roles)]
    reached += [choose(settings, Choice(), target, "writer") for target in settings.targets]
    mentioned = (name for each in settings.agents.values() for name in (*each.fallback, each.escalate) if name)
    names = (*settings.agents, *mentioned, *(agent.name for agents in reached for agent in agents))
    return [named(settings, name) for name in dict.fromkeys(names)]


def version_of(project: Project, agent: Agent) -> str:
    if agent.use == "manual":
        return "manual: flow prints each prompt and spends nothing"
    programs.ADAPTERS[agent.use].require_libraries()
    env = process.child_environment() | agent.env
    in_image = project.settings.confinement.use in ("podman", "docker")
    if not in_image and not programs.is_installed(agent, project.root, env):
        raise programs.not_installed(agent)
    if agent.use not in KNOWN_PROGRAMS:
        # Any other program might ignore `--version` and set to work.
        return f"{agent.run[0]} {'is taken to be in the image' if in_image else 'is there'}; it was not run"
    with tempfile.TemporaryDirectory(prefix="flow-") as name:
        empty = Path(name)
        argv = [*programs.command_of(agent, project.root), "--version"]
        argv, env = confine(argv, env, settings=project.settings, top=empty, cwd=empty)
        done = process.supervise(argv, cwd=empty, env=env, timeout=_PATIENCE_SECONDS, cancel=threading.Event())
    if not (version := _VERSION.search(done.stdout)):
        problem = redact(last_words(done), agent.env)
        raise UsageError(f"{agent.use} does not say its version ({problem})", "Install it again.")
    return f"{agent.use} {version[0]}"


def cautions(settings: Settings, agent: Agent, version: str) -> Iterator[str]:
    if agent.use not in KNOWN_PROGRAMS:
        return
    adapter = programs.ADAPTERS[agent.use]
    found, tested = _numbers(version), _numbers(adapter.tested_version or "")
    # An older one may lack an option that flow passes, or pass over a safeguard that it sets.
    if found < tested or found[0] != tested[0]:
        fix = f"Run: npm install -g {adapter.package}@{adapter.tested_version}"
        yield f"flow was tested with {adapter.tested_version}, and this version may take other options. {fix}"
    if not adapter.reports_cost and price_for(settings.prices, agent.model, agent.name) is None:
        yield f"limits.usd cannot count its calls. Add '{agent.model or agent.name}' under `prices` in flow.yaml."


def _numbers(text: str) -> list[int]:
    return [int(number) for version in _VERSION.findall(text)[:1] for number in version.split(".")]
