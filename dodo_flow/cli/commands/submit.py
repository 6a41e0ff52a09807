import sys

import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.options import change_option, complete_target, json_option
from dodo_flow.cli.output import say, say_json
from dodo_flow.graph.project import Project


@click.command("submit")
@click.argument("target", required=False, shell_complete=complete_target)
@change_option
@click.option("--reply", default="", metavar="TEXT", help="The closing words that the prompt asks for; - reads stdin.")
@click.option("--continue", "is_continued", is_flag=True, help="Leave out of the next prompt what you have been told.")
@json_option
def command(target: str | None, change: str | None, reply: str, is_continued: bool, as_json: bool) -> Exit:
    """Have the work that `flow next` handed out judged.

    It meets the same boundary, hooks and checks as any agent's. If it is rejected, it stays in the workspace and
    the findings are shown. Either way, what is next follows.

    \b
    Examples:
      flow submit
      flow submit task:1.2 --json
      flow submit review --reply '{"verdict": "pass", "findings": []}'
    """
    from dodo_flow.cli.handoff_output import show_next
    from dodo_flow.cli.progress import cancelled_by_signals
    from dodo_flow.ops.submit import submit

    reply = sys.stdin.read() if reply == "-" else reply
    done = submit(Project.open(), change, target, reply, is_continued=is_continued, cancel=cancelled_by_signals())
    if as_json:
        say_json(done)
    else:
        say("".join(f"\n- {each}" for each in done.findings), label=done.summary)
        show_next(done.next)
    return done.exit
