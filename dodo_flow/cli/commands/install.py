from pathlib import Path

import click

from dodo_flow.base.errors import Exit
from dodo_flow.base.layout import find_root
from dodo_flow.cli.output import say


@click.group("install")
def command() -> None:
    """Set flow up in git and other tools.

    \b
    Examples:
      flow install hooks
    """


@command.command("hooks")
def hooks() -> Exit:
    """Have git run `flow check --staged` before each commit.

    An existing hook is kept, and core.hooksPath is honoured. Someone who does not have flow can still commit.

    \b
    Examples:
      flow install hooks
      flow -C services/api install hooks      for a project below the repository's top
    """
    from dodo_flow.ops.install_hooks import install_hook

    done = install_hook(find_root(Path.cwd().resolve()))
    say(f"{done.hook} {'now' if done.changed else 'already'} runs `flow check --staged`.")
    if done.moved:
        say(f"Your earlier hook is now {done.moved.name}, and is run after it.")
    if done.changed and done.shared:
        say("Commit it to share it with your team.")
    return Exit.OK
