import sys

import click

from dodo_flow.base.errors import UsageError
from dodo_flow.cli.output import say
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.ops.new import new_change, suggested_workflow
from dodo_flow.ops.views.status import next_step


@click.command("new")
@click.argument("name", metavar="ID")
@click.argument("words", metavar="[REQUEST]", nargs=-1)
@click.option("--workflow", metavar="NAME", help="Instead of the project's default.")
@click.option("--from-code", metavar="PATH...", multiple=True, help="Write specs for these files or folders.")
@click.option("--from-diff", metavar="RANGE", help="Write specs for what these commits did.")
def command(
    name: str, words: tuple[str, ...], workflow: str | None, from_code: tuple[str, ...], from_diff: str | None
) -> None:
    """Start a change from a request, or from code that exists.

    \b
    Examples:
      flow new due-dates "Let a task have a due date"
      flow new due-dates - < ticket.md
      flow new launch-post "Announce 2.0" --workflow notes
      flow new billing --from-code src/billing src/tax.py
      flow new refunds --from-diff main..HEAD
    """
    if from_code and from_diff is not None:
        raise UsageError("--from-code and --from-diff do not go together", "Give one of them.")
    if len(words) > 1 and not from_code:
        raise UsageError("The request is more than one argument", "Put it in quotes.")
    project, request = Project.open(), sys.stdin.read() if words == ("-",) else "".join(words)
    attachments = {}
    if from_code or from_diff is not None:
        from dodo_flow.ops import existing_code

        if from_diff is None:
            asked = existing_code.from_code(project, [*from_code, *words])
        else:
            asked = existing_code.from_diff(project, from_diff, request)
        request, attachments, workflow = asked.text, asked.attachments, workflow or existing_code.WORKFLOW
    change = new_change(project, name, request, workflow, attachments)
    say(f"Started {change.dir}, with the workflow {change.workflow.name}.")
    if not workflow and (suggestion := suggested_workflow(project, request)) and suggestion[0] != change.workflow.name:
        say(f"The workflow {suggestion[0]} may suit it. {suggestion[1]}")
        say(f"To use that, start it again: flow new {name} --workflow {suggestion[0]}")
    say(next_step(Assessment(change)))
