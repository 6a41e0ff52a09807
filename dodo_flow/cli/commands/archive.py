import sys
from functools import partial
from typing import Any

import click

from dodo_flow.base.events import Event
from dodo_flow.base.layout import is_repository
from dodo_flow.base.text import visible_line
from dodo_flow.cli.openspec_output import failures_as_json, json_option, say_document
from dodo_flow.cli.output import say, say_diff
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive.archiving import ArchiveRequest, archive
from dodo_flow.ops.archive.planning import ArchiveOptions, ArchivePlan
from dodo_flow.ops.openspec.items import IncompleteError, OpenSpecError, project_root

_EXAMPLES = """\b
Examples:
  flow archive due-dates -n           see the diff of the main specs, and stop
  flow archive due-dates --yes        merge and move without being asked
  flow archive due-dates --propose    after a clash, have an agent combine the edits
"""


@click.command(epilog=_EXAMPLES)
@click.argument("change", required=False)
@click.option("-y", "--yes", is_flag=True, help="Agree to the diff, and to any open tasks.")
@click.option("-n", "--dry-run", is_flag=True, help="Show the diff, and change nothing.")
@click.option("--skip-specs", is_flag=True, help="Move the change, and leave the main specs alone.")
@click.option("--no-validate", is_flag=True, help="Pass over the faults that lose no text.")
@click.option("--force", is_flag=True, help="Archive a change with a contract though it is not complete.")
@click.option(
    "--overwrite", multiple=True, metavar="CAPABILITY/REQUIREMENT", help="Let the delta win for this requirement."
)
@click.option("--propose", is_flag=True, help="Have an agent combine clashing edits, show them, and stop.")
@click.option("--accept-proposal", is_flag=True, help="Use what --propose showed.")
@click.option("--agent", metavar="NAME", help="The agent for --propose.")
@json_option
def command(change: str | None, yes: bool, as_json: bool, **given: Any) -> None:
    """Merge a change into the main specs, and put it away."""
    root = project_root()
    options = ArchiveOptions(
        given.pop("skip_specs"), not given.pop("no_validate"), dict.fromkeys(given.pop("overwrite"))
    )
    request = ArchiveRequest(options=options, **given)
    with failures_as_json(as_json, "archive_error", root, {"archive": None}):
        project = Project.open()
        try:
            plan = archive(
                project,
                change,
                request,
                show=(lambda _: None) if as_json else partial(_show, project=project),
                agree=(lambda _: None) if yes else partial(_agree, may_ask=not as_json),
                listener=_progress,
            )
        except IncompleteError as error:
            raise _where_it_stands(project, error) from None
    if as_json:
        preview = {"dryRun": True, "diff": "\n".join(plan.diff())} if request.dry_run else {}
        say_document({"archive": plan.summary(root) | preview}, root)
    else:
        totals = ", ".join(f"{number} {kind}" for kind, number in plan.totals.items() if number)
        verb = "Would archive" if request.dry_run else "Archived"
        say(f"{verb} {plan.change_id} as {plan.move.destination}{f' ({totals})' if totals else ''}.")
        if not request.dry_run and any(map(is_repository, (root, *root.parents))):
            say("It is not committed yet. Run: git add openspec && git commit")


def _where_it_stands(project: Project, error: IncompleteError) -> IncompleteError:
    """The checkout's copy of a change that a run has taken further would give old reasons and useless advice."""
    from dodo_flow.graph.change import Change
    from dodo_flow.graph.status.freshness import Assessment
    from dodo_flow.ops.views.reading import as_it_stands
    from dodo_flow.ops.views.status import summary_of

    here = Change.of(project, error.change)
    if (there := as_it_stands(here)) is here:
        return error
    return IncompleteError(here.id, "its latest work is not in this checkout", summary_of(Assessment(there)).next)


def _show(plan: ArchivePlan, *, project: Project) -> None:
    say_diff("\n".join(plan.diff()))
    for name, reply in plan.proposals.items():
        say(f"{name}{f': {reply}' if reply else ''}", label="proposed by the agent: ", colour="yellow")
    for warning in plan.warnings:
        say(str(warning), label="warning: ", colour="yellow")
    for advice in project.config.archive_guidance:
        say(advice, label="the project's guidance: ")
    for consent in plan.consents:
        say(f"{consent.fact}.")


def _agree(plan: ArchivePlan, *, may_ask: bool) -> None:
    if not plan.consents:
        return
    try:
        if may_ask and click.confirm(f"Archive {visible_line(plan.change_id)}?"):
            return
    except click.Abort:
        # Away from a terminal, this is only the end of the input.
        if sys.stdin.isatty():
            raise
        say()
    first = plan.consents[0]
    raise OpenSpecError(
        first.code, f"{first.fact}, which needs consent, so nothing was changed", "To give it, add --yes."
    )


def _progress(event: Event) -> None:
    if event.kind != "output":
        say(f"{event.target}: {event.message}", err=True)
