"""Settings that have the right shape but cannot work."""

from collections.abc import Iterable, Iterator
from string import Formatter

from dodo_flow.base import patterns
from dodo_flow.base.commands import check_faults
from dodo_flow.base.errors import Fault, KeyPath, suggest, under
from dodo_flow.base.settings.agents import KNOWN_PROGRAMS, Route
from dodo_flow.base.settings.shape import SETTINGS_VERSION, TEST_TIERS, Settings


def faults_in(settings: Settings, prefix: str) -> Iterator[Fault]:
    """`prefix` is the root's place in its repository, up to whose top a path may climb."""
    depth = prefix.count("/")
    if settings.version > SETTINGS_VERSION:
        yield ("version",), f"version {settings.version} of the settings is newer than flow", "Upgrade flow."
    for key, duration in (("timeout", settings.limits.timeout), ("silence", settings.limits.silence)):
        # Read as seconds, it would kill every call after it was paid for.
        if duration[-1].isdigit():
            yield ("limits", key), f"'{key}' has no unit", f"Write {duration}m for minutes, or {duration}s."
    yield from under(["checks"], check_faults(settings.checks, depth))
    for tier, checks in settings.tests.items():
        if tier not in TEST_TIERS:
            yield ("tests", tier), f"there is no tier '{tier}'", suggest(tier, TEST_TIERS)
        yield from under(["tests", tier], check_faults(checks, depth))
    yield from _template_faults("message", settings.git.message, ("change", "target", "summary", "type"))
    yield from _template_faults("branch", settings.git.branch or "", ("change",))
    yield from _path_faults(("workspace", "copy"), settings.workspace.copy, depth)
    yield from _path_faults(("workspace", "link"), settings.workspace.link, depth)
    yield from _path_faults(("shared_writes",), settings.shared_writes, depth)
    yield from under(["shared_writes"], spelling_faults(settings.shared_writes, prefix))
    yield from _agent_faults(settings)
    yield from _role_faults(settings, depth)
    for target, route in settings.targets.items():
        yield from _route_faults(settings, ("targets", target), route)
    sandbox = settings.confinement
    if sandbox.use in ("podman", "docker") and not sandbox.image:
        remedy = f"Write `sandbox: {{use: {sandbox.use}, image: NAME}}`, with an image that holds your tools."
        yield ("sandbox",), f"the {sandbox.use} sandbox has no image", remedy


def _template_faults(key: str, template: str, fields: tuple[str, ...]) -> Iterator[Fault]:
    remedy = f"Use only {', '.join(f'{{{field}}}' for field in fields)}, and double any other brace."
    try:
        for _, field, layout, conversion in Formatter().parse(template):
            if field is not None and (field not in fields or layout or conversion):
                yield ("git", key), f"'{key}' has the unknown field {{{field}}}", remedy
    except ValueError:
        yield ("git", key), f"'{key}' has a brace with no partner", remedy


def spelling_faults(paths: Iterable[str], prefix: str) -> Iterator[Fault]:
    """A fault for each path that climbs further than it needs to, and so would match no file."""
    for index, path in enumerate(paths):
        if patterns.climb(path) > patterns.climb(short := patterns.shortest(path, prefix)):
            yield (index,), f"'{path}' climbs further than it needs to", f"Write '{short}'."


def _path_faults(where: KeyPath, paths: list[str], depth: int) -> Iterator[Fault]:
    for index, path in enumerate(paths):
        if path.startswith(("/", "~")) or patterns.leaves_project(path, depth) or not path.strip("./ "):
            yield (*where, index), f"'{path}' is not inside the project", "Give a path relative to its root."


def _agent_faults(settings: Settings) -> Iterator[Fault]:
    for name, agent in settings.agents.items():
        where = ("agents", name)
        if agent.use in ("command", "acp") and not any(agent.run[:1]):
            yield (*where, "use"), f"the agent '{name}' has no program", "Add `run: [PROGRAM, ARGUMENT]`."
        if agent.use == "manual" and (agent.run or agent.model):
            remedy = "Add `use: command`, or `use:` with the name of its program."
            yield where, f"the agent '{name}' is manual, so it takes no `run` or `model`", remedy
        yield from _route_faults(settings, where, Route(fallback=agent.fallback))
        if agent.escalate:
            yield from _stand_in_faults(settings, (*where, "escalate"), agent.escalate)


def _role_faults(settings: Settings, depth: int) -> Iterator[Fault]:
    for name, role in settings.roles.items():
        yield from _route_faults(settings, ("roles", name), role)
        if role.prompt_file is not None:
            yield from _path_faults(("roles", name, "prompt_file"), [role.prompt_file], depth)
            if role.prompt is not None:
                yield ("roles", name, "prompt_file"), f"the role '{name}' has two prompts", "Keep one."


def _route_faults(settings: Settings, where: KeyPath, route: Route) -> Iterator[Fault]:
    if route.agent is not None:
        yield from _name_faults(settings, (*where, "agent"), route.agent)
    for index, other in enumerate(route.fallback):
        yield from _stand_in_faults(settings, (*where, "fallback", index), other)


def _stand_in_faults(settings: Settings, where: KeyPath, name: str) -> Iterator[Fault]:
    yield from _name_faults(settings, where, name)
    agent = settings.agents.get(name)
    if agent.use == "manual" if agent else name in ("manual", "default"):
        yield where, f"'{name}' is manual, so it cannot take over a call", "Name an agent that has a program."


def _name_faults(settings: Settings, where: KeyPath, name: str) -> Iterator[Fault]:
    known = {*settings.agents, *KNOWN_PROGRAMS, "manual", "default"}
    if name not in known:
        yield where, f"there is no agent '{name}'", suggest(name, known)
