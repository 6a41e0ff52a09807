import os
import sys
from pathlib import Path

import click

from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.errors import Exit, FlowError
from dodo_flow.base.layout import find_project
from dodo_flow.base.text import visible_line
from dodo_flow.cli.options import change_option, json_option
from dodo_flow.cli.output import STATUS_COLOURS, count, say, say_json
from dodo_flow.ops.main_specs.survey import ProofTally, survey_specs
from dodo_flow.ops.roots.discovery import roots_below
from dodo_flow.ops.views.fixes import FixStatus
from dodo_flow.ops.views.overview import Overview, overview
from dodo_flow.ops.views.status import ChangeStatus, TargetStatus

_PIPED_WIDTH = 240


@click.command("status")
@change_option
@click.option("--all", "unfolded", is_flag=True, help="Also list unmanaged changes whose tasks are all ticked.")
@json_option
def command(change: str | None, unfolded: bool, as_json: bool) -> Exit:
    """Show where each change stands, and what comes next.

    \b
    Examples:
      flow status                 a line for each change
      flow status -c due-dates    each target of one
      flow status -c project      each main requirement, and the project-wide targets
    """
    root, fold = find_project(), not (unfolded or as_json)
    found = overview(root, change, fold=fold)
    is_project = any(each.id.startswith("@") for each in found.changes)
    specs = survey_specs(root) if change is None or is_project else []
    requirements = [each for capability in specs for each in capability.requirements]
    tally, errors = ProofTally.of(each.status for each in requirements), [each.error for each in specs if each.error]
    if is_project:
        listed = (TargetStatus(each.target, each.status, False, each.reasons, False, True) for each in requirements)
        found.changes[0].targets += listed
    if requirements and not as_json:
        say(f"Main specs: {tally}.{' See: flow check proof' if tally.stale or tally.failing else ''}")
    for error in errors:
        say(str(error), label="unreadable: ", colour="red", err=as_json)
    below = {folder: _overview_below(root / folder, fold) for folder in roots_below(root)} if change is None else {}
    if as_json:
        roots = [{"root": folder, **_as_json(each)} for folder, each in below.items()]
        say_json(
            {"version": 1, **_as_json(found)}
            | ({"specs": tally} if requirements else {})
            | ({"roots": roots} if roots else {})
        )
    else:
        _show(found, {root / folder: each for folder, each in below.items() if not each.is_empty})
    is_unreadable = any(each.error or any(one.error for one in each.changes) for each in (found, *below.values()))
    return Exit.FAILED if errors or is_unreadable else Exit.OK


def _overview_below(root: Path, fold: bool) -> Overview:
    """A root that cannot be read hides no other."""
    try:
        return overview(root, None, fold=fold)
    except FlowError as error:
        return Overview(error=str(error))


def _as_json(found: Overview) -> dict[str, object]:
    more = {"fixes": found.fixes, "error": found.error}
    return {"changes": found.changes} | {name: value for name, value in more.items() if value}


def _show(found: Overview, below: dict[Path, Overview]) -> None:
    if found.is_empty and not below:
        say('There is no active change. Start one: flow new ID "what you want"')
    elif len(found.changes) == 1 and not found.all_ticked and not found.changes[0].error:
        _show_one(found.changes[0])
    else:
        _show_many(found)
    for fix in found.fixes:
        _show_fix(fix)
    for root, each in below.items():
        place = os.path.relpath(root)
        say(f"In {visible_line(place)}:")
        if each.error:
            say(each.error, label="unreadable: ", colour="red")
        _show_many(each, place)
        if each.fixes:
            say(f"A fix is not finished there. See: {FlowCommand('status', place=place)}")


def _show_fix(fix: FixStatus) -> None:
    say(_fitted(fix.text, 14), label=f"Fix, {fix.standing}: ", colour=STATUS_COLOURS.get(fix.standing))
    say(f"  {_fitted(fix.reason, 2)}")
    say(fix.next)


def _show_one(change: ChangeStatus) -> None:
    facts = [change.workflow, *([] if change.managed else ["unmanaged"])]
    if change.tasks.total:
        facts.append(f"{change.tasks.done}/{change.tasks.total} tasks {'ticked' if change.managed else 'claimed'}")
    heading = f"{visible_line(change.id)}: {change.summary} ({', '.join(facts)})"
    say("Project-wide targets" if change.id.startswith("@") else heading)
    width = min(28, max(len(target.id) for target in change.targets))
    for target in (each for each in change.targets if each.applies):
        details = [*(["edited by hand"] if target.edited else []), *target.reasons]
        more = f" (+{len(details) - 2} more)" if len(details) > 2 else ""
        text = f"{target.id:<{width}}  {'; '.join(details[:2])}{more}".rstrip()
        say(_fitted(text, 11), label=f"  {target.word:<9}", colour=STATUS_COLOURS.get(target.word))
    if change.worktree:
        say(f"Note: this is how it stands in the worktree of `flow run`, {change.worktree}.")
    for note in change.notes:
        say(f"Note: {note}.")
    for conflict in change.conflicts:
        say(conflict, label="Conflict: ", colour="yellow")
    say(change.next)


def _show_many(found: Overview, place: str = "") -> None:
    width = min(54, max((len(change.id) for change in found.changes), default=0))
    for change in found.changes:
        if change.error:
            say(change.error, label=f"{visible_line(change.id):<{width}}  unreadable: ", colour="red")
            continue
        ticks = (
            f"{change.tasks.done}/{change.tasks.total}{'' if change.managed else ' claimed'}"
            if change.tasks.total
            else "-"
        )
        remark = _remark(change)
        remark += f", {count(len(change.conflicts), 'conflict')}" if change.conflicts else ""
        say(f"{visible_line(change.id):<{width}}  {change.state:<10}  {ticks:<13}  {remark}")
    if found.all_ticked:
        say(f"{count(len(found.all_ticked), 'unmanaged change')} fully ticked (claimed, not proven): flow status --all")
    if names := found.all_ticked_in_conflict:
        say(f"Of those, in conflict with another: {', '.join(names) if len(names) <= 2 else len(names)}")
    if found.changes or found.all_ticked:
        say(f"For the targets of one: {FlowCommand('status', change='CHANGE', place=place)}")


def _remark(change: ChangeStatus) -> str:
    first = next((each for each in change.targets if each.id == change.target), None)
    if first and change.standing not in ("building", "abandoned", "archived") and not change.branch:
        return f"{first.id} {first.word}"
    return change.summary.removeprefix(change.state).removeprefix(", ") or change.standing


def _fitted(text: str, used: int) -> str:
    """The first line of `text`, cut to the terminal's width. `flow why` has the whole of a long reason."""
    room = ((sys.stdout.isatty() and os.get_terminal_size().columns) or _PIPED_WIDTH) - used
    text = text.partition("\n")[0]
    return text if len(text) <= room else f"{text[: max(room - 3, 0)]}..."
