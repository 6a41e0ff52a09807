import click

from dodo_flow.cli.options import change_option, target_argument
from dodo_flow.cli.output import say
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.accept import accept


@click.command("accept")
@target_argument
@change_option
@click.option("--candidate", is_flag=True, help="Take the agent's version, its patch or its wider boundary.")
def command(target: str, change: str | None, candidate: bool) -> None:
    """Say that a target is right as it stands.

    A code task is accepted only if its checks pass on your checkout.

    \b
    Examples:
      flow accept task:3.1              a manual task is done
      flow accept design                keep my design, though its inputs changed
      flow accept design --candidate    take the agent's version instead
    """
    say(accept(Change.of(Project.open(), change, [target]), target, candidate=candidate))
