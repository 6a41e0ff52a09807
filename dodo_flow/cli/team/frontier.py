import click

from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import say
from dodo_flow.cli.team._shared import naming_unreadable, show_table
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.frontier import Frontier, frontier


@click.command("frontier")
@click.option("--track", default="", help="Only this track.")
@click.option("--host", "ask_host", is_flag=True, help="Ask gh or glab for each pull request's state and commit.")
@json_option
def command(track: str, ask_host: bool, as_json: bool) -> None:
    """The stack of pull requests, and the first one open.

    \b
    Examples:
      flow team frontier
      flow team frontier --host --json
    """
    with naming_unreadable() as unreadable:
        found = frontier(Project.open(), track=track, ask_host=ask_host, unreadable=unreadable)
        if found.stack or as_json or not unreadable:
            _show(found, as_json)


def _show(found: Frontier, as_json: bool) -> None:
    rows = [
        [
            each.pull_request,
            each.change,
            each.branch,
            each.commit[:12],
            each.verdict,
            f"{each.state}, and next" if each.pull_request == found.first_open else each.state,
        ]
        for each in found.stack
    ]
    nothing = "No change has a pull request. Name one with: flow team units set CHANGE --pr NUMBER"
    document = {"stack": found.stack, "first_open": found.first_open}
    show_table(as_json, document, ["PR", "change", "branch", "commit", "verdict", "state"], rows, nothing)
    for each in (each for each in found.stack if each.next and not as_json):
        say(f"To verify {each.change} in #{each.pull_request}, run: {each.next}")
