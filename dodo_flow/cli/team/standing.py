import click

from dodo_flow.cli.options import json_option
from dodo_flow.cli.team._shared import Listing, show
from dodo_flow.graph.project import Project
from dodo_flow.ops.team import standing


@click.group("standing", cls=Listing)
def command() -> None:
    """Standing orders, which reach every prompt.

    \b
    Examples:
      flow team standing
      flow team standing add "Add no dependency without asking"
    """


@command.command("list")
@json_option
def list_orders(as_json: bool) -> None:
    """List them."""
    _show(standing.orders(Project.open()), as_json)


@command.command("add")
@click.argument("order")
@json_option
def add(order: str, as_json: bool) -> None:
    """Add one to openspec/standing-orders.md. Nothing goes stale."""
    _show(standing.add(Project.open(), order), as_json)


def _show(orders: list[str], as_json: bool) -> None:
    lines = (f"{number}. {order}" for number, order in enumerate(orders, 1))
    show(as_json, {"orders": orders}, lines, "There are no standing orders.")
