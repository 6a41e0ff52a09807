"""What the exports of steps share: the options that choose their subject, and the account of what was written."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.options import change_option
from dodo_flow.cli.output import say
from dodo_flow.ops.export.files import Exported


def subject_options(command: Callable[..., Any]) -> Callable[..., Any]:
    file = click.option("-f", "--file", type=click.Path(path_type=Path), help="A plan that `flow import` can read.")
    workflow = click.option("--workflow", metavar="NAME", help="A workflow's targets, instead of a change's tasks.")
    return change_option(file(workflow(command)))


def output_option(default: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option("-o", "--output", metavar="FILE", default=default, show_default=True, help="Or - to print it.")


force_option = click.option("--force", is_flag=True, help="Replace the file even if it may be yours.")


def show_export(exported: Exported) -> Exit:
    for verb, paths in (("Wrote", exported.written), ("Up to date:", exported.current), ("Removed", exported.removed)):
        for path in paths:
            say(f"{verb} {path}")
    for path in exported.kept:
        say(
            f"Kept {path}, which is yours, was edited or is another plan's. Move it away to have it exported.", err=True
        )
    return Exit.FAILED if exported.kept else Exit.OK
