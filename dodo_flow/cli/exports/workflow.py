from pathlib import Path

import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.exports._steps import force_option, output_option, show_export, subject_options
from dodo_flow.cli.output import say_json
from dodo_flow.graph.project import Project
from dodo_flow.ops.export.files import export_json, require_checks
from dodo_flow.ops.export.steps import steps_of


@click.command("workflow")
@subject_options
@output_option("workflow.json")
@force_option
def command(change: str | None, file: Path | None, workflow: str | None, output: str, force: bool) -> Exit:
    """The steps as a workflow.json.

    \b
    Examples:
      flow export workflow -c due-dates
      flow export workflow -f 03-01-PLAN.md -o -
    """
    steps = steps_of(Project.open(), change, file, workflow)
    require_checks(steps)
    if output == "-":
        say_json(steps)
        return Exit.OK
    return show_export(export_json(steps, Path(output), force=force))
