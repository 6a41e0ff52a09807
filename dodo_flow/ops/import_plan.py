"""Making an ordinary change from another tool's plan. The same plan is always the same change."""

import os
import shlex
from datetime import date
from pathlib import Path

from msgspec import Struct

from dodo_flow.base import yaml_file
from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.files import decode
from dodo_flow.base.layout import ARCHIVE, CHANGES, CONTRACT, IMPORTED, LOCK, METADATA, REQUEST, can_name_a_change
from dodo_flow.base.tree import Checkout, Overlay
from dodo_flow.documents.openspec.yaml_files import BUILT_IN_SCHEMA
from dodo_flow.documents.plans import change_files, conflux
from dodo_flow.documents.plans.formats import read_plan
from dodo_flow.documents.plans.plan import Plan, Surroundings, slug
from dodo_flow.documents.tasks import task_list
from dodo_flow.documents.tasks.weak_checks import weak_checks
from dodo_flow.engine.landing.checkout import write_files
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source, matches, stamp
from dodo_flow.graph.project import Project
from dodo_flow.store import lock
from dodo_flow.store.journal import Edit

WORKFLOW = "imported"

_ORIGIN_KEY = "imported_from"
_PLAN_NAMES = ("tasks.md", "tasks.json", "workflow.json", "*PLAN.md")
_COMPANIONS = ("spec.md", "plan.md", "research.md", "data-model.md", "contracts", "proposal.md", "design.md")
_MAX_NAME = 60


class PlanFile(Struct):
    """A plan's file. `origin` is its project path or, to commit no machine's path, an outside file's name."""

    file: Path
    shown: str
    origin: str
    is_inside: bool
    data: bytes

    def read(self, project: Project) -> Plan:
        tops = project.tree.listing("")
        below = (top + name for top in tops if top.endswith("/") for name in project.tree.listing(top[:-1]))
        upper = frozenset(path.rstrip("/") for path in (*tops, *below))
        return read_plan(self.shown, decode(self.shown, self.data), Surroundings(str(project.root), upper))


class Imported(Struct):
    """The result of an import. With no `plan`, the change was there already and nothing was written."""

    change: Change
    plan: Plan | None = None
    warnings: list[str] = []
    is_dry_run: bool = False


def import_plan(project: Project, path: Path, name: str | None = None, *, dry_run: bool = False) -> Imported:
    """Make a change from the plan at `path`. With `dry_run`, the change exists only in the result."""
    source = find_plan(project, path)
    if name is not None and not can_name_a_change(name):
        raise UsageError(f"'{name}' cannot name a change", "Use lower-case words joined by hyphens: add-due-dates")
    if existing := _in_place(project, source, name) or _imported_before(project, source, name):
        return Imported(existing)
    plan = source.read(project)
    name = name or default_name(plan, source)
    folder = f"{CHANGES}/{name}"
    if project.tree.files(folder):
        raise UsageError(
            f"The change '{name}' exists already, and is not this plan as it is now",
            f"Nothing was written. Give the plan a change of its own: {_with_other_id(source)}",
        )
    if plan.format != conflux.FORMAT:
        plan = change_files.with_checklist_ids(plan)
    files = {f"{folder}/{file}": data for file, data in _files(project, source, plan).items()}
    if not dry_run:
        write_files(project, [Edit(file, None, data) for file, data in files.items()])
    project = project.seen_through(Overlay(project.tree, files)) if dry_run else project.reread()
    warnings = [message for _, message, _ in weak_checks([task for task in plan.tasks if not task.ticked])]
    return Imported(Change.of(project, name), plan, warnings, dry_run)


def find_plan(project: Project, path: Path) -> PlanFile:
    if path.is_dir():
        found = sorted({each for pattern in _PLAN_NAMES for each in path.glob(pattern)})
        if len(found) != 1:
            fix = (
                f"Name one: {', '.join(each.name for each in found)}" if found else "Give the path of the plan's file."
            )
            raise UsageError(f"{path} holds {len(found) or 'no'} plans", fix)
        path = found[0]
    file = Path(os.path.abspath(path))
    if not file.is_relative_to(project.root):  # Links are followed to reach the project, and never to leave it.
        file = path.parent.resolve() / path.name
    is_inside = file.is_relative_to(project.root)
    origin = file.relative_to(project.root).as_posix() if is_inside else file.name
    # A person may name a file anywhere, but a link in the project is the repository's choice.
    data = project.tree.read(origin) if is_inside else Checkout(Path("/"), trusted=True).read(str(file))
    if data is None:
        raise UsageError(f"There is no file {path}", "Give the path of a plan.")
    # A reader may name the change after the folder, which a bare file name would hide.
    shown = origin if is_inside else str(path if path.parent.name else file)
    return PlanFile(file, shown, origin, is_inside, data)


