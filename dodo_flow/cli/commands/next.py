import sys

import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.options import change_option, json_option, targets_argument
from dodo_flow.cli.output import say_json, say_warnings
from dodo_flow.graph.project import Project


@click.command("next")
@targets_argument
@change_option
@click.option("--retry", is_flag=True, help="Give back attempts that were used up.")
@click.option("--fix", metavar="TEXT", help="Hand out a fix, as `flow fix` would ask for it; - reads stdin.")
@click.option("--check", "checks", metavar="COMMAND", multiple=True, help="With --fix: prove it with this.")
@json_option
def command(
    targets: tuple[str, ...], change: str | None, retry: bool, fix: str | None, checks: tuple[str, ...], as_json: bool
) -> Exit:
    """Hand the next piece of work to your own assistant.

    This does whatever needs no agent, then readies a workspace and prints its prompt, boundary and checks. It
    calls no agent. Asking again gives the same work. `flow submit` has it judged.

    \b
    Examples:
      flow next --json
      flow next specifying      only the planning documents
      flow next task:1.2        one task, beside others that are under way
    """
    from dodo_flow.cli.handoff_output import show_next
    from dodo_flow.cli.progress import cancelled_by_signals
    from dodo_flow.ops.next_work import next_work

    project = Project.open()
    say_warnings(project.config_warnings())
    fix = sys.stdin.read() if fix == "-" else fix
    found = next_work(project, change, targets, retry=retry, fix=fix, checks=checks, cancel=cancelled_by_signals())
    (say_json if as_json else show_next)(found)
    return found.exit
