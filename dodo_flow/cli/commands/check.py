from functools import partial
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from dodo_flow.base.errors import Exit
from dodo_flow.base.layout import find_project
from dodo_flow.cli.check_formats import FORMATS
from dodo_flow.cli.options import change_option, json_option, targets_argument
from dodo_flow.cli.output import say
from dodo_flow.ops.check.project import check_project
from dodo_flow.ops.check.results import PROOF, CheckRequest, Judged, exit_status
from dodo_flow.ops.openspec.items import project_root
from dodo_flow.ops.roots.covering import in_each_root


@click.command("check")
@targets_argument
@change_option
@click.option("--staged", is_flag=True, help="Judge the index, and only what the commit touches.")
@click.option("--since", metavar="REF", help="Judge only what was touched since REF, archiving included.")
@click.option("--strict", is_flag=True, help="With `proof`: also fail for a requirement that has no proof.")
@click.option("--stale", type=click.Choice(["error", "warning"]), help="Overrides `stale` in flow.yaml.")
@click.option("--format", "style", type=click.Choice(list(FORMATS)), default="text", help="[default: text]")
@json_option
def command(staged: bool, since: str | None, style: str, as_json: bool, **given: Any) -> Exit:
    """Fail if anything is stale or invalid. Never calls an agent.

    With no TARGET, this asks whether the documents that exist are valid and fresh, and runs no command. With one,
    it asks whether `flow build TARGET` would have nothing to do, and runs the checks needed to know. The target
    `proof` asks whether the requirements of the main specs still hold.

    \b
    Examples:
      flow check
      flow check --staged
      flow check closing --since origin/main --format github
      flow check proof
    """
    if staged and since is not None:
        raise click.BadOptionUsage("since", "Give --staged or --since, not both.")
    root = project_root()
    request = CheckRequest(**given)
    if request.strict and PROOF not in request.targets:
        raise click.BadOptionUsage("strict", "--strict goes with the target `proof`.")
    style = "json" if as_json else style
    judge = partial(_check_root, request=request, staged=staged, since=since)
    judged = judge(root) if request.change else in_each_root(root, judge)
    if not judged and list(request.targets) == [PROOF] and style in ("text", "github"):
        say(f"No requirement was touched since {since}." if since else "The main specs have no requirement.")
        return Exit.OK
    # As a commit hook, it is silent about a commit that is none of its business.
    if not judged and style == "text" and not staged:
        say(f"No change or spec was touched since {since}." if since else "There is no change or spec to check.")
    FORMATS[style](judged, root)
    return exit_status(judged)


def _check_root(root: Path, request: CheckRequest, staged: bool, since: str | None) -> list[Judged]:
    proofs = _check_proof(root, request, staged, since) if PROOF in request.targets else None
    if proofs is None:
        return _check(root, request, staged, since)
    others = [name for name in request.targets if name != PROOF]
    return (_check(root, replace(request, targets=others), staged, since) if others else []) + proofs


def _check(root: Path, request: CheckRequest, staged: bool, since: str | None) -> list[Judged]:
    if staged:
        from dodo_flow.ops.check.staged import check_staged

        return check_staged(root, request)
    if since is not None:
        from dodo_flow.graph.project import Project
        from dodo_flow.ops.check.since import check_since

        return check_since(Project.open(root), since, request)
    return check_project(find_project(root), request)


def _check_proof(root: Path, request: CheckRequest, staged: bool, since: str | None) -> list[Judged] | None:
    """None where `proof` is a change's own target."""
    from dodo_flow.cli.progress import cancelled_by_signals
    from dodo_flow.graph.project import Project
    from dodo_flow.ops.check.proof import check_proof, means_the_main_specs
    from dodo_flow.ops.check.staged import repository_of, staged_project

    project = staged_project(repository_of(root), root) if staged else Project.open(root)
    if not means_the_main_specs(project, request):
        return None
    return check_proof(project, replace(request, run_checks=not staged), since, cancelled_by_signals())
