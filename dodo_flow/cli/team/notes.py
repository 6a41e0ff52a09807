import os
import sys

import click

from dodo_flow.cli.options import json_option
from dodo_flow.cli.team._shared import Listing, show, show_table
from dodo_flow.graph.project import Project
from dodo_flow.ops.team import notes


@click.group("notes", cls=Listing)
def command() -> None:
    """Named notes, kept in openspec/notes/.

    \b
    Examples:
      flow team notes
      flow team notes write rollout --kind plan < plan.md
      flow team notes read rollout
    """


@command.command("list")
@json_option
def list_notes(as_json: bool) -> None:
    """List their names and kinds."""
    project = Project.open()
    found = [notes.read(project, name) for name in notes.names(project)]
    document = {"notes": [{"name": each.name, "kind": each.kind, "path": each.path} for each in found]}
    show_table(as_json, document, ["note", "kind"], [[each.name, each.kind] for each in found], "There are no notes.")


@command.command("read")
@click.argument("name")
@json_option
def read(name: str, as_json: bool) -> None:
    """Print one."""
    note = notes.read(Project.open(), name)
    show(as_json, {"note": note}, [note.text.rstrip()])


@command.command("write")
@click.argument("name")
@click.argument("text", default="-")
@click.option("--kind", type=click.Choice(notes.KINDS), default="note", show_default=True)
@click.option("--replace", is_flag=True, help="Write over a note of this name.")
@json_option
def write(name: str, text: str, kind: notes.Kind, replace: bool, as_json: bool) -> None:
    """Write one, from TEXT or else from stdin."""
    content = sys.stdin.buffer.read(notes.MAX_BYTES + 1) if text == "-" else os.fsencode(text)
    note = notes.write(Project.open(), name, content, kind, replace=replace)
    show(as_json, {"note": note}, [f"Wrote {note.path}."])
