"""Settings that are sound, but have no effect."""

from collections.abc import Iterator
from difflib import get_close_matches
from fnmatch import filter as matching

from dodo_flow.agents.choice import ROLE_PROFILES
from dodo_flow.base.errors import suggest
from dodo_flow.base.settings.shape import Settings
from dodo_flow.base.settings.workflow_language import OnFail, TargetSpec
from dodo_flow.graph.definition.workflow import resolve, workflow_names
from dodo_flow.graph.project import Project
from dodo_flow.workspace.provided import present


def idle_settings(project: Project) -> Iterator[str]:
    settings = project.settings
    workflows = [resolve(name, settings.workflows) for name in workflow_names(settings.workflows)]
    named = (role for each in workflows for spec in each.targets.values() for role in _roles_of(spec))
    roles = {*ROLE_PROFILES, *filter(None, named)}
    for role in settings.roles:
        if role not in roles:
            yield f"no workflow has the role '{role}'. {suggest(role, roles)}"
    targets = {name for each in workflows for name in each.targets}
    for pattern in settings.targets:
        # Tasks and an OpenSpec schema's artifacts are in no workflow, so only a near miss is surely a slip.
        if not (pattern.startswith("task:") or matching(targets, pattern)) and get_close_matches(pattern, targets):
            yield f"no workflow has the target '{pattern}'. {suggest(pattern, targets)}"
    yield from map(str, project.config_warnings())
    yield from _idle_agents(settings)
    for key, paths in {"copy": settings.workspace.copy, "link": settings.workspace.link}.items():
        for path in paths:
            if not (present(project.repository, [path]) if project.repository else (project.root / path).exists()):
                yield f"workspace.{key} names '{path}', which is not there. Make it, or correct the name."


def _roles_of(spec: TargetSpec) -> list[str | None]:
    mender = spec.on_fail.role if isinstance(spec.on_fail, OnFail) else spec.on_fail
    return [spec.role, spec.reviewer, mender, *(each.role for each in spec.specialists)]


def _idle_agents(settings: Settings) -> Iterator[str]:
    routed = any(route.agent or route.fallback for route in (*settings.roles.values(), *settings.targets.values()))
    if settings.agents and not routed and settings.agents.keys().isdisjoint({"default", *ROLE_PROFILES.values()}):
        yield f"no agent is named `default`, so builds are manual. Rename '{next(iter(settings.agents))}' to that."
