"""Options and arguments that several commands share, with their shell completion."""

import contextlib

import click

from dodo_flow.base.errors import FlowError


def _complete_change(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from dodo_flow.graph.project import Project

    with contextlib.suppress(FlowError):
        return [name for name in Project.open().change_ids() if name.startswith(typed)]
    return []


def _complete_target(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from dodo_flow.graph.freshness import Assessment
    from dodo_flow.graph.project import Project
    from dodo_flow.graph.selection import phases

    with contextlib.suppress(FlowError):
        assessment = Assessment(Project.open().change(ctx.params.get("change")))
        names = [*assessment.targets, *(phases(assessment) if param.nargs == -1 else ())]
        return [name for name in dict.fromkeys(names) if name.startswith(typed)]
    return []


change_option = click.option(
    "-c",
    "--change",
    metavar="CHANGE",
    shell_complete=_complete_change,
    help="Needed only when several are active.",
)
target_argument = click.argument("target", shell_complete=_complete_target)
targets_argument = click.argument("targets", metavar="[TARGET]...", nargs=-1, shell_complete=_complete_target)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
agent_option = click.option("--agent", metavar="NAME", help="Use this agent for every call of this run.")
model_option = click.option("--model", metavar="NAME", help="Use this model for every call of this run.")
