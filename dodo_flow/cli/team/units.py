from typing import get_args

import click

from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import say
from dodo_flow.cli.team._shared import Listing, only_change_option, pull_request_number, show_table
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.labels import Labels, PullRequestState, label
from dodo_flow.ops.team.units import Unit, units


@click.group("units", cls=Listing)
def command() -> None:
    """Changes, with their track, state, branch and pull request.

    \b
    Examples:
      flow team units --track billing --state executing
      flow team units set due-dates --track billing --pr 42
    """


@command.command("list")
@only_change_option
@click.option("--track", default="", help="Only this track.")
@click.option("--state", default="", help="Only this state, such as executing or complete.")
@json_option
def list_units(change: str | None, track: str, state: str, as_json: bool) -> None:
    """List the active changes."""
    _show(units(Project.open(), change, track=track, state=state), as_json)


@command.command("set")
@click.argument("change")
@click.option("--track", default="", help="The line of work that it belongs to.")
@click.option("--branch", default="", help="Where flow did not make the branch.")
@click.option("--pr", type=pull_request_number, help="Where flow did not open the pull request.")
@click.option("--pr-state", type=click.Choice(get_args(PullRequestState)), help="Where git cannot tell.")
@json_option
def set_unit(
    change: str, track: str, branch: str, pr: int | None, pr_state: PullRequestState | None, as_json: bool
) -> None:
    """Record what cannot be derived, in the change's .openspec.yaml."""
    project = Project.open()
    label(Change.of(project, change), Labels(track, branch, pr or 0, pr_state))
    _show(units(project.reread(), change), as_json)


def _show(found: list[Unit], as_json: bool) -> None:
    rows = [
        [each.id, each.track, each.state, f"{each.tasks.done}/{each.tasks.total}", each.branch, each.pull_request]
        for each in found
    ]
    show_table(
        as_json, {"units": found}, ["change", "track", "state", "tasks", "branch", "PR"], rows, "No change fits."
    )
    for error in (each.error for each in found if each.error):
        say(error, err=True)
