import sys

import click

from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.errors import Exit, UsageError, WaitingError
from dodo_flow.cli.approval import change_to_decide, show_found, show_request
from dodo_flow.cli.options import change_option
from dodo_flow.cli.output import say
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.approve import ApprovalRequest, approve, pending_approval


@click.command("approve")
@click.argument("what", metavar="[CHANGE | proof]", required=False)
@change_option
@click.option("-y", "--yes", is_flag=True, help="Approve without being asked.")
def command(what: str | None, change: str | None, yes: bool) -> Exit:
    """Approve the plan and its commands, and commit it.

    An approval holds only for the content that is shown. No command that an agent wrote runs before it.

    \b
    Examples:
      flow approve
      flow approve -c due-dates --yes
      flow approve proof          the commands that `flow build proof` found
    """
    project = Project.open()
    if what and change:
        raise UsageError(f"'{what}' and -c {change} do not go together", "Give one of them.")
    if what == "proof" and what not in project.change_ids():
        return _approve_found(project, yes)
    chosen = change_to_decide(Change.of(project, change or what), "approve")
    build = chosen.command("build")
    if (request := pending_approval(chosen)) is None:
        say(
            "Nothing waits for approval."
            if chosen.is_whole_project
            else f"{chosen.id} is approved already. Run: {build}"
        )
        return Exit.OK
    show_request(request)
    if not yes and not _confirm(_yes_or_no(request), chosen.command("approve --yes")):
        raise WaitingError("Nothing was approved", 'Edit the documents, or run: flow revise TARGET "what to change"')
    approve(request)
    say(f"Approved and committed. Run: {build}")
    return Exit.OK


def _yes_or_no(request: ApprovalRequest) -> str:
    """A gate that offers a choice is approved by taking the recommendation."""
    gate, question = request.gate, request.assessment[request.gate.id].question
    if not (gate.spec.decides and question):
        return gate.spec.question or "Approve?"
    say(f"To choose among {', '.join(question.options)}, run: {request.assessment.change.command('answer', gate.id)}")
    return f"Build the tasks in the recommended mode, {question.recommendation}?"


def _approve_found(project: Project, yes: bool) -> Exit:
    from dodo_flow.ops.mending.approving import approve_found, awaiting_approval

    if not (found := awaiting_approval(project)):
        say("No proof waits for approval.")
        return Exit.OK
    show_found({each.requirement.target: each.searched.lead.as_task() for each in found})
    if not yes and not _confirm("May these commands run, here and in CI?", FlowCommand("approve --yes", "proof")):
        raise WaitingError("Nothing was approved", "To have the tests looked for afresh: flow build -B proof")
    approve_found(project, found)
    say("Approved. Run: flow build proof")
    return Exit.OK


def _confirm(question: str, unasked: FlowCommand) -> bool:
    if not sys.stdin.isatty():
        raise WaitingError("There is no terminal to ask at", f"To approve, run: {unasked}")
    return click.confirm(question)
