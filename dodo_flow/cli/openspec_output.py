"""Output in the shape that scripts written for OpenSpec expect."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from dodo_flow.base.errors import FlowError
from dodo_flow.cli.output import say_json

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document, with OpenSpec's keys.")


def item_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of a command that names a change or a spec."""
    kinds = click.Choice(["change", "spec"], case_sensitive=False)
    kind = click.option("--type", "kind", type=kinds, help="Which is meant, if NAME is both.")
    # These commands never ask anything, but scripts pass the flag.
    no_interactive = click.option("--no-interactive", is_flag=True, expose_value=False, hidden=True)
    return kind(json_option(no_interactive(command)))


def say_document(document: Mapping[str, object], root: Path) -> None:
    say_json({**document, "root": _root(root)})


@contextmanager
def failures_as_json(
    as_json: bool, code: str, root: Path, beside: Mapping[str, object] | None = None
) -> Iterator[None]:
    """Print an error of the block as OpenSpec's JSON, with the keys in `beside`. `code` is for one that has none."""
    try:
        yield
    except FlowError as error:
        if not as_json:
            raise
        code = getattr(error, "code", code)
        message = "\n".join([error.message, *map(str, error.findings)])
        problem = {"severity": "error", "code": code, "message": message} | ({"fix": error.fix} if error.fix else {})
        context = {**beside, "root": None if code == "no_openspec_root" else _root(root)} if beside else {}
        say_json({**context, "status": [problem]})
        raise click.exceptions.Exit(error.exit) from None


def _root(root: Path) -> dict[str, str]:
    return {"path": str(root), "source": "nearest"}
