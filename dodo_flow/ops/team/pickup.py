"""A short handoff for whoever continues. Nothing of it is saved, so it cannot be out of date."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from dodo_flow.base.layout import CHANGES
from dodo_flow.engine.handoff.slots import Slots
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.openspec.items import has_lock
from dodo_flow.ops.team import inbox, notes, standing
from dodo_flow.ops.team.gates import Gate, open_gates
from dodo_flow.ops.team.ledger import entries_for
from dodo_flow.ops.team.places import Branches, place_of
from dodo_flow.ops.team.scope import furthest, of_each
from dodo_flow.ops.team.units import Unit, unit_of
from dodo_flow.ops.views.status import status_of

_SETTLED = ("decided", "answered")
_MOST_DECISIONS = 3
_MOST_FILES = 5


class HandedOut(Struct):
    target: str
    workspace: str
    prompt_file: str
    submit: str


class UnitHandoff(Struct):
    unit: Unit
    next: str
    verdict: str | None
    """The ledger's, where there is a pull request."""
    warnings: list[str]
    handed_out: list[HandedOut]
    gates: list[Gate]
    decisions: list[str]
    unread: int


class Pickup(Struct):
    branch: str
    commit: str
    operation: str | None
    uncommitted: list[str]
    changes: list[UnitHandoff]
    unreadable: list[str]
    standing_orders: list[str]
    notes: list[str]


def pickup(project: Project, change: str | None = None) -> Pickup:
    """The handoff for one change, or else for every managed one. An unreadable change hides no other."""
    repository, branches = project.require_repository(), Branches(project)
    found = Pickup(
        branch=branches.current,
        commit=repository.head(),
        operation=repository.operation(),
        uncommitted=list(map(repository.to_project, repository.uncommitted())),
        changes=[],
        unreadable=[],
        standing_orders=standing.orders(project),
        notes=notes.names(project),
    )
    unread = Counter(item.change for item in inbox.peek(project, change))
    managed = (name for name in project.change_ids() if has_lock(project.tree, f"{CHANGES}/{name}"))
    names = [Change.of(project, change).id] if change else managed
    found.changes += of_each(
        project, names, lambda each: _handoff(each, branches, found, unread[each.id]), found.unreadable
    )
    return found


def _handoff(change: Change, branches: Branches, now: Pickup, unread: int) -> UnitHandoff:
    assessment = Assessment(ahead := furthest(change))
    status = status_of(assessment)
    unit = unit_of(place_of(change, branches), status)
    warnings = _against_git(assessment, unit, now) if ahead is change else [f"its work is in {ahead.project.root}"]
    out = (each.work for each in Slots(change.project.root).taken() if each.change == change.id)
    decided = [
        f"{each.question} {each.answer}".lstrip() for each in assessment.change.decisions if each.kind in _SETTLED
    ]
    return UnitHandoff(
        unit=unit,
        next=status.next,
        verdict=entries_for(change.project, [unit])[0].verdict if unit.pull_request else None,
        warnings=[*warnings, *status.notes],
        handed_out=[HandedOut(each.target, each.workspace, each.prompt_file, each.submit) for each in out],
        gates=open_gates(assessment),
        decisions=decided[-_MOST_DECISIONS:],
        unread=unread,
    )


def _against_git(assessment: Assessment, unit: Unit, now: Pickup) -> Iterator[str]:
    """Yield a warning for each way in which the files and git disagree."""
    if not unit.commit:
        yield f"its branch {unit.branch} is not in this repository"
    elif unit.commit != now.commit:
        yield f"its branch is {unit.branch}, which is not the commit that is checked out"
    if edited := [path for path in assessment.change.landed_files if path in now.uncommitted]:
        yield f"files that it landed have uncommitted edits: {', '.join(edited[:_MOST_FILES])}"
    if any(path.startswith(f"{assessment.change.dir}/") for path in now.uncommitted):
        yield "its folder has uncommitted work, which a clone would lack"
    if assessment.task_keys and any(assessment[name].unrun for name in assessment.targets):
        yield "its checks have not run on the code as it is now"
