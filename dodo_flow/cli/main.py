"""The `flow` command: finds subcommands, and is the one place where an error becomes an exit status."""

import importlib
import os
from pathlib import Path
from typing import Any

import click

from dodo_flow.base.errors import CancelledError, Exit, FlowError, suggest
from dodo_flow.cli.options import with_change_named
from dodo_flow.cli.output import say

_EVERYDAY = ("fix", "new", "build", "status", "why", "approve", "revise", "check", "watch", "archive")

_EXAMPLES = """\b
Examples:
  flow demo                               see it work, at no cost
  flow fix "an empty total should be 0"   make one small, proven fix
  flow new due-dates "Add due dates"      start a change
  flow build closing                      build whatever is stale
  flow why design                         see what made a target stale

\b
Exit status: 0 done or fresh, 1 failed or stale, 2 bad usage or settings,
3 waiting for a person, 4 a limit was reached, 130 interrupted.

\b
Shell completion (also zsh_source and fish_source):
  eval "$(_FLOW_COMPLETE=bash_source flow)"
"""


class LazyCommands(click.Group):
    """A group with one `command` from each module of `package`. Only the one that runs is imported, for speed."""

    def __init__(self, *arguments: Any, package: str = "commands", **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = os.listdir(Path(__file__).with_name(self._package))
        return sorted(name.removesuffix(".py") for name in modules if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        names = self.list_commands(ctx)
        if cmd_name in names:
            command: click.Command = importlib.import_module(f"dodo_flow.cli.{self._package}.{cmd_name}").command
            return command
        if not ctx.resilient_parsing:
            ctx.fail(f"There is no command '{cmd_name}'. {suggest(cmd_name, names)}")
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args == ["help"] and not ctx.resilient_parsing:
            say(ctx.get_help())
            ctx.exit()
        name, command, rest = super().resolve_command(ctx, [*args[1:], "--help"] if args[0] == "help" else args)
        return name, command, with_change_named(command, rest) if command else rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = self.list_commands(ctx)
        everyday = [name for name in _EVERYDAY if name in names]
        more = [name for name in names if name not in everyday]
        groups = {"Everyday commands": everyday, "More commands": more} if everyday else {"Commands": more}
        for title, group in groups.items():
            commands = [(name, command) for name in group if (command := self.get_command(ctx, name))]
            with formatter.section(title):
                formatter.write_dl([(name, command.get_short_help_str(66)) for name, command in commands])


def _change_folder(ctx: click.Context, param: click.Parameter, folder: str | None) -> None:
    if folder:
        os.chdir(folder)


def _overlay_settings(ctx: click.Context, param: click.Parameter, path: str | None) -> None:
    if path:
        os.environ["FLOW_CONFIG"] = path


@click.group(cls=LazyCommands, epilog=_EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    callback=_change_folder,
    expose_value=False,
    help="Run as if started in DIR.",
)
@click.option(
    "--config",
    metavar="PATH",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    callback=_overlay_settings,
    expose_value=False,
    help="Lay these settings over flow.yaml (also FLOW_CONFIG).",
)
@click.version_option(package_name="dodo-flow")
def flow() -> None:
    """make for spec-driven development: rebuild only what is stale, and prove it."""


def run() -> int:
    try:
        return int(flow.main(standalone_mode=False) or Exit.OK)
    except click.ClickException as error:
        error.show()
        # click has a subclass for every misuse of a plain command, except for arguments that are left over.
        if type(error) is click.UsageError and error.ctx and not isinstance(error.ctx.command, click.Group):
            say("Put text that has spaces in quotes.", err=True)
        return error.exit_code
    except click.Abort:
        return _report(CancelledError())
    except FlowError as error:
        return _report(error)
    except UnicodeEncodeError as error:
        near = error.object[max(error.start - 60, 0) : error.end + 20].strip()
        return _report(FlowError(f"A file name or other text is not UTF-8: {near!a}", "Rename it, or retype it."))
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        return _report(FlowError(f"{error.strerror or error}{place}", "Mend that, then run the command again."))
    except Exception as error:
        if os.environ.get("FLOW_DEBUG"):
            raise
        fix = "Please report it, with what FLOW_DEBUG=1 prints."
        return _report(FlowError(f"This is a bug in flow ({type(error).__name__}: {error})", fix))


def _report(error: FlowError) -> int:
    say(f"flow: {error}", err=True)
    return error.exit
