import click

from dodo_flow.base.errors import Exit
from dodo_flow.cli.check_formats import FORMATS
from dodo_flow.cli.options import change_option, json_option, targets_argument
from dodo_flow.graph.project import Project
from dodo_flow.ops.check import Question, check, check_everything, exit_status


@click.command("check")
@targets_argument
@change_option
@click.option("--staged", is_flag=True, help="Judge the index, and only what the commit touches.")
@click.option("--since", metavar="REF", help="Judge only what was touched since REF, archiving included.")
@click.option("--stale", type=click.Choice(["error", "warning"]), help="Overrides `stale` in flow.yaml.")
@click.option("--format", "style", type=click.Choice(list(FORMATS)), default="text")
@json_option
def command(
    targets: tuple[str, ...],
    change: str | None,
    staged: bool,
    since: str | None,
    stale: str | None,
    style: str,
    as_json: bool,
) -> Exit:
    """Fail if anything is stale or invalid. Never calls an agent.

    With no TARGET, this asks whether the documents that exist are valid and fresh, and runs no command. With one,
    it asks whether `flow build TARGET` would have nothing to do, and runs the checks needed to know.

    \b
    Examples:
      flow check
      flow check --staged
      flow check closing --since origin/main --format github
    """
    if staged and since:
        raise click.UsageError("Give --staged or --since, not both.")
    question = Question(targets=targets, stale_warns=None if stale is None else stale == "warning")
    if staged:
        from dodo_flow.ops.check_touched import check_staged

        judged = check_staged(question, change)
    elif since:
        from dodo_flow.ops.check_touched import check_since

        judged = check_since(Project.open(), since, question, change)
    elif change:
        project = Project.open()
        judged = check(project, [project.change(change).id], [], question)
    else:
        judged = check_everything(Project.open(), question)
    repository = Project.open().repository if style in ("github", "junit") else None
    FORMATS["json" if as_json else style](judged, repository.prefix if repository else "")
    return exit_status(judged)