def _in_place(project: Project, source: PlanFile, name: str | None) -> Change | None:
    own = source.file.parent.name
    is_checklist = source.origin in (f"{CHANGES}/{own}/{each}" for each in (task_list.MARKDOWN, task_list.JSON))
    if not is_checklist or name not in (None, own):
        return None
    change = Change.of(project, own)
    if task_list.is_json(source.origin):
        source.read(project)  # For its faults.
    return change


def _imported_before(project: Project, source: PlanFile, name: str | None) -> Change | None:
    """The change made from this plan earlier, found by content: moving, ticking or reformatting makes no second one."""
    tree, copy = project.tree, f"{IMPORTED}/{source.file.name}"
    wanted = Source.of_file(source.origin, source.data, checklist=True)

    def is_copy_in(folder: str) -> bool:
        data = tree.read(f"{folder}/{copy}")
        if data is None or data == source.data:
            return data is not None
        return matches(wanted, stamp(Source.of_file(copy, data, checklist=True)))

    candidates = [name] if name else project.change_ids()
    if same := next((each for each in candidates if is_copy_in(f"{CHANGES}/{each}")), None):
        return Change.of(project, same)
    for each in candidates if source.is_inside else ():
        folder = f"{CHANGES}/{each}"
        if tree.read(f"{folder}/{copy}") is not None and _origin_of(project, folder) == source.origin:
            raise FlowError(
                f"{source.shown} has changed since it was imported as '{each}'",
                f"Nothing was written. Make the same edit in {folder}, then run: flow build -c {each}\n"
                f"Or start again: {_with_other_id(source)}",
            )
    if not name and (done := next((each for each in tree.folders(ARCHIVE) if is_copy_in(f"{ARCHIVE}/{each}")), None)):
        raise FlowError(
            f"{source.shown} was imported before, and is archived as {done}",
            f"To do it again: {_with_other_id(source)}",
        )
    return None


def _origin_of(project: Project, folder: str) -> object:
    path = f"{folder}/{METADATA}"
    data = yaml_file.YamlFile(path, project.tree.text(path) or "").data
    return data.get(_ORIGIN_KEY) if isinstance(data, dict) else None


def _with_other_id(source: PlanFile) -> str:
    return f"flow import {shlex.quote(os.path.relpath(source.file))} --id NEW-ID"


def default_name(plan: Plan, source: PlanFile) -> str:
    choices = (plan.name, "-".join(slug(plan.title).split("-")[:6]), source.file.parent.name, "imported-plan")
    return next(name for each in choices if can_name_a_change(name := slug(each)[:_MAX_NAME].strip("-")))


def _files(project: Project, source: PlanFile, plan: Plan) -> dict[str, bytes]:
    """The new change's files, by name. What is left for later is added to the plan's notes."""
    metadata = {
        "schema": project.config.schema or BUILT_IN_SCHEMA,
        "created": date.today().isoformat(),
        "workflow": WORKFLOW,
        "skip_specs": True,
        _ORIGIN_KEY: source.origin,
    }
    beside = (source.file.with_name(name) for name in _COMPANIONS if source.is_inside and source.file.stem == "tasks")
    companions = [each.relative_to(project.root).as_posix() for each in beside if each.exists()]
    texts = {METADATA: yaml_file.dump(metadata), REQUEST: change_files.request(plan, source.origin, companions)}
    files = {f"{IMPORTED}/{source.file.name}": source.data}
    if plan.format == conflux.FORMAT:
        files[task_list.JSON] = source.data
    else:
        texts[task_list.MARKDOWN] = change_files.checklist(plan)
    if unbound := change_files.unbound(plan):
        plan.notes.append(_left_to_the_builder([task.id for task in unbound], len(plan.tasks)))
    else:
        texts[CONTRACT] = change_files.contract(plan)
    if all(task.ticked for task in plan.tasks):
        plan.notes.append("Every task is ticked, so there is nothing to build. Those ticks are claimed, not proven.")
    else:
        files[LOCK] = lock.render({})  # A change with no lock is unmanaged, and flow asks nothing of it.
    return files | {name: text.encode() for name, text in texts.items()}


def _left_to_the_builder(ids: list[str], total: int) -> str:
    which = "its tasks" if len(ids) == total else f"task {', '.join(ids[:8])}{' and more' if len(ids) > 8 else ''}"
    return (
        f"The plan does not give both files and a command for {which}. An agent will write the contract, "
        "starting from what the plan does give."
    )
