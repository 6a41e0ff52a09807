import sys

import click

from dodo_flow.cli.output import say
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.new import new_change, suggested_workflow
from dodo_flow.ops.views.status import next_step


@click.command("new")
@click.argument("name", metavar="ID")
@click.argument("request", required=False, default="")
@click.option("--workflow", metavar="NAME", help="Instead of the project's default.")
def command(name: str, request: str, workflow: str | None) -> None:
    """Start a change from a request.

    \b
    Examples:
      flow new due-dates "Let a task have a due date"
      flow new due-dates - < ticket.md
      flow new launch-post "Announce 2.0" --workflow notes
    """
    project, request = Project.open(), sys.stdin.read() if request == "-" else request
    change = new_change(project, name, request, workflow)
    say(f"Started {change.dir}, with the workflow {change.workflow.name}.")
    if not workflow and (suggestion := suggested_workflow(project, request)) and suggestion[0] != change.workflow.name:
        say(f"The workflow {suggestion[0]} may suit it. {suggestion[1]}")
        say(f"To use that, start it again: flow new {name} --workflow {suggestion[0]}")
    say(next_step(Assessment(change)))
