import click

from dodo_flow.base.errors import UsageError
from dodo_flow.cli.options import change_option, target_argument
from dodo_flow.cli.output import STATUS_COLOURS, count, say, say_diff
from dodo_flow.graph.change import Change
from dodo_flow.graph.living.specs import SPEC_PREFIX, LivingSpecs
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.on_record import ChangeOnRecord
from dodo_flow.graph.status.selection import one_target
from dodo_flow.ops.main_specs.explaining import explain_requirement, file_meant
from dodo_flow.ops.views.fixes import fix_statuses
from dodo_flow.ops.views.reading import as_it_stands
from dodo_flow.ops.views.why import Explanation, explain, explain_fix


@click.command("why")
@target_argument
@change_option
def command(target: str, change: str | None) -> None:
    """Explain a target's status, down to the changed lines.

    TARGET may also be a main requirement (spec:CAPABILITY/NAME), or a file, for the requirements that it serves.

    \b
    Examples:
      flow why design
      flow why task:1.2
    """
    project = Project.open()
    if target.startswith(SPEC_PREFIX):
        specs = LivingSpecs(project)
        explanation = explain_requirement(specs, specs.named(target))
        _show(explanation)
        say(explanation.standing.next or "To run its checks: flow check proof")
        return
    if target == "fix" and _means_the_fix(project, change):
        _show(explanation := explain_fix(fix_statuses(project.root)[0]))
        say(explanation.standing.next)
        return
    try:
        assessment = Assessment(as_it_stands(Change.of(project, change, [target])))
        chosen = one_target(assessment, target)
    except UsageError:
        if (path := file_meant(project, target)) is None:
            raise
        _show_served(LivingSpecs(project), path)
        return
    explanations = explain(assessment, chosen)
    for each in explanations:
        has_receipt = assessment.receipt(assessment.targets[each.target])
        _show(each, "its inputs match its receipt" if has_receipt else "there is nothing to do for it")
    if isinstance(assessment.change, ChangeOnRecord):
        say(assessment.change.way_on)
    elif cause := next((each for each in explanations if each.standing.status not in ("fresh", "pending")), None):
        say(cause.standing.next or f"Run: {assessment.change.command('build', explanations[0].target)}")


def _means_the_fix(project: Project, change: str | None) -> bool:
    from dodo_flow.ops.fix.fixing import means_the_fix

    return means_the_fix(project, change, ["fix"])


def _show(explanation: Explanation, unremarkable: str = "") -> None:
    state = explanation.standing
    edited = ", and edited by hand" if state.edited else ""
    word = f"has failed, and is {state.status}" if state.failure else f"is {state.status}"
    say(
        label=f"{explanation.target} {word}{edited}",
        colour=STATUS_COLOURS.get("failed" if state.failure else state.status),
    )
    for reason in state.reasons or [unremarkable]:
        say(f"  {reason}")
    for exhibit in explanation.exhibits:
        say(f"\n  {exhibit.title}:")
        say_diff(exhibit.text, "    ")
    say()


def _show_served(specs: LivingSpecs, path: str) -> None:
    served = specs.served_by([path])
    if not served:
        say(f"No proof of a main requirement names {path}.")
        return
    say(f"{path} serves {count(len(served), 'requirement')}:")
    for each in served:
        say(each.target, label=f"  {each.status:<9}", colour=STATUS_COLOURS.get(each.status))
