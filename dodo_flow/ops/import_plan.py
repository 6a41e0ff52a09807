"""Making an ordinary change from another tool's plan. The plan stays the source of that change."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import CHANGES, can_name_a_change
from dodo_flow.base.tree import Overlay
from dodo_flow.documents.openspec.stores import refuse_default_store
from dodo_flow.documents.plans.hopeless import absent_programs
from dodo_flow.documents.plans.plan import Plan
from dodo_flow.documents.plans.plan_edit import PlanEdit
from dodo_flow.documents.tasks.weak_checks import weak_checks
from dodo_flow.engine.landing.checkout import write_files, writing
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.importing import earlier
from dodo_flow.ops.importing.neighbours import Neighbours
from dodo_flow.ops.importing.new_files import files_for, left_for_later
from dodo_flow.ops.importing.plan_file import PlanFile, default_name, find_plan, plans_at
from dodo_flow.store.journal import Edit

__all__ = ["Imported", "NameTakenError", "default_name", "find_plan", "import_plan", "import_plans"]


class Imported(Struct):
    """The result of an import. With no `plan`, the change was there already and nothing was written."""

    change: Change
    plan: Plan | None = None
    warnings: list[str] = []
    is_dry_run: bool = False
    edit: PlanEdit | None = None
    """How the plan differs from its earlier version, if the change was made from that one and is now revised."""


class NameTakenError(UsageError):
    """The plan needs another name than `name`: some other change has that one, or the plan's own is archived."""

    def __init__(self, name: str, message: str, fix: str) -> None:
        super().__init__(message, fix)
        self.name = name


class _Pending(Struct):
    """An import that is worked out, and not yet written."""

    name: str
    files: Mapping[str, bytes | None] = {}
    plan: Plan | None = None
    edit: PlanEdit | None = None


def import_plan(
    project: Project, path: Path, name: str | None = None, *, data: bytes | None = None, dry_run: bool = False
) -> Imported:
    """Make a change from the plan at `path`, or revise the change that was made from that file before.

    `data` stands in for the file's content. With `dry_run`, the change is as it would be only in the result.
    """
    if name is not None and not can_name_a_change(name):
        raise UsageError(f"'{name}' cannot name a change", "Use lower-case words joined by hyphens: add-due-dates")
    return _imported(project, [find_plan(project, path, data)], name, dry_run=dry_run)[0]


def import_plans(project: Project, paths: Sequence[Path], name: str | None = None) -> tuple[list[Imported], list[str]]:
    """Import all of the plans or none. Also returns a sentence on each that needs no change, if there are several."""
    files = list(dict.fromkeys(each for path in paths for each in plans_at(path)))
    if len(files) == 1:
        return [import_plan(project, files[0], name)], []
    if name:
        raise UsageError(f"--id names one change, and these are {len(files)} plans", "Leave it out, or name one plan.")
    neighbours = Neighbours(project)
    sources, left_out = [], []
    for source in (find_plan(project, file) for file in files):
        archived = earlier.archived_as(project, source)
        if why := f"is archived as {archived}" if archived else neighbours.why_not_built(source):
            left_out.append(f"{source.shown} {why}, so it is left out.")
        else:
            sources.append(source)
    return _imported(project, sources, None, dry_run=False), left_out


def _imported(project: Project, sources: list[PlanFile], name: str | None, *, dry_run: bool) -> list[Imported]:
    files: dict[str, bytes | None] = {}
    pending = []
    with ExitStack() as stack:

        def hold(change: str) -> None:
            if not dry_run:
                stack.enter_context(writing(project, change))

        for source in sources:
            pending.append(_pending(project.seen_through(Overlay(project.tree, files)), source, name, hold))
            files = files | dict(pending[-1].files)
        if files and not dry_run:
            write_files(project, [Edit(path, project.tree.read(path), data) for path, data in files.items()])
    project = project.seen_through(Overlay(project.tree, files)) if dry_run else project.reread()
    return [
        Imported(Change.of(project, each.name), each.plan, _warnings(each.plan), dry_run, each.edit) for each in pending
    ]


def _pending(project: Project, source: PlanFile, name: str | None, hold: Callable[[str], None]) -> _Pending:
    """`hold` is told of a change before that change is revised, and keeps other writers from it."""
    if same := earlier.change_in_place(project, source, name) or earlier.change_with_copy(project, source, name):
        return _Pending(same.id)
    plan = source.read_for_a_change(project)
    neighbours = Neighbours(project)
    neighbours.refuse_if_superseded(source, plan)
    plan.warnings += neighbours.warnings(source)
    plan.notes += [*neighbours.notes(source, plan), *left_for_later(plan)]
    if found := earlier.change_to_revise(project, source, plan, name):
        from dodo_flow.ops.importing.revising import revised_files

        change, copy = found
        hold(change.id)
        edit, revised = revised_files(change, copy, source, plan, neighbours)
        return _Pending(change.id, revised, plan, edit)
    refuse_default_store(project.tree)
    archived = None if name else earlier.archived_as(project, source)
    name = name or default_name(plan, source)
    if archived:
        message = f"{source.shown} was imported before, and is archived as {archived}"
        raise NameTakenError(name, message, f"To do it again: {source.command()}")
    if project.tree.files(f"{CHANGES}/{name}"):
        raise NameTakenError(
            name,
            f"The change '{name}' exists already, and was not made from this plan",
            f"Nothing was written. Give the plan a change of its own: {source.command()}",
        )
    own = files_for(project, source, plan, neighbours.dependencies(source, plan))
    files = {f"{CHANGES}/{name}/{file}": content for file, content in own.items()}
    return _Pending(name, files | neighbours.with_dependency_renamed(default_name(plan, source), name), plan)


def _warnings(plan: Plan | None) -> list[str]:
    if plan is None:
        return []
    absent = (
        f"a check runs `{name}`, which is not on PATH. Install it before you build" for name in absent_programs(plan)
    )
    weak = (message for _, message, _ in weak_checks([task for task in plan.tasks if not task.ticked]))
    return [*plan.warnings, *absent, *weak]
