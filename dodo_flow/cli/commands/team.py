import click

from dodo_flow.cli.main import LazyCommands


@click.group("team", cls=LazyCommands, package="team")
def command() -> None:
    """Coordinate many changes, people and assistants.

    \b
    Examples:
      flow team pickup                   where things stand, for whoever continues
      flow team units --track billing
      flow team inbox drain
      flow team ledger check 42
    """
