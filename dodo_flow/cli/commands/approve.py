import sys

import click

from dodo_flow.base.errors import Exit, WaitingError
from dodo_flow.cli.options import change_option
from dodo_flow.cli.output import say, say_diff
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.project import Project
from dodo_flow.ops.approve import Request, approve, pending_approval


@click.command("approve")
@change_option
@click.option("-y", "--yes", is_flag=True, help="Approve without being asked.")
def command(change: str | None, yes: bool) -> Exit:
    """Approve the plan and its commands, and commit it.

    An approval holds only for the content that is shown. No command that an agent wrote runs before it.

    \b
    Examples:
      flow approve
      flow approve -c due-dates --yes
    """
    chosen = Project.open().change(change)
    build = Assessment(chosen).command("build")
    if (request := pending_approval(chosen)) is None:
        say(f"{chosen.id} is approved already. Run: {build}")
        return Exit.OK
    _show(request)
    if not yes and not sys.stdin.isatty():
        raise WaitingError(
            "There is no terminal to ask at",
            f"To approve, run: {request.assessment.command('approve --yes')}",
        )
    if not yes and not click.confirm("Approve?"):
        raise WaitingError(
            "Nothing was approved", 'Edit the documents, or run: flow revise TARGET "what to change"'
        )
    approve(request)
    say(f"Approved and committed. Run: {build}")
    return Exit.OK


def _show(request: Request) -> None:
    say("Documents:")
    for path in request.documents:
        say(f"  {path}")
    if request.tasks:
        say("Tasks, with what each may write and the commands that flow will run:")
    for task in request.tasks:
        remarks = [task.kind] if task.kind != "code" else [] if task.red and task.tests else ["no red run"]
        say(f"  {task.id} {task.title}{''.join(f' [{remark}]' for remark in remarks)}")
        if task.writes:
            say(f"      writes {', '.join(task.writes)}")
        for check in task.checks:
            place = "" if check.cwd == "." else f"  (in {check.cwd})"
            say("      $ " + check.run.strip().replace("\n", "\n        ") + place)
    for change in request.changes:
        say(f"Changed since the last approval, in {change.title}:")
        say_diff(change.text, "  ")
    say(f"Commits go to: {request.branch}")
