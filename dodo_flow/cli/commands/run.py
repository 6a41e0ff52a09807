from contextlib import nullcontext
from typing import Any, get_args

import click

from dodo_flow.agents.choice import Choice
from dodo_flow.base.errors import Exit, UsageError
from dodo_flow.base.settings.run import Ending
from dodo_flow.cli import run_output
from dodo_flow.cli.api import serving_api, token_option
from dodo_flow.cli.options import CommandWithAfk, afk_option, agent_option, json_option, model_option
from dodo_flow.cli.output import say, say_json, say_warnings
from dodo_flow.cli.progress import cancelled_by_signals, progress
from dodo_flow.graph.project import Project
from dodo_flow.ops import run
from dodo_flow.ops.run_by_owner import run_by, willing_owner
from dodo_flow.queue.options import RunOptions


@click.command("run", cls=CommandWithAfk)
@click.argument("changes", metavar="[CHANGE]...", nargs=-1)
@click.option("-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="Agent calls at once.  [default: 4]")
@afk_option
@click.option("--end", "ending", type=click.Choice(get_args(Ending)), help="Instead of run.end: merge, or push.")
@click.option("--calls", type=click.IntRange(0), metavar="N", help="For the whole run, instead of run.calls.")
@click.option("--usd", type=click.FloatRange(0, 1e9), metavar="N", help="For the whole run, instead of run.usd.")
@click.option("--retry", is_flag=True, help="Give new attempts to whatever has used its own up.")
@click.option("--stay", is_flag=True, help="Start only the named changes, and go on taking commands.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Also serve the API on 127.0.0.1.")
@token_option
@click.option("-n", "--dry-run", is_flag=True, help="Show the order, and do nothing.")
@click.option("--scheduler", metavar="ADDRESS", help="Build on the workers of this Dask scheduler.")
@click.option("--job", is_flag=True, help="Only build one change and push its branch, for an owner to merge.")
@click.option("--fetch", is_flag=True, help="Merge what such jobs have pushed.")
@json_option
@agent_option
@model_option
def command(
    changes: tuple[str, ...], stay: bool, port: int | None, dry_run: bool, job: bool, as_json: bool, **given: Any
) -> Exit:
    """Build, accept, archive and merge many changes, unattended.

    Each is built on its own branch, and merged into the one that you are on, or parked with a reason. Running a
    change that is out as a pull request brings that up to date.
    With no CHANGE, this takes every open one, and pays for whatever planning it still needs.

    \b
    Examples:
      flow run -j 8                      every open change, up to any approval
      flow run due-dates tags --afk      these two, without waiting for my approval
      flow run --end pull-request        open pull requests, and merge nothing
      flow run -n                        in what order?
    """
    project = run.users_project()
    say_warnings(project.config_warnings())
    token = given.pop("token")
    options = RunOptions(choice=Choice(given.pop("agent"), given.pop("model")), **given)
    wanted = [] if stay and not changes else run.chosen(project, changes, fetch=options.fetch)
    if dry_run:
        (say_json if as_json else run_output.say_forecast)(run.forecast(project, wanted))
        return Exit.OK
    if job:
        return _job(project, changes, options, as_json)
    if changes and not (stay or as_json) and port is None and (client := willing_owner(project, options)):
        say("Another `flow run` owns this repository, and takes this on. Ctrl-C ends only the waiting.", err=True)
        rows = list(run_by(client, project, changes, options))
        for row in rows:
            run_output.say_phase(row.id, row.phase, row.reason, row.blocker)
        return run.exit_for([row.phase for row in rows])
    cancel = cancelled_by_signals()
    with run.owner_of(project, options) as owner, serving_api(owner, port, token=token, is_needed=stay):
        if stay and port is None and not as_json:
            say(f"Taking commands, on {owner.snapshot().base}, until Ctrl-C. Try: flow client status", err=True)
        with nullcontext() if as_json else owner.feed.listening(run_output.Lines()):
            run.see_through(owner, wanted, cancel, stay=stay)
        snapshot = owner.snapshot()
    if as_json:
        say_json(snapshot)
    elif any(row.episode for row in snapshot.changes):
        run_output.say_summary(snapshot)
    else:
        say("Nothing to run.")
    return Exit.INTERRUPTED if cancel.is_set() else run.exit_of(snapshot)


def _job(project: Project, changes: tuple[str, ...], options: RunOptions, as_json: bool) -> Exit:
    from dodo_flow.queue.remote.job import build_and_push

    if len(changes) != 1 or options.scheduler or options.fetch:
        raise UsageError("A job builds one change, and only that", "Run: flow run --job CHANGE")
    run.refuse_bad_options(project, options)
    with progress(as_json=as_json) as listener:
        outcome = build_and_push(project, changes[0], options, listener, cancelled_by_signals())
    if not as_json:
        run_output.say_phase(changes[0], outcome.phase, outcome.reason, outcome.blocker)
    return run.exit_for([outcome.phase])
