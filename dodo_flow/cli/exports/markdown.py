from pathlib import Path

import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.exports._steps import force_option, output_option, show_export, subject_options
from dodo_flow.cli.output import say
from dodo_flow.documents.plans.step_pages import overview
from dodo_flow.graph.project import Project
from dodo_flow.ops.export.files import export_page
from dodo_flow.ops.export.steps import steps_of


@click.command("markdown")
@subject_options
@output_option("WORKFLOW.md")
@force_option
def command(change: str | None, file: Path | None, workflow: str | None, output: str, force: bool) -> Exit:
    """One page with a Mermaid graph and every step.

    \b
    Examples:
      flow export markdown
      flow export markdown --workflow sflow -o docs/sflow.md
    """
    steps = steps_of(Project.open(), change, file, workflow)
    if output == "-":
        say(overview(steps))
        return Exit.OK
    return show_export(export_page(steps, Path(output), force=force))
