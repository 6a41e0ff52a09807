"""Ending a fix that will not land as one: it becomes a change, or is dropped."""

from dodo_flow.base.errors import UsageError
from dodo_flow.engine.diffs import for_reading
from dodo_flow.engine.handoff.assistant import Assistant
from dodo_flow.engine.jobs.code import INHERITED
from dodo_flow.engine.quick_fix.limits import hotfix_limits
from dodo_flow.engine.quick_fix.request import FixRequest, stored_fix
from dodo_flow.engine.quick_fix.session import Unplanned
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.new import new_change
from dodo_flow.ops.next_work import handing_off
from dodo_flow.store.notes import Draft

_MOST_QUOTED = 20_000


def as_change(project: Project, request: FixRequest, name: str) -> Change:
    """The planners read the patch in the request, and each builder starts from its own part of it."""
    parts, limits = [request.text, *request.answers], hotfix_limits(project)
    if patch := project.local.content.get(request.draft):
        lines = for_reading(project.require_repository(), patch)[:_MOST_QUOTED].splitlines()
        parts.append("This was begun as a fix. Its patch is not applied, and the tasks will start from it:")
        parts.append("\n".join(f"    {line}".rstrip() for line in lines))
    change = new_change(project, name, "\n\n".join(parts), limits.to if limits else None)
    if patch:
        change.notes(INHERITED).put(Draft(request.draft))
    _close(project, request)
    return change


def drop(project: Project, request: FixRequest) -> None:
    """Its work stays in the local folder, so the same words take it up again."""
    if not stored_fix(project, request.id):
        raise UsageError("No fix of these words is under way", "Leave them out, for the latest: flow fix --drop")
    _close(project, request)


def _close(project: Project, request: FixRequest) -> None:
    request.is_open = False
    request.save(project)


def tidy_workspaces(project: Project, request: FixRequest) -> list[str]:
    """Take back the workspace of a fix that has ended. Returns a note on any work that was in it."""
    with handing_off(project):
        return Assistant(project, []).tidy(Assessment(Unplanned(project.reread(), request.id)))
