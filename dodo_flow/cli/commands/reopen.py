import click

from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import say, say_diff, say_json
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive.planning import diff_of
from dodo_flow.ops.archive.reopening import plan_reopen, reopen


@click.command("reopen")
@click.argument("change")
@click.option("-n", "--dry-run", is_flag=True, help="Show the diff of the main specs, and change nothing.")
@json_option
def command(change: str, dry_run: bool, as_json: bool) -> None:
    """Undo an archive, so that the change can be revised.

    The change leaves the main specs, and keeps its approval and its receipts. The main specs keep whatever else they
    have gained since.

    \b
    Examples:
      flow reopen due-dates
      flow reopen due-dates -n
    """
    project = Project.open()
    plan = (plan_reopen if dry_run else reopen)(project, change)
    diff = "\n".join(diff_of(plan.spec_edits))
    if as_json:
        places = {"change": plan.change_id, "from": plan.move.source, "path": plan.move.destination}
        say_json({"version": 1, **places, "dry_run": dry_run, "diff": diff, "warnings": list(map(str, plan.warnings))})
        return
    say_diff(diff)
    for warning in plan.warnings:
        say(str(warning), label="warning: ", colour="yellow")
    say(f"{'Would reopen' if dry_run else 'Reopened'} {plan.change_id} as {plan.move.destination}.")
    if not dry_run and project.repository:
        say("It is not committed yet. Run: git add openspec && git commit")
