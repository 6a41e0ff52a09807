"""State as text. Nothing here is parsed as markup, and every colour repeats what a word or a sign says."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from dodo_flow.base.events import Event
from dodo_flow.cli.output import STATUS_COLOURS, count, printable
from dodo_flow.cli.tui.keys import label_of
from dodo_flow.ops.client.messages import Row, State
from dodo_flow.ops.views.status import ChangeStatus, TargetStatus
from dodo_flow.queue.state import ADMITTED, COMPLETED, PARKED, Phase

COLUMNS = {"": 5, "Change": 0, "Run": 13, "State": 11, "Tasks": 8, "Calls": 6, "Cost": 8, "Next": 0}
"""With their widths. The name takes what it needs of the rest, and the last one is shown if that leaves room."""

_SHORT_STATES = {"approved-for-build": "approved"}
_TELLING = ("building", "failed", "unchecked", "complete")
"""Standings that say more than the state does."""
_EVENT_COLOURS = {"built": "green", "restored": "green", "waiting": "cyan", "failed": "red", "note": "yellow"}
_MOST_REASONS = 4
_MOST_OUTPUT_LINES = 12


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def summary(state: State, *, owns: bool) -> Text:
    rows = state.changes
    phases = Counter(row.phase for row in rows)
    counts = {
        "marked": sum(row.marked for row in rows),
        "under way": sum(phases[phase] for phase in ADMITTED),
        "parked": sum(phases[phase] for phase in PARKED),
        "done": sum(phases[phase] for phase in COMPLETED),
    }
    facts = [
        *(f"{number} {what}" for what, number in counts.items() if number),
        *([_cost(rows)] if any(row.usd for row in rows) else []),
        f"{'owner' if owns else 'attached'}, on {state.base}",
    ]
    return Text.assemble(("flow ", "bold"), (f" {state.mode} ", "reverse"), " ", printable(" · ".join(facts)))


def cells(row: Row) -> dict[str, Text]:
    state = row.standing if row.standing in _TELLING else _SHORT_STATES.get(row.state, row.state)
    first = f"{row.target} failed: {row.failure}" if row.failure else f"{row.target} {row.target_status}"
    ticks = f"{row.tasks_done}/{row.tasks_total}{'' if row.managed else '?'}" if row.tasks_total else ""
    found = [
        Text(" [x]", "bold") if row.marked else Text("" if row.phase == "merged" else " [ ]", "dim"),
        plain(row.id),
        _phase(row.phase),
        plain(state, "red" if row.error or row.failure else ""),
        Text(ticks),
        Text(str(row.calls or "")),
        Text(_cost([row])),
        plain((row.error or row.reason).partition("\n")[0] or first, "dim"),
    ]
    return dict(zip(COLUMNS, found, strict=True))


def _cost(rows: Sequence[Row]) -> str:
    """The rows' cost, with `+` or `?` where a price is unknown, so that no such call is shown as free."""
    usd, is_partial = sum(row.usd for row in rows), any(row.unpriced_calls for row in rows)
    return f"${usd:.2f}{'+' * is_partial}" if usd else "?" * is_partial


def _phase(phase: Phase) -> Text:
    if phase in COMPLETED:
        return Text(f"✓ {phase}", "green")
    if phase in ("waiting", "merge_wait"):
        return Text(f"? {phase}", "cyan")
    if phase in PARKED:
        return Text(f"✗ {phase}", "red")
    if phase in ("queued", "blocked"):
        return Text(f"· {phase}")
    return Text(f"▸ {phase}", "bold") if phase in ADMITTED else Text(f"  {phase}", "dim")


def details(row: Row, status: ChangeStatus | None) -> RenderableType:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True, min_width=8)
    grid.add_column(overflow="fold")
    said_below = [f"{target.id}: {'; '.join(target.reasons)}" for target in status.targets] if status else []
    if row.reason not in ("", *said_below) or row.phase in COMPLETED:
        grid.add_row(Text(row.phase, _phase(row.phase).style), plain(row.reason or "It is built, proven and archived."))
    if row.error:
        grid.add_row(Text("error", "red"), plain(row.error))
    for label, text in _target_rows(status) if status else ():
        grid.add_row(label, text)
    advice = str(row.blocker) if row.blocker else status.next if status and row.phase not in ADMITTED else ""
    return Group(grid, plain(advice, "dim")) if advice else grid


def _target_rows(status: ChangeStatus) -> Iterator[tuple[Text, Text]]:
    """Yield a label and text for the targets, fresh ones last. Like neighbours share a line, for small screens."""
    shown = [target for target in status.targets if target.applies]
    unsettled = (target for target in shown if target.status != "fresh")
    for (word, reasons), alike in groupby(unsettled, key=lambda target: (target.word, _reasons(target))):
        names = plain(", ".join(target.id for target in alike), "" if word == "pending" else "bold")
        yield Text(word, STATUS_COLOURS.get(word, "dim")), Text.assemble(names, printable(reasons))
    fresh = [
        target.id + (" (skipped)" if target.skipped else " (edited)" if target.edited else "")
        for target in shown
        if target.status == "fresh"
    ]
    if fresh:
        yield Text("fresh", STATUS_COLOURS["fresh"]), plain(", ".join(fresh))
    if failure := next((target.failure for target in shown if target.id == status.target), None):
        yield Text("output", "dim"), plain("\n".join(failure.output.splitlines()[-_MOST_OUTPUT_LINES:]) or "none")
    for note in status.notes:
        yield Text("note", "dim"), plain(note)


def _reasons(target: TargetStatus) -> str:
    reasons = [*["edited by hand"] * target.edited, *target.reasons]
    more = f" (and {count(len(reasons) - _MOST_REASONS, 'more reason')})" if len(reasons) > _MOST_REASONS else ""
    return f": {'; '.join(reasons[:_MOST_REASONS])}{more}" if reasons else ""


def lines_of(event: Event) -> list[Text]:
    if event.kind in ("prompt", "finished"):
        return []
    if event.kind == "output":
        margin = plain(f"{event.target} │ ", "dim")
        return [Text.assemble(margin, printable(line)) for line in event.message.split("\n")]
    about = f"{event.target}: " if event.target else ""
    label = (f"{event.kind:<8} ", _EVENT_COLOURS.get(event.kind, "bold"))
    return [Text.assemble(label, printable(about + event.message))]


def hints(labels: Mapping[str, str], width: int) -> Text:
    """Keys with their labels. A line breaks only between one key and the next."""
    lines = [Text()]
    for key, label in labels.items():
        hint = Text.assemble((key, "bold"), f" {label}")
        if lines[-1] and lines[-1].cell_len + hint.cell_len > width:
            lines.append(Text())
        lines[-1].append_text(hint).append("  ")
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def legend(keys: Mapping[str, str]) -> dict[str, str]:
    return {shown(key): label_of(action) for action, key in keys.items()} | {"Tab": "pane"}


def shown(key: str) -> str:
    return key if len(key) == 1 else key.title()
