"""What the team's subcommands share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.output import say, say_json
from dodo_flow.cli.tables import say_table

only_change_option = click.option("-c", "--change", metavar="CHANGE", help="Only this change.")
pull_request_number = click.IntRange(1, 10**9)


class Listing(click.Group):
    """A group that runs its first subcommand, which only reads, when none is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, [next(iter(self.commands)), *args] if is_bare else args)


@contextmanager
def naming_unreadable() -> Iterator[list[str]]:
    """Yield a list for the changes that cannot be read, then print them. As in `flow status`, any is a failure."""
    unreadable: list[str] = []
    yield unreadable
    for each in unreadable:
        say(each, label="Left out, as it cannot be read: ", colour="red", err=True)
    if unreadable:
        raise click.exceptions.Exit(Exit.FAILED)


def show(as_json: bool, document: dict[str, Any], lines: Iterable[str], nothing: str = "") -> None:
    if as_json:
        say_json({"version": 1, **document})
    elif text := "\n".join(lines) or nothing:
        say(text)


def show_table(
    as_json: bool, document: dict[str, Any], heading: Sequence[str], rows: Sequence[Sequence[object]], nothing: str
) -> None:
    if as_json or not rows:
        show(as_json, document, [], nothing)
    else:
        say_table(heading, [["-" if cell in ("", None) else cell for cell in row] for row in rows])
