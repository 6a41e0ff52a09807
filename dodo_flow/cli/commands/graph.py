import click

from dodo_flow.cli.options import change_option
from dodo_flow.cli.output import say
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.export import diagram

_FORMATS = {"text": diagram.as_text, "mermaid": diagram.as_mermaid, "dot": diagram.as_dot}


@click.command("graph")
@change_option
@click.option("--format", "style", type=click.Choice(list(_FORMATS)), default="text")
def command(change: str | None, style: str) -> None:
    """Draw a change's targets and what each follows.

    \b
    Examples:
      flow graph
      flow graph --format dot | dot -Tsvg > graph.svg
    """
    say(_FORMATS[style](Assessment(Change.of(Project.open(), change))))
