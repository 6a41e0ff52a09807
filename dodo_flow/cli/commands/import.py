from pathlib import Path

import click

from dodo_flow.cli.imports import show_import
from dodo_flow.cli.output import say
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.import_plan import import_plans
from dodo_flow.ops.views.status import next_step


@click.command("import")
@click.argument("paths", metavar="PATH...", type=click.Path(path_type=Path), nargs=-1, required=True)
@click.option("--id", "name", metavar="ID", help="The change's name, instead of one taken from the plan.")
def command(paths: tuple[Path, ...], name: str | None) -> None:
    """Make a change from another tool's plan.

    It reads a GSD PLAN.md or a whole phase, a Kiro spec, a Spec Kit tasks.md, a Conflux tasks.json, a Flow plan and a
    workflow.json. An edited plan revises its change. No agent is called, and none of the plan's commands runs until
    you approve it.

    \b
    Examples:
      flow import .planning/phases/03-sync/03-01-PLAN.md
      flow import specs/004-add-command
      flow import workflow.json --id smoke-test
    """
    imports, left_out = import_plans(Project.open(), paths, name)
    for imported in imports:
        show_import(imported)
    for sentence in left_out:
        say(sentence)
    changes = [each.change for each in imports if not each.change.is_claimed_done]
    if len(changes) > 1:
        say(f"Commit the changes, then build them in order: flow run {' '.join(each.id for each in changes)}")
    elif changes:
        say(next_step(Assessment(changes[0])))
