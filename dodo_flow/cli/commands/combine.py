from pathlib import Path

import click

from dodo_flow.base.errors import FlowError
from dodo_flow.ops.archive.combining import combined

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("combine")
@click.argument("path")
@click.argument("base", type=_FILE)
@click.argument("ours", type=_FILE)
@click.argument("theirs", type=_FILE)
def command(path: str, base: Path, ours: Path, theirs: Path) -> None:
    """Merge a lock, a task list or a main spec. git runs this.

    BASE, OURS and THEIRS are three versions of the file at PATH, and the result replaces OURS. Where the edits
    conflict, nothing is written.

    \b
    Examples:
      flow combine tasks.md base.md ours.md theirs.md
    """
    merged = combined(path, base.read_bytes(), ours.read_bytes(), theirs.read_bytes())
    if merged is None:
        raise FlowError(f"The edits to {path} conflict", "Merge them by hand.")
    ours.write_bytes(merged)
