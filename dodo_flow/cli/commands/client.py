from pathlib import Path
from typing import Any

import click
import msgspec

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.cli.client_output import show
from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import printable, say_json
from dodo_flow.ops.client.connection import Client
from dodo_flow.ops.client.messages import Action, Envelope, envelope_of

_changes_argument = click.argument("changes", metavar="CHANGE...", nargs=-1, required=True)
_instance_option = click.option("--instance-id", metavar="ID", help="Refuse if the owner is not this one.")


class _Verb(click.Command):
    """A verb whose function takes a client and returns an envelope. With --json, bad usage is an envelope too."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        json_option(_instance_option(self))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        as_json = "--json" in args[: args.index("--") if "--" in args else None]
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if not as_json:
                raise
            ctx.exit(_tell(envelope_of(UsageError(printable(error.format_message()))), as_json))

    def invoke(self, ctx: click.Context) -> int:
        as_json, instance = ctx.params.pop("as_json"), ctx.params.pop("instance_id")
        try:
            ctx.params["client"] = Client.of(Path.cwd(), instance=instance)
            envelope = super().invoke(ctx)
        except FlowError as error:
            envelope = envelope_of(error)
        return _tell(envelope, as_json)


class _SetVerb(_Verb):
    """A verb that takes the words after `--` as its callback, since click forgets where `--` was."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.params["argv"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- PROGRAM [ARGUMENT]..."]


def _tell(envelope: Envelope, as_json: bool) -> int:
    (say_json if as_json else show)(envelope)
    return envelope.exit


@click.group("client")
def command() -> None:
    """Watch and steer the `flow run` that owns this repository.

    With --json, each verb prints one envelope. Its `outcome` has an exit status of its own.

    \b
    Examples:
      flow client status
      flow client mark due-dates && flow client start
      flow client wait due-dates --timeout 2h --json
    """


@command.command(cls=_Verb)
def status(client: Client) -> Envelope:
    """Show the run, and each change."""
    return client.status()


def _add_control(action: Action, summary: str, *, takes_changes: bool = False) -> None:
    def control(client: Client, changes: tuple[str, ...] = ()) -> Envelope:
        return client.control(action, changes)

    command.command(action, cls=_Verb, help=summary)(_changes_argument(control) if takes_changes else control)


_add_control("mark", "Select changes. This starts nothing.", takes_changes=True)
_add_control("unmark", "Take marks off. What is under way goes on.", takes_changes=True)
_add_control("start", "Start, or start again, the marked changes.")
_add_control("stop", "Start no more calls. Those under way finish.")
_add_control("force-stop", "End every agent and check now.")


@command.command("force-stop-change", cls=_Verb)
@click.argument("change")
def force_stop_change(client: Client, change: str) -> Envelope:
    """Kill one change, and unmark it."""
    return client.control("force-stop-change", [change])


@command.command(cls=_Verb)
@click.argument("change")
@click.option("--timeout", metavar="TIME", default="0", help="Such as 90s, 20m or 2h.  [default: none]")
def wait(client: Client, change: str, timeout: str) -> Envelope:
    """Wait until git proves a change complete, or it is parked."""
    from dodo_flow.base.commands import Duration, seconds
    from dodo_flow.graph.project import Project
    from dodo_flow.ops.client import waiting

    try:
        limit = seconds(msgspec.convert(timeout, Duration)) if timeout.rstrip("smh") != "0" else None
    except msgspec.ValidationError:
        raise UsageError(f"'{printable(timeout)}' is no length of time", "Write it as 90s, 20m or 2h.") from None
    return waiting.wait(Project.open(), client, change, limit)


@command.group()
def subscribe() -> None:
    """Have a program called when a change is completed or parked.

    \b
    Examples:
      flow client subscribe set due-dates -- /usr/local/bin/notify --urgent
      flow client subscribe get due-dates
    """


@subscribe.command("set", cls=_SetVerb)
@_changes_argument
@click.option("--blocked", is_flag=True, help="Also call when a change has to wait for another.")
def set_callback(client: Client, changes: tuple[str, ...], argv: list[str], blocked: bool) -> Envelope:
    """Call PROGRAM once as each episode of these changes ends."""
    return client.subscribe(changes, argv, blocked=blocked)


@subscribe.command(cls=_Verb)
@_changes_argument
def get(client: Client, changes: tuple[str, ...]) -> Envelope:
    """Show callbacks, and what has been delivered."""
    return client.subscriptions(changes)


@subscribe.command(cls=_Verb)
@_changes_argument
def clear(client: Client, changes: tuple[str, ...]) -> Envelope:
    """Drop callbacks."""
    return client.unsubscribe(changes)
