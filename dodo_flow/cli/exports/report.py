from pathlib import Path
from typing import get_args

import click

from dodo_flow.cli.exports._steps import force_option, output_option
from dodo_flow.cli.options import change_option
from dodo_flow.cli.output import printable, say
from dodo_flow.graph.project import Project
from dodo_flow.ops.export.report import Format, format_of, report, write_report


@click.command("report")
@change_option
@output_option("flow-report.html")
@click.option("--format", "form", type=click.Choice(get_args(Format)), help="Instead of what the file's name implies.")
@force_option
def command(change: str | None, output: str, form: Format | None, force: bool) -> None:
    """The graph, trace and evidence, as one page.

    It covers every active change unless you name one, and it calls no agent and runs no check.

    \b
    Examples:
      flow export report                        one HTML file, for a CI artifact
      flow export report -c due-dates -o -      Markdown, for a pull request
    """
    text = printable(report(Project.open(), change, form or format_of(output)))
    if output == "-":
        say(text.rstrip("\n"))
    else:
        write_report(Path(output), text, force=force)
        say(f"Wrote {output}")
