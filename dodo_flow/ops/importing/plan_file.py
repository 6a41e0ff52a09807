"""Finding the file of a plan, and reading it."""

import os
import shlex
from pathlib import Path

from msgspec import Struct

from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import decode
from dodo_flow.base.layout import can_name_a_change
from dodo_flow.base.tree import Checkout
from dodo_flow.documents.plans import change_files, conflux, kiro
from dodo_flow.documents.plans.formats import read_plan
from dodo_flow.documents.plans.plan import Plan, Surroundings, slug
from dodo_flow.documents.tasks import task_list
from dodo_flow.graph.project import Project

GSD_NAME = "*PLAN.md"

_PLAN_NAMES = ("tasks.md", "tasks.json", "workflow.json", GSD_NAME)
_MAX_NAME = 60


class PlanFile(Struct):
    """A plan's file. `origin` is its project path or, to commit no machine's path, an outside file's name."""

    file: Path
    shown: str
    origin: str
    is_inside: bool
    data: bytes
    beside: dict[str, bytes] = {}
    """The other files that are part of the plan, by name."""

    def read(self, project: Project) -> Plan:
        tops = project.tree.listing("")
        below = (top + name for top in tops if top.endswith("/") for name in project.tree.listing(top[:-1]))
        upper = frozenset(path.rstrip("/") for path in (*tops, *below))
        folder = self.shown.removesuffix(self.file.name)
        beside = {name: decode(folder + name, data) for name, data in self.beside.items()}
        around = Surroundings(str(project.root), upper, project.tree, beside, bool(project.settings.checks))
        return read_plan(self.shown, decode(self.shown, self.data), around)

    def read_for_a_change(self, project: Project) -> Plan:
        plan = self.read(project)
        return plan if plan.format == conflux.FORMAT else change_files.with_checklist_ids(plan)

    def command(self, name: str = "NEW-ID") -> str:
        return f"flow import {shlex.quote(os.path.relpath(self.file))} --id {name}"


def plans_at(path: Path) -> list[Path]:
    """`path` itself or, for the folder of a GSD phase, each of its plans."""
    found = _plans_in(path) if path.is_dir() else []
    return found if len(found) > 1 and all(each.match(GSD_NAME) for each in found) else [path]


def find_plan(project: Project, path: Path, data: bytes | None = None) -> PlanFile:
    """The plan at `path`, or the one in that folder. `data` stands in for the file's content, if it is not saved."""
    if path.is_dir():
        if len(found := _plans_in(path)) != 1:
            fix = (
                f"Name one: {', '.join(each.name for each in found)}" if found else "Give the path of the plan's file."
            )
            if len(plans_at(path)) > 1:
                fix += f"\nOr import them together: flow import {shlex.quote(str(path))}"
            raise UsageError(f"{path} holds {len(found) or 'no'} plans", fix)
        path = found[0]
    elif path.name in kiro.FILES and path.with_name(task_list.MARKDOWN).exists():
        path = path.with_name(task_list.MARKDOWN)
    file = Path(os.path.abspath(path))
    if not file.is_relative_to(project.root):  # Links are followed to reach the project, and never to leave it.
        file = path.parent.resolve() / path.name
    is_inside = file.is_relative_to(project.root)
    origin = file.relative_to(project.root).as_posix() if is_inside else file.name
    if (data := content_at(project, file) if data is None else data) is None:
        raise UsageError(f"There is no file {path}", "Give the path of a plan.")
    # A reader may name the change after the folder, which a bare file name would hide.
    shown = origin if is_inside else str(path if path.parent.name else file)
    names = kiro.FILES if file.name == task_list.MARKDOWN and file.with_name(kiro.REQUIREMENTS).exists() else ()
    beside = {name: text for name in names if (text := content_at(project, file.with_name(name))) is not None}
    return PlanFile(file, shown, origin, is_inside, data, beside)


def content_at(project: Project, file: Path) -> bytes | None:
    """A person may name a file anywhere, but a link in the project is the repository's choice."""
    if file.is_relative_to(project.root):
        return project.tree.read(file.relative_to(project.root).as_posix())
    return Checkout(Path("/"), trusted=True).read(str(file))


def _plans_in(folder: Path) -> list[Path]:
    return sorted({each for pattern in _PLAN_NAMES for each in folder.glob(pattern)})


def default_name(plan: Plan, source: PlanFile) -> str:
    choices = (plan.name, "-".join(slug(plan.title).split("-")[:6]), source.file.parent.name, "imported-plan")
    return next(name for each in choices if can_name_a_change(name := slug(each)[:_MAX_NAME].strip("-")))
