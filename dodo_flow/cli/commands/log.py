from datetime import datetime

import click
from msgspec import structs

from dodo_flow.base.events import Event
from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import count, say, say_json
from dodo_flow.cli.tables import dollars, duration, say_table
from dodo_flow.graph.project import Project
from dodo_flow.ops.views.log import Filter, build_events, one_call, public, select
from dodo_flow.store.history import Call, Transcript

_HEADING = ("CALL", "STARTED", "CHANGE", "TARGET", "ROLE", "MODEL", "OUTCOME", "TIME", "COST")
_LISTED = 30


@click.command("log")
@click.argument("target", required=False)
@click.option("-c", "--change", metavar="CHANGE", help="Only this change, active or archived.")
@click.option("--role", metavar="ROLE", help="Only this role.")
@click.option("--model", metavar="NAME", help="Only this model.")
@click.option("-n", "most", metavar="N", type=click.IntRange(1), help=f"The latest N; {_LISTED} unless --json.")
@click.option("--call", "number", metavar="N", type=int, help="Show this call's prompt and output.")
@click.option("--last", is_flag=True, help="Show the latest call's prompt and output.")
@click.option("--events", is_flag=True, help="Show that call's events too.")
@click.option("--builds", is_flag=True, help="List what builds did, and not their calls.")
@json_option
def command(
    most: int | None, number: int | None, last: bool, events: bool, builds: bool, as_json: bool, **given: str | None
) -> None:
    """List agent calls, or show what was said in one.

    \b
    Examples:
      flow log
      flow log --role code-reviewer -c due-dates
      flow log task:1.2 --last
      flow log --call 17 --events
    """
    project, wanted = Project.open(), Filter(**given)
    calls, saved = select(project, wanted)
    if builds:
        _show_builds(build_events(project, wanted.change, wanted.target), most, as_json)
    elif last or events or number is not None:
        call, transcript = one_call(project, calls, number)
        if as_json:
            say_json({"version": 1, "call": public(call) | (structs.asdict(transcript) if transcript else {})})
        else:
            _show(call, transcript, events=events)
    elif as_json:
        say_json({"version": 1, "calls": [public(call) for call in calls[-(most or 0) :]], "saved": saved})
    else:
        listed = calls[-(most or _LISTED) :]
        if listed:
            _list(listed)
        shown = f"{len(listed)} of " if len(listed) < len(calls) else ""
        hint = " To read one, run: flow log --call N" if calls else ""
        say(f"{shown}{count(len(calls), 'call')}; freshness saved {len(saved)}.{hint}")


def _show_builds(events: list[tuple[float, Event]], most: int | None, as_json: bool) -> None:
    if as_json:
        listed = [{"time": when, **structs.asdict(event)} for when, event in events[-(most or 0) :]]
        say_json({"version": 1, "events": listed})
        return
    for when, event in events[-(most or _LISTED) :]:
        headline = event.message.partition("\n")[0]
        time = f"{datetime.fromtimestamp(when):%Y-%m-%d %H:%M:%S}"
        say(f"{time}  {event.change}  {event.kind:<8}  {event.target} {headline}")


def _list(calls: list[Call]) -> None:
    rows = [
        (
            *(call.id, f"{datetime.fromtimestamp(call.started):%Y-%m-%d %H:%M}", call.change, call.target),
            *(call.role, call.model or call.program, call.result, duration(call.seconds), dollars(call.usd)),
        )
        for call in calls
    ]
    say_table(_HEADING, rows, right=("CALL", "TIME", "COST"))


def _show(call: Call, transcript: Transcript | None, *, events: bool) -> None:
    _list([call])
    if transcript is None:
        say("\nIts prompt and output were dropped by `flow gc`.")
        transcript = Transcript("")
    parts = {
        "Prompt": transcript.prompt,
        "Events": transcript.events if events else "",
        "Output": transcript.output,
        "Error output": transcript.stderr,
        "How it ended": call.detail,
    }
    for title, text in parts.items():
        if text.strip():
            say(label=f"\n--- {title}", colour="cyan")
            say(text.rstrip())
