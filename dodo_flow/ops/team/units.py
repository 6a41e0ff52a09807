"""Changes as units of a team's work: where each is, and how far along."""

from msgspec.structs import asdict

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.team.places import Branches, WorkPlace, place_of
from dodo_flow.ops.team.scope import furthest
from dodo_flow.ops.views.overview import overview
from dodo_flow.ops.views.status import ChangeStatus, Ticks, status_of


class Unit(WorkPlace, kw_only=True):
    workflow: str
    state: str
    tasks: Ticks
    error: str | None = None


def units(project: Project, change: str | None = None, *, track: str = "", state: str = "") -> list[Unit]:
    branches = Branches(project)
    found = (_unit(project, status, branches) for status in overview(project.root, change, fold=False).changes)
    return [each for each in found if track in ("", each.track) and state in ("", each.state)]


def unit_of(place: WorkPlace, status: ChangeStatus) -> Unit:
    state = "complete" if status.complete else status.state
    return Unit(**asdict(place), workflow=status.workflow, state=state, tasks=status.tasks, error=status.error)


def _unit(project: Project, status: ChangeStatus, branches: Branches) -> Unit:
    """The unit for a change. An unreadable change gets that state, and hides no other."""
    try:
        change = Change(project, status.id)
        ahead = furthest(change)
        return unit_of(place_of(change, branches), status if ahead is change else status_of(Assessment(ahead)))
    except FlowError as error:
        return Unit(status.id, workflow=status.workflow, state="unreadable", tasks=status.tasks, error=str(error))
