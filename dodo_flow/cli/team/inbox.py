import click

from dodo_flow.cli.options import json_option
from dodo_flow.cli.team._shared import Listing, only_change_option, show
from dodo_flow.graph.project import Project
from dodo_flow.ops.team import inbox


@click.group("inbox", cls=Listing)
def command() -> None:
    """Work that has finished or is blocked.

    \b
    Examples:
      flow team inbox
      flow team inbox drain --json
      flow team inbox push due-dates blocked "Staging is down"
    """


@command.command("peek")
@only_change_option
@json_option
def peek(change: str | None, as_json: bool) -> None:
    """Show the items, and leave them."""
    _show(inbox.peek(Project.open(), change), as_json)


@command.command("drain")
@only_change_option
@json_option
def drain(change: str | None, as_json: bool) -> None:
    """Show the items, this once."""
    _show(inbox.drain(Project.open(), change), as_json)


@command.command("push")
@click.argument("change")
@click.argument("status")
@click.argument("report", default="")
@json_option
def push(change: str, status: str, report: str, as_json: bool) -> None:
    """Add a report on a change. STATUS is one word."""
    _show([inbox.push(Project.open(), change, status, report)], as_json)


def _show(items: list[inbox.InboxItem], as_json: bool) -> None:
    lines = (
        f"{each.change} {each.target}".rstrip()
        + f" {each.status}: {each.report} ({each.by})"
        + (f"\n  {each.next}" if each.next else "")
        for each in items
    )
    show(as_json, {"items": items}, lines, "The inbox is empty.")
