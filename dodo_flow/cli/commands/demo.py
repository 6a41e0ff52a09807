import textwrap

import click

from dodo_flow.cli.output import say

_EXAMPLES = """\b
Examples:
  flow demo                      in a new temporary folder
  TMPDIR=~/scratch flow demo     in a new folder under ~/scratch
"""

_OPENING = """\
flow will add due dates to a small to-do program, in a scratch folder.
The agent replays prepared answers: no model is called, and nothing is spent.
git, the workspaces and the tests are real."""


@click.command(epilog=_EXAMPLES)
def command() -> None:
    """See flow build a small real project, at no cost.

    It needs only git, and leaves your own projects and settings alone.
    """
    from dodo_flow.ops.demo import Demo

    demo = Demo()
    say(_OPENING)
    chapters = 0
    for step in demo.steps():
        if step.kind == "chapter":
            chapters += 1
            say(label=f"\n== {chapters}. {step.text} ==", colour="cyan")
        elif step.kind == "remark":
            say(label=f"\n{step.text}", colour="yellow")
        elif step.kind == "command":
            say(label=f"\n$ {step.text}", colour="green")
        elif step.text:
            say(textwrap.indent(step.text, "  "))
    say(f"\nThe project is in {demo.root}. Try:\n")
    say(textwrap.indent("\n".join(demo.to_try()), "  "))
    say("\nIn a project of your own, start with: flow init")
