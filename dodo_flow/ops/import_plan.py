"""Making an ordinary change from another tool's plan. The plan stays the source of that change."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

from msgspec import Struct

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import CHANGES, can_name_a_change
from dodo_flow.base.tree import Overlay
from dodo_flow.documents.openspec.stores import refuse_default_store
from dodo_flow.documents.plans.plan import Plan
from dodo_flow.documents.plans.plan_edit import PlanEdit
from dodo_flow.documents.tasks.weak_checks import weak_checks
from dodo_flow.engine.landing.checkout import write_files, writing
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.importing import earlier
from dodo_flow.ops.importing.new_files import files_for, left_for_later
from dodo_flow.ops.importing.plan_file import default_name, find_plan
from dodo_flow.store.journal import Edit

__all__ = ["Imported", "NameTakenError", "default_name", "find_plan", "import_plan"]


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


def import_plan(
    project: Project, path: Path, name: str | None = None, *, data: bytes | None = None, dry_run: bool = False
) -> Imported:
    """Make a change from the plan at `path`, or revise the change that was made from that file before.

    `data` stands in for the file's content. With `dry_run`, the change is as it would be only in the result.
    """
    source = find_plan(project, path, data)
    if name is not None and not can_name_a_change(name):
        raise UsageError(f"'{name}' cannot name a change", "Use lower-case words joined by hyphens: add-due-dates")
    if same := earlier.change_in_place(project, source, name) or earlier.change_with_copy(project, source, name):
        return Imported(same)
    plan = source.read_for_a_change(project)
    plan.notes += left_for_later(plan)
    warnings = [message for _, message, _ in weak_checks([task for task in plan.tasks if not task.ticked])]
    if found := earlier.change_to_revise(project, source, plan, name):
        from dodo_flow.ops.importing.revising import revised_files

        change, copy = found
        with nullcontext() if dry_run else writing(project, change.id):
            change = change.reread()
            edit, files = revised_files(change, copy, source, plan)
            return Imported(_written(change.project, change.id, files, dry_run=dry_run), plan, warnings, dry_run, edit)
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
    files = {f"{CHANGES}/{name}/{file}": content for file, content in files_for(project, source, plan).items()}
    return Imported(_written(project, name, files, dry_run=dry_run), plan, warnings, dry_run)


def _written(project: Project, name: str, files: Mapping[str, bytes | None], *, dry_run: bool) -> Change:
    if dry_run:
        return Change.of(project.seen_through(Overlay(project.tree, files)), name)
    write_files(project, [Edit(path, project.tree.read(path), data) for path, data in files.items()])
    return Change.of(project.reread(), name)
