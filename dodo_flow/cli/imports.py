"""Telling a person what an import made, and what it could not carry over."""

from dodo_flow.cli.output import count, say
from dodo_flow.ops.import_plan import Imported


def show_import(imported: Imported, *, err: bool = False) -> None:
    change, plan = imported.change, imported.plan
    if plan is None:
        say(f"This plan is the change {change.id} already, so nothing was written.", err=err)
        return
    if edit := imported.edit:
        touched = {"changed": edit.changed, "added": edit.added, "removed": edit.removed}
        tasks = "; ".join(f"{how} task {', '.join(ids)}" for how, ids in touched.items() if ids) or "no task changed"
        verb = "Would revise" if imported.is_dry_run else "Revised"
        say(f"{verb} {change.dir} from its edited plan ({tasks}).", err=err)
    else:
        ticked = sum(task.ticked for task in plan.tasks)
        tasks = count(len(plan.tasks), "task") + (f", {ticked} ticked" if ticked else "")
        verb = "Would import" if imported.is_dry_run else "Imported"
        say(f"{verb} a {plan.format} ({tasks}) as {change.dir}.", err=err)
    if plan.notes:
        say("Not carried over as it was:", err=err)
    for note in plan.notes:
        say(f"  - {note}", err=err)
    for warning in imported.warnings:
        say(f"{warning}.", label="Warning: ", colour="yellow", err=err)
