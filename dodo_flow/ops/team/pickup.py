"""A short handoff for whoever continues. Nothing of it is saved, so it cannot be out of date."""

from msgspec import Struct

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import CHANGES, LOCK
from dodo_flow.engine.handoff_slots import Slots
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.project import Project
from dodo_flow.ops.status import next_step, notes_on
from dodo_flow.ops.team import notes, standing
from dodo_flow.ops.team.gates import Gate, open_gates
from dodo_flow.ops.team.inbox import unread
from dodo_flow.ops.team.ledger import entries_for
from dodo_flow.ops.team.units import Branches, Unit, unit_of

_MOST_DECISIONS = 3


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
    """Without a name, it covers the changes that flow manages. One that cannot be read hides no other."""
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
    managed = (name for name in project.change_ids() if LOCK in project.tree.listing(f"{CHANGES}/{name}"))
    for name in [project.change(change).id] if change else managed:
        try:
            found.changes.append(_handoff(Assessment(project.change(name)), branches, found))
        except FlowError as error:
            found.unreadable.append(f"{name}: {error}")
    return found


def _handoff(assessment: Assessment, branches: Branches, now: Pickup) -> UnitHandoff:
    change, unit = assessment.change, unit_of(assessment, branches)
    out = (each.work for each in Slots(change.project.root).taken() if each.change == change.id)
    decided = [each.answer for each in change.decisions if each.kind in ("decided", "answered")]
    return UnitHandoff(
        unit=unit,
        next=next_step(assessment),
        verdict=entries_for(change.project, [unit])[0].verdict if unit.pull_request else None,
        warnings=[*_against_git(assessment, unit, now), *notes_on(assessment)],
        handed_out=[HandedOut(each.target, each.workspace, each.prompt_file, each.submit) for each in out],
        gates=open_gates(assessment),
        decisions=decided[-_MOST_DECISIONS:],
        unread=len(unread(assessment)),
    )


def _against_git(assessment: Assessment, unit: Unit, now: Pickup) -> list[str]:
    """Where what the files say, and what git holds, differ."""
    landed = {path for receipt in assessment.receipts.values() for path in receipt.files}
    edited = sorted(landed.intersection(now.uncommitted))
    has_plan_edits = any(path.startswith(f"{assessment.change.dir}/") for path in now.uncommitted)
    is_unchecked = assessment.task_keys and any(assessment[name].unrun for name in assessment.targets)
    possible = {
        f"its branch {unit.branch} is not in this repository": not unit.commit,
        f"its branch is {unit.branch}, which is not the commit that is checked out": unit.commit
        not in ("", now.commit),
        f"files that it landed have uncommitted edits: {', '.join(edited[:5])}": edited,
        "its folder has uncommitted work, which a clone would lack": has_plan_edits,
        "its checks have not run on the code as it is now": is_unchecked,
    }
    return [warning for warning, holds in possible.items() if holds]
