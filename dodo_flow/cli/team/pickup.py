import contextlib
import os
from collections.abc import Iterator

import click

from dodo_flow.base.errors import FlowError
from dodo_flow.cli.options import json_option
from dodo_flow.cli.output import count, say_json
from dodo_flow.cli.team._shared import only_change_option, show
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.pickup import Pickup, UnitHandoff, pickup

_MOST_CHANGES = 10
_FOR_AN_ASSISTANT = (
    "This is from flow, and is true as of now. If you were doing flow's work, go on with `flow next`."
    " Leave approving, accepting and answering to the person."
)


@click.command("pickup")
@only_change_option
@json_option
@click.option("--hook", is_flag=True, help="Answer an assistant's SessionStart hook, or say nothing.")
def command(change: str | None, as_json: bool, hook: bool) -> None:
    """A short handoff, checked against git as it is now.

    \b
    Examples:
      flow team pickup
      flow team pickup -c due-dates --json
    """
    if not hook:
        found = pickup(Project.open(), change)
        show(as_json, {"pickup": found}, _lines(found))
    elif "FLOW_ROLE" not in os.environ:
        # A hook that is installed for a user runs in every folder, and must trouble none that does not use flow.
        with contextlib.suppress(FlowError):
            project = Project.open()
            if project.change_ids() and ((found := pickup(project, change)).changes or found.unreadable):
                context = "\n".join([_FOR_AN_ASSISTANT, *_lines(found)])
                say_json({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}})


def _lines(found: Pickup) -> Iterator[str]:
    yield f"On {found.branch} at {found.commit[:12]}, with {count(len(found.uncommitted), 'uncommitted file')}."
    if found.operation:
        yield f"A git {found.operation} is under way."
    for each in sorted(found.changes, key=lambda each: not each.handed_out)[:_MOST_CHANGES]:
        yield from _unit_lines(each)
    if len(found.changes) > _MOST_CHANGES:
        yield f"And {len(found.changes) - _MOST_CHANGES} more. See: flow team units"
    if not found.changes and not found.unreadable:
        yield "flow manages no change here."
    yield from found.unreadable
    yield from (f"Standing order: {order}" for order in found.standing_orders)
    if found.notes:
        yield f"Notes, for `flow team notes read`: {', '.join(found.notes)}"


def _unit_lines(each: UnitHandoff) -> Iterator[str]:
    unit = each.unit
    request = f", pull request {unit.pull_request} ({each.verdict})" if unit.pull_request else ""
    yield f"{unit.id} is {unit.state}, with {unit.tasks.done} of {unit.tasks.total} tasks ticked{request}."
    yield from (f"  Mind that {warning}." for warning in each.warnings)
    yield from (f"  Decided: {decision}" for decision in each.decisions)
    yield from (f"  For a person, at {gate.name}: {gate.question}" for gate in each.gates)
    for work in each.handed_out:
        yield f"  Under way: {work.target}, in {work.workspace}. Read {work.prompt_file}, then run: {work.submit}"
    if each.unread:
        yield f"  {count(each.unread, 'item')} in `flow team inbox`."
    if not each.handed_out:
        yield f"  {each.next}"
