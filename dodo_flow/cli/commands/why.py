import click

from dodo_flow.cli.options import change_option, target_argument
from dodo_flow.cli.output import STATUS_COLOURS, say, say_diff
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.selection import one_target
from dodo_flow.ops.views.why import explain


@click.command("why")
@target_argument
@change_option
def command(target: str, change: str | None) -> None:
    """Explain a target's status, down to the changed lines.

    \b
    Examples:
      flow why design
      flow why task:1.2
    """
    assessment = Assessment(Change.of(Project.open(), change, [target]))
    explanations = explain(assessment, one_target(assessment, target))
    for each in explanations:
        state = each.standing
        edited = ", and edited by hand" if state.edited else ""
        say(label=f"{each.target} is {state.status}{edited}", colour=STATUS_COLOURS.get(state.status))
        has_receipt = assessment.receipt(assessment.targets[each.target])
        unremarkable = "its inputs match its receipt" if has_receipt else "there is nothing to do for it"
        for reason in state.reasons or [unremarkable]:
            say(f"  {reason}")
        for exhibit in each.exhibits:
            say(f"\n  {exhibit.title}:")
            say_diff(exhibit.text, "    ")
        say()
    if cause := next((each for each in explanations if each.standing.status not in ("fresh", "pending")), None):
        say(cause.standing.next or f"Run: {assessment.change.command('build', explanations[0].target)}")
