"""Showing a run: a line for each step of each change, and at the end where each one stands."""

import contextlib
import textwrap

from dodo_flow.cli.output import count, say
from dodo_flow.ops.run import RunForecast
from dodo_flow.queue.state import PARKED, Blocker, ChangeState, OwnerUpdate, Phase, Snapshot

_COLOURS = {"merged": "green", "pushed": "green", "built": "green", "waiting": "cyan", "merge_wait": "cyan"}
_WIDTH = 11


class Lines:
    """A listener that prints each change of phase, and what the engines finish."""

    def __init__(self) -> None:
        self._phases: dict[str, Phase] = {}

    def __call__(self, update: OwnerUpdate) -> None:
        # The run goes on when its reader has gone, as `head` does.
        with contextlib.suppress(BrokenPipeError):
            self._say(update)

    def _say(self, update: OwnerUpdate) -> None:
        if (row := update.change) and row.episode and row.phase not in ("queued", self._phases.get(row.id)):
            self._phases[row.id] = row.phase
            say_phase(row.id, row.phase, row.reason.partition("\n")[0])
        elif (event := update.event) and event.kind in ("built", "note"):
            say(f"{'':<{_WIDTH}}{event.change} {event.target}: {event.message.partition(chr(10))[0]}")


def say_phase(change: str, phase: Phase, reason: str, blocker: Blocker | None = None) -> None:
    first, *rest = reason.split("\n")
    colour = _COLOURS.get(phase, "red" if phase in PARKED else None)
    say(f"{change}: {first}" if first else change, label=f"{phase:<{_WIDTH}}", colour=colour)
    if rest := [*rest, *([str(blocker)] if blocker else [])]:
        say(textwrap.indent("\n".join(rest), " " * _WIDTH))


def say_summary(snapshot: Snapshot) -> None:
    rows = [row for row in snapshot.changes if row.episode]
    parked = [row for row in rows if row.phase in PARKED]
    say()
    for row in parked:
        say_phase(row.id, row.phase, _with_place(row), row.blocker)
    if snapshot.reason:
        say(f"The run stopped early. {snapshot.reason.rstrip('.')}.")
    merged, pushed = (sum(row.phase == phase for row in rows) for phase in ("merged", "pushed"))
    usd = sum(row.usd for row in rows)
    cost = count(sum(row.calls for row in rows), "call") + (f", ${usd:.2f}" if usd else "")
    done = f"Merged {merged}" if snapshot.ending == "merge" else f"Pushed {pushed}"
    done += f", found {merged} merged" if merged and snapshot.ending != "merge" else ""
    say(f"{done}, parked {len(parked)}. This clone has spent {cost} on these changes.")


def say_forecast(found: RunForecast) -> None:
    for number, wave in enumerate(found.waves, 1):
        say(f"{number}. {', '.join(wave)}")
    for name, unmet in found.never.items():
        say(f"{name} would wait for {', '.join(unmet)}")
    if found.uncommitted:
        say(f"These would wait until their files and flow.yaml are committed: {', '.join(found.uncommitted)}")
    if not found.waves and not found.never:
        say("Nothing to run.")


def _with_place(row: ChangeState) -> str:
    """The row's reason, and where its worktree is, since a build's advice is not for the user's checkout."""
    needs_place = row.worktree and not row.blocker and row.phase != "stopped"
    return f"{row.reason}\nIts branch {row.branch} is checked out in {row.worktree}" if needs_place else row.reason
