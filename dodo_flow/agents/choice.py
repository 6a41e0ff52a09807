"""Which agent and model take a call: command line, target, task, role, profile, fallback list, default."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from msgspec import Struct, json, structs

from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.files import bundled
from dodo_flow.base.settings.agents import KNOWN_PROGRAMS, AgentKind, AgentSettings, Profile, Route
from dodo_flow.base.settings.shape import Settings

ROLE_PROFILES = json.decode((bundled("templates") / "roles/profiles.json").read_bytes(), type=dict[str, Profile])
"""The profile of each built-in role. A role that is not listed has the profile `standard`."""


class Choice(Struct, frozen=True):
    """The command line's `--agent` and `--model`."""

    agent: str | None = None
    model: str | None = None


class Agent(AgentSettings, kw_only=True):
    """An agent's settings, with the model and options that hold for one call."""

    name: str
    chosen_by: str = "fallback list"


def choose(
    settings: Settings, choice: Choice, target: str, role: str, attempt: int = 1, *, profile: Profile | None = None
) -> list[Agent]:
    """The agent for a call, then those that take over when it cannot answer. `profile` is a task's own."""
    routes = list(_routes(settings, choice, target, role, profile))
    first = _first_choice(settings, routes, role)
    if not (choice.agent or choice.model):
        for _ in range(attempt - 1):
            if first.escalate:
                first = structs.replace(named(settings, first.escalate), chosen_by="escalation")
    listed = [] if choice.agent else next((route.fallback for _, route in routes if route.fallback), [])
    others = (name for name in dict.fromkeys([*listed, *first.fallback]) if name != first.name)
    return [first, *(named(settings, name) for name in others)]


def named(settings: Settings, name: str) -> Agent:
    default = settings.agents.get("default", AgentSettings())
    bare: tuple[AgentKind, ...] = (*KNOWN_PROGRAMS, "manual")
    known: dict[str, AgentSettings] = {kind: AgentSettings(kind) for kind in bare}
    known[default.use] = default
    agents = {"default": default, **known, **settings.agents}
    if name not in agents:
        raise UsageError(f"There is no agent '{name}'", suggest(name, agents))
    return Agent(**structs.asdict(agents[name]), name=name)


def _routes(
    settings: Settings, choice: Choice, target: str, role: str, profile: Profile | None
) -> Iterator[tuple[str, Route]]:
    yield "command line", Route(agent=choice.agent, model=choice.model)
    # A task's review shares the task's name, but a route for the task is about who builds it.
    is_task_review = target.startswith("task:") and role == "code-reviewer"
    matching = [] if is_task_review else [pattern for pattern in settings.targets if fnmatchcase(target, pattern)]
    for pattern in sorted(matching, key=lambda pattern: (pattern != target, -len(pattern))):
        yield "target", settings.targets[pattern]
    if profile and profile in settings.agents and not is_task_review:
        yield "task", Route(profile=profile)
    if role in settings.roles:
        yield "role", settings.roles[role]


def _first_choice(settings: Settings, routes: list[tuple[str, Route]], role: str) -> Agent:
    # A model is read only down to the route that names the agent: one below it is meant for another program.
    heard = []
    for level, route in routes:
        heard.append(route)
        if name := route.agent or (route.profile if route.profile in settings.agents else None):
            chosen_by = level
            break
    else:
        chosen_by, name = _unnamed_choice(settings, heard, role)
    agent = named(settings, name)
    return structs.replace(
        agent,
        chosen_by=chosen_by,
        model=next((route.model for route in heard if route.model), agent.model),
        options=[*agent.options, *(option for route in reversed(heard) for option in route.options)],
    )


def _unnamed_choice(settings: Settings, routes: list[Route], role: str) -> tuple[str, str]:
    profile = next((route.profile for route in routes if route.profile), ROLE_PROFILES.get(role, "standard"))
    if profile in settings.agents:
        return "profile", profile
    if listed := next((route.fallback for route in routes if route.fallback), None):
        return "fallback list", listed[0]
    return "default", "default"
