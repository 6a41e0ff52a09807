import sys

import click

from dodo_flow.base.errors import Exit, WaitingError
from dodo_flow.cli.approval import show_request
from dodo_flow.cli.options import change_option
from dodo_flow.cli.output import say
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.approve import approve, pending_approval
from dodo_flow.ops.run_worktree import refuse_if_behind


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
    chosen = Change.of(Project.open(), change)
    refuse_if_behind(chosen, "approve")
    build = chosen.command("build")
    if (request := pending_approval(chosen)) is None:
        say(
            "Nothing waits for approval."
            if chosen.is_whole_project
            else f"{chosen.id} is approved already. Run: {build}"
        )
        return Exit.OK
    show_request(request)
    if not yes and not sys.stdin.isatty():
        raise WaitingError(
            "There is no terminal to ask at", f"To approve, run: {request.assessment.change.command('approve --yes')}"
        )
    if not yes and not click.confirm(request.gate.spec.question or "Approve?"):
        raise WaitingError("Nothing was approved", 'Edit the documents, or run: flow revise TARGET "what to change"')
    approve(request)
    say(f"Approved and committed. Run: {build}")
    return Exit.OK
