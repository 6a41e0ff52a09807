import click

from dodo_flow.base.layout import ABANDONED
from dodo_flow.cli.options import change_option
from dodo_flow.cli.output import say
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.abandon import abandon


@click.command("abandon")
@click.argument("reason")
@change_option
def command(reason: str, change: str | None) -> None:
    """Give a change up, and record why.

    Its documents and commits stay. It is not built again, and its deltas are never merged.

    \b
    Examples:
      flow abandon "the vendor dropped the API" -c due-dates
    """
    chosen = Change.of(Project.open(), change)
    abandon(chosen, reason)
    say(f"{chosen.id} is abandoned. To file it away, with no spec changed: flow archive {chosen.id}")
    say(f"To take it up again, delete {chosen.path(ABANDONED)}.")
