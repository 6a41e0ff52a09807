"""The fixes that `flow fix` has begun and not finished. No change holds them, so they are listed beside the changes."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from dodo_flow.store.glance import may_hold

if TYPE_CHECKING:
    from dodo_flow.engine.quick_fix.request import FixRequest


class FixStatus(Struct):
    id: str
    text: str
    standing: Literal["open", "waiting", "failed"]
    reason: str
    output: str
    next: str


def fix_statuses(root: Path) -> list[FixStatus]:
    """The latest first. It is the one that a bare `flow fix` goes on with."""
    if not may_hold(root, "*/@fixes"):
        return []
    from dodo_flow.engine.quick_fix.request import current_fix, open_fixes
    from dodo_flow.graph.project import Project

    project = Project.at(root)
    current = current_fix(project)
    return [_status(each, is_current=each == current) for each in open_fixes(project)]


def _status(request: "FixRequest", *, is_current: bool) -> FixStatus:
    stop = request.stop
    go_on = f"Run: {shlex.join(['flow', 'fix', *([] if is_current else ['--', request.text])])}"
    if stop is None:
        return FixStatus(request.id, request.text, "open", "it has not landed yet", "", go_on)
    advice = stop.advice if is_current and stop.advice else go_on
    return FixStatus(request.id, request.text, "waiting" if stop.waits else "failed", stop.reason, stop.output, advice)
