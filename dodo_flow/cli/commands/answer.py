import sys

import click

from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.errors import Exit, UsageError
from dodo_flow.cli.approval import change_to_decide, show_request
from dodo_flow.cli.options import change_option, complete_target
from dodo_flow.cli.output import option_lines, say
from dodo_flow.engine.quick_fix.request import TARGET, fix_command
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.target_state import Question
from dodo_flow.ops.answer import answer, answer_fix, asked_by, open_questions
from dodo_flow.ops.approve import pending_approval
from dodo_flow.ops.fix.fixing import find_fix, means_the_fix


@click.command("answer")
@click.argument("target", required=False, shell_complete=complete_target)
@click.argument("text", metavar="[ANSWER]", required=False)
@change_option
@click.option("--recommended", is_flag=True, help="Take the recommendation.")
def command(target: str | None, text: str | None, change: str | None, recommended: bool) -> Exit:
    """Answer a question from an agent or a gate.

    An answer is an option, its number, or for an agent any words. With none, this asks on a terminal, and
    otherwise lists the open questions.

    \b
    Examples:
      flow answer
      flow answer design "Postgres, as we run it already"
      flow answer checks rethink
    """
    project = Project.open()
    if means_the_fix(project, change, [target] if target else []):
        return _answer_fix(project, text)
    assessment = Assessment(change_to_decide(Change.of(project, change, [target] if target else []), "answer"))
    if target is None and not open_questions(assessment):
        if not change and means_the_fix(project, None, [TARGET]) and find_fix(project, None).question:
            return _answer_fix(project, None)
        say("No question is open.")
        return Exit.OK
    for name in [target] if target else open_questions(assessment):
        asking, question = asked_by(assessment, name)
        _show(assessment, asking.id, question)
        if recommended and not question.recommendation:
            raise UsageError("There is no recommendation", "Give an answer.")
        reply = question.recommendation if recommended else text
        if reply is None and sys.stdin.isatty():
            default = question.recommendation if question.kind != "gate" else ""
            reply = click.prompt("Answer", default=default or None)
        if reply is not None:
            say(f"Recorded: {answer(assessment, asking, reply)}. Run: {assessment.change.command('build')}")
            return Exit.OK
        say(f"To answer, run: {assessment.change.command('answer', asking.id)} ANSWER")
    return Exit.WAITING


def _answer_fix(project: Project, text: str | None) -> Exit:
    if not (question := find_fix(project, None).question):
        raise UsageError("The fix has no open question", "See where it stands: flow why fix")
    say(question, label=f"{TARGET}: ", colour="cyan")
    if text is None and not sys.stdin.isatty():
        say(f"To answer, run: {FlowCommand('answer', TARGET)} ANSWER")
        return Exit.WAITING
    say(f"Recorded: {answer_fix(project, click.prompt('Answer') if text is None else text)}. Run: {fix_command()}")
    return Exit.OK


def _show(assessment: Assessment, name: str, question: Question) -> None:
    if question.kind == "gate" and (request := pending_approval(assessment.change)):
        show_request(request)
    say(question.text, label=f"{name}: ", colour="cyan")
    for line in option_lines(question.options, question.recommendation):
        say(line)
