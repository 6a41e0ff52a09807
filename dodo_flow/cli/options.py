"""Options and arguments that several commands share, with their shell completion."""

import contextlib

import click

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import change_ids, find_project
from dodo_flow.base.tree import Checkout


def _complete_change(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    with contextlib.suppress(FlowError):
        return [name for name in change_ids(Checkout(find_project())) if name.startswith(typed)]
    return []


def complete_target(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    names = _names_in(ctx.params.get("change"), phases_too=param.nargs == -1)
    return [name for name in names if name.startswith(typed)]


def _names_in(change: str | None, *, phases_too: bool) -> list[str]:
    from dodo_flow.graph.change import Change
    from dodo_flow.graph.project import Project
    from dodo_flow.graph.status.freshness import Assessment
    from dodo_flow.graph.status.selection import phases

    with contextlib.suppress(FlowError):
        assessment = Assessment(Change.of(Project.open(), change))
        return list(dict.fromkeys([*assessment.targets, *(phases(assessment) if phases_too else ())]))
    return []


def with_change_named(command: click.Command, words: list[str]) -> list[str]:
    """`words`, with `-c` before a leading change's name, unless that name is also one of its targets or phases."""
    options = {flag for each in command.params for flag in each.opts}
    arguments = {each.name for each in command.params if isinstance(each, click.Argument)}
    could_mean_change = words and "--change" in options and (not arguments or arguments & {"target", "targets"})
    if not could_mean_change or words[0].startswith("-") or any(word.startswith(("-c", "--change")) for word in words):
        return words
    if words[0] not in change_ids(Checkout(find_project())):
        return words
    return words if arguments and words[0] in _names_in(words[0], phases_too=True) else ["-c", *words]


change_option = click.option(
    "-c", "--change", metavar="CHANGE", shell_complete=_complete_change, help="Needed only when several are active."
)
target_argument = click.argument("target", shell_complete=complete_target)
targets_argument = click.argument("targets", metavar="[TARGET]...", nargs=-1, shell_complete=complete_target)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
agent_option = click.option("--agent", metavar="NAME", help="Use this agent for every call of this run.")
model_option = click.option("--model", metavar="NAME", help="Use this model for every call of this run.")
afk_option = click.option(
    "--afk",
    type=click.IntRange(0, 3),
    default=0,
    metavar="[TIER]",
    help="For this run, take recommendations for me: 1 scope and approval, 2 also debugging and UI, 3 all.",
)


class CommandWithAfk(click.Command):
    """A command that reads a bare `--afk` as tier 1. click would take the next word for the tier, even a target."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        pairs = zip(args, [*args[1:], ""], strict=False)
        return super().parse_args(
            ctx, ["--afk=1" if word == "--afk" and not after.isdecimal() else word for word, after in pairs]
        )
