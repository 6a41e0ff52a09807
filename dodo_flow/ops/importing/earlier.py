"""Finding the change that was made from a plan before."""

from pathlib import PurePosixPath

from msgspec.structs import replace

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import ARCHIVE, CHANGES, IMPORTED, METADATA
from dodo_flow.base.yaml_file import YamlFile
from dodo_flow.documents.plans import kiro
from dodo_flow.documents.plans.plan import Plan
from dodo_flow.documents.plans.plan_edit import is_version_of
from dodo_flow.documents.tasks import task_list
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source, matches, stamp
from dodo_flow.graph.project import Project
from dodo_flow.ops.importing.plan_file import PlanFile, default_name

ORIGIN_KEY = "imported_from"


def change_in_place(project: Project, source: PlanFile, name: str | None) -> Change | None:
    """The change whose own checklist the plan is."""
    own = source.file.parent.name
    is_checklist = source.origin in (f"{CHANGES}/{own}/{each}" for each in (task_list.MARKDOWN, task_list.JSON))
    if not is_checklist or name not in (None, own):
        return None
    change = Change.of(project, own)
    if task_list.is_json(source.origin):
        source.read(project)  # For its faults.
    return change


def change_with_copy(project: Project, source: PlanFile, name: str | None) -> Change | None:
    """The change that holds the plan as it is now. Moving, ticking or reformatting a plan makes no second change."""
    same = (each for each in ([name] if name else project.change_ids()) if _holds(project, f"{CHANGES}/{each}", source))
    return next((Change.of(project, each) for each in same), None)


def archived_as(project: Project, source: PlanFile) -> str | None:
    return next((each for each in project.tree.folders(ARCHIVE) if _holds(project, f"{ARCHIVE}/{each}", source)), None)


def change_to_revise(
    project: Project, source: PlanFile, plan: Plan, name: str | None
) -> tuple[Change, PlanFile] | None:
    """The change that was made from an earlier version of the plan, and that version."""
    found = []
    for each in [name] if name else project.change_ids():
        if (copy := _copy_in(project, f"{CHANGES}/{each}", source)) is None:
            continue
        is_same_file = copy.origin == source.origin and (source.is_inside or bool(name))
        is_moved = each == (name or default_name(plan, source)) and project.tree.read(copy.origin) is None
        if (is_same_file and name) or ((is_same_file or is_moved) and is_version_of(copy.read(project), plan)):
            found.append((Change.of(project, each), copy))
    found = [(change, copy) for change, copy in found if not change.abandoned]
    if len(found) > 1:
        names = [change.id for change, _ in found]
        message = f"{source.shown} has changed, and was imported as {' and as '.join(names)}"
        raise UsageError(message, f"Name the change to revise: {source.command(names[-1])}")
    return next(iter(found), None)


def origin_of(project: Project, folder: str) -> str:
    """The plan that the change in `folder` was imported from, or "" if there is none."""
    path = f"{folder}/{METADATA}"
    data = YamlFile(path, project.tree.text(path) or "").data
    return str(data.get(ORIGIN_KEY, "")) if isinstance(data, dict) else ""


def _copy_in(project: Project, folder: str, source: PlanFile) -> PlanFile | None:
    """The plan as it was when the change in `folder` was last imported."""
    if not project.tree.listing(f"{folder}/{IMPORTED}") or not (origin := origin_of(project, folder)):
        return None
    name = PurePosixPath(origin).name
    if (data := project.tree.read(f"{folder}/{IMPORTED}/{name}")) is None:
        return None
    beside = _beside_copy(project, folder)
    if origin == source.origin:
        return replace(source, data=data, beside=beside)
    return PlanFile(project.root / origin, origin, origin, is_inside=True, data=data, beside=beside)


def _beside_copy(project: Project, folder: str) -> dict[str, bytes]:
    return {name: data for name in kiro.FILES if (data := project.tree.read(f"{folder}/{IMPORTED}/{name}")) is not None}


def _holds(project: Project, folder: str, source: PlanFile) -> bool:
    def is_like(name: str, data: bytes | None, copy: bytes | None) -> bool:
        if data is None or copy is None or data == copy:
            return data == copy
        return matches(Source.of_file(name, data, checklist=True), stamp(Source.of_file(name, copy, checklist=True)))

    name = source.file.name
    return is_like(name, source.data, project.tree.read(f"{folder}/{IMPORTED}/{name}")) and all(
        is_like(other, source.beside.get(other), copy) for other, copy in _beside_copy(project, folder).items()
    )
