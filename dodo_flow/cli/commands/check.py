from typing import Any

import click

from dodo_flow.base.errors import Exit
from dodo_flow.base.layout import find_project
from dodo_flow.cli.check_formats import FORMATS
from dodo_flow.cli.options import change_option, json_option, targets_argument
from dodo_flow.ops.check.project import check_project
from dodo_flow.ops.check.results import CheckRequest, exit_status
from dodo_flow.ops.openspec.items import project_root


@click.command("check")
@targets_argument
@change_option
@click.option("--staged", is_flag=True, help="Judge the index, and only what the commit touches.")
@click.option("--since", metavar="REF", help="Judge only what was touched since REF, archiving included.")
@click.option("--stale", type=click.Choice(["error", "warning"]), help="Overrides `stale` in flow.yaml.")
@click.option("--format", "style", type=click.Choice(list(FORMATS)), default="text", help="[default: text]")
@json_option
def command(staged: bool, since: str | None, style: str, as_json: bool, **given: Any) -> Exit:
    """Fail if anything is stale or invalid. Never calls an agent.

    With no TARGET, this asks whether the documents that exist are valid and fresh, and runs no command. With one,
    it asks whether `flow build TARGET` would have nothing to do, and runs the checks needed to know.

    \b
    Examples:
      flow check
      flow check --staged
      flow check closing --since origin/main --format github
    """
    if staged and since is not None:
        raise click.BadOptionUsage("since", "Give --staged or --since, not both.")
    root = project_root()
    request = CheckRequest(**given)
    if staged:
        from dodo_flow.ops.check.staged import check_staged

        judged = check_staged(root, request)
    elif since is not None:
        from dodo_flow.graph.project import Project
        from dodo_flow.ops.check.since import check_since

        judged = check_since(Project.open(root), since, request)
    else:
        judged = check_project(find_project(), request)
    FORMATS["json" if as_json else style](judged, root)
    return exit_status(judged)
