import sys
from typing import TYPE_CHECKING

import click

from dodo_flow.agents.choice import Choice
from dodo_flow.base.errors import Exit, UsageError
from dodo_flow.cli.options import agent_option, model_option
from dodo_flow.cli.output import count, say, say_diff
from dodo_flow.graph.project import Project

if TYPE_CHECKING:
    from dodo_flow.engine.quick_fix.request import FixRequest
    from dodo_flow.engine.quick_fix.running import FixOutcome


@click.command("fix")
@click.argument("text", required=False)
@click.option("--check", "checks", metavar="COMMAND", multiple=True, help="Prove it with this, not flow.yaml's checks.")
@click.option("--answer", default="", metavar="TEXT", help="Answer the agent, or tell it more, and go on.")
@click.option("-B", "--always-make", is_flag=True, help="Have it done afresh, even if it landed or was given up on.")
@click.option("--as-change", "change", metavar="ID", help="Start a change from the request and the work so far.")
@click.option("--drop", is_flag=True, help="Give it up.")
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON.")
@agent_option
@model_option
def command(
    text: str | None,
    checks: tuple[str, ...],
    answer: str,
    always_make: bool,
    change: str | None,
    drop: bool,
    as_json: bool,
    agent: str | None,
    model: str | None,
) -> Exit:
    """Fix one small thing: one call, one proven commit.

    The agent writes a test and the fix. flow sees the test fail without the fix and pass with it, and commits both.
    With no TEXT, this goes on with the last fix. With -, TEXT is read from stdin.

    \b
    Examples:
      flow fix "the total of nothing should be 0"
    """
    from dodo_flow.cli.progress import cancelled_by_signals, progress
    from dodo_flow.engine.quick_fix.running import run_fix
    from dodo_flow.ops.fix import fixing
    from dodo_flow.ops.person import refuse_agents

    refuse_agents("ask for a fix")
    if (change is not None) + drop + bool(checks or answer or always_make) > 1:
        raise UsageError("--as-change and --drop end a fix, so each stands alone", "Leave out the other options.")
    project = Project.open()
    found, cancel = fixing.find_fix(project, sys.stdin.read() if text == "-" else text), cancelled_by_signals()
    if change is not None or drop:
        return _end(project, found, change)
    with fixing.working_on(project, found, cancel) as request:
        request = fixing.ask(project, request, checks, answer=answer, afresh=always_make)
        with progress(as_json=as_json) as listener:
            outcome = run_fix(project, request, listener=listener, cancel=cancel, choice=Choice(agent, model))
    if not as_json:
        _summarise(outcome)
    return outcome.exit


def _end(project: Project, found: "FixRequest", change: str | None) -> Exit:
    from dodo_flow.graph.status.freshness import Assessment
    from dodo_flow.ops.fix import ending, fixing
    from dodo_flow.ops.views.status import next_step

    with fixing.working_on(project, found) as request:
        if change is None:
            ending.drop(project, request)
            say("The fix is dropped. The same words would take it up again.")
        else:
            started = ending.as_change(project, request, change)
            say(f"Started {started.dir}, with the workflow {started.workflow.name}. {next_step(Assessment(started))}")
    for note in ending.tidy_workspaces(project, request):
        say(f"Note: {note}.")
    return Exit.OK


def _summarise(outcome: "FixOutcome") -> None:
    from dodo_flow.engine.quick_fix.job import WithheldError

    if isinstance(outcome.stop, WithheldError):
        say("The patch that waits:")
        say_diff(outcome.stop.patch.decode(errors="replace").rstrip("\n"), "  ")
    if outcome.exit == Exit.INTERRUPTED:
        say("Interrupted; what was finished is kept. To go on: flow fix")
    is_new = any(event.kind == "built" for event in outcome.events)
    done = f"Committed {outcome.request.commit[:7]}." if is_new else "Nothing was committed."
    cost = "" if not outcome.calls else ", cost unknown" if outcome.usd is None else f", ${outcome.usd:.2f}"
    say(f"{done} Spent {count(outcome.calls, 'call')}{cost}.")
