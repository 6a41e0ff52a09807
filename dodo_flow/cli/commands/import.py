from pathlib import Path

import click

from dodo_flow.cli.imports import show_import
from dodo_flow.cli.output import say
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.import_plan import import_plan
from dodo_flow.ops.views.status import next_step


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--id", "name", metavar="ID", help="The change's name, instead of one taken from the plan.")
def command(path: Path, name: str | None) -> None:
    """Make a change from another tool's plan.

    It reads a GSD PLAN.md, a Spec Kit tasks.md, a Conflux tasks.json, a Flow plan and a workflow.json. No agent is
    called, and none of the plan's commands runs until you approve it.

    \b
    Examples:
      flow import .planning/phases/03-sync/03-01-PLAN.md
      flow import specs/004-add-command
      flow import workflow.json --id smoke-test
    """
    imported = import_plan(Project.open(), path, name)
    show_import(imported)
    if imported.change.managed or not all(item.done for item in imported.change.items):
        say(next_step(Assessment(imported.change)))
