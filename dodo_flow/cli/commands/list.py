from datetime import datetime

import click

from dodo_flow.base.text import visible_line
from dodo_flow.cli.openspec_output import failures_as_json, json_option, say_document
from dodo_flow.cli.output import count, say
from dodo_flow.ops.openspec.items import open_tree, project_root
from dodo_flow.ops.openspec.listing import ChangeRow, list_changes, list_specs

_EXAMPLES = """\b
Examples:
  flow list                    active changes, the last edited first
  flow list --specs --json     main specs, in OpenSpec's format
"""


@click.command(epilog=_EXAMPLES)
@click.option("--specs", is_flag=True, help="List the main specs.")
@click.option("--changes", is_flag=True, expose_value=False, help="List the active changes (the default).")
@click.option("--sort", type=click.Choice(["recent", "name"]), default="recent", help="The order of changes.")
@json_option
def command(specs: bool, sort: str, as_json: bool) -> None:
    """List the active changes or the main specs."""
    root = project_root()
    key = "specs" if specs else "changes"
    rows: object
    with failures_as_json(as_json, "list_error", root, {key: []}):
        if specs:
            rows, notices = list_specs(open_tree(root))
            table = {row.id: count(row.requirement_count, "requirement") for row in rows}
        else:
            rows, notices = list_changes(root, open_tree(root), by_name=sort == "name")
            table = {row.name: _describe(row) for row in rows}
    if as_json:
        say_document({key: rows} | ({"warnings": notices} if notices else {}), root)
        return
    width = max(map(len, table), default=0)
    say("\n".join(f"{visible_line(name):{width}}  {text}" for name, text in table.items()) or f"There are no {key}.")
    for notice in notices:
        say(notice.message, label="warning: ", colour="yellow", err=True)


def _describe(row: ChangeRow) -> str:
    progress = f"{row.completed_tasks}/{row.total_tasks} tasks" if row.total_tasks else "no tasks"
    edited = datetime.fromisoformat(row.last_modified).astimezone()
    return f"{'not a change' if row.nested else progress:13}  {edited:%Y-%m-%d %H:%M}"
