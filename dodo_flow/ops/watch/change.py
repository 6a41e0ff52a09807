"""One watched change: what has been said of it, what has been tried, and when to build it next."""

import contextlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import FlowError
from dodo_flow.base.memo import forget_all
from dodo_flow.base.settings.shape import Settings
from dodo_flow.engine.build import BuildOptions
from dodo_flow.engine.landing.checkout import BusyError
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import with_predecessors
from dodo_flow.ops.watch.adoption import Adoptions
from dodo_flow.ops.watch.build import BackgroundBuild
from dodo_flow.ops.watch.reads import Reads
from dodo_flow.ops.watch.sight import Sight, Work, goals, is_unrecorded, look, selected, work_in

_LONGEST_WAIT_SECONDS = 600.0
_SHORTEST_RETRY_SECONDS = 1.0
_LOOKS_REMEMBERED = 50


class WatchNotice(Struct, frozen=True):
    """A message from the watcher itself. `label` is a target's status, or one word of the watcher's own."""

    label: str
    text: str
    change: str = ""
    target: str = ""


class WatchRequest(Struct, kw_only=True):
    build: BuildOptions
    change: str | None
    settle: float
    status_only: bool
    poll: bool


class WatchedChange:
    def __init__(self, root: Path, name: str, request: WatchRequest, tell: Callable[[WatchNotice], None]) -> None:
        self.name = name
        self.sight = Sight(Reads())
        self.due: float | None = None
        """When to build, on the monotonic clock."""
        self.adopted = Adoptions()
        self._root = root
        self._request = request
        self._names = request.build.targets
        self._tell = tell
        self._wait = request.settle
        self._tried: Work = {}
        self._settings: Settings | None = None
        self._said: dict[str, tuple[str, str]] = {}
        self._failed: set[str] = set()
        """The targets whose failure the last build has reported."""
        self._was_busy = False
        self._looks = 0

    def adopt(self) -> bool:
        """Adopt what a person wrote, so that their next edit makes something stale. False if nothing is new."""
        assessment = look(self._root, self.name, self._names, self.adopted).assessment
        with contextlib.suppress(FlowError):
            return bool(assessment and _has_unrecorded(assessment) and self.adopted.take_from(assessment))
        return False

    def end(self) -> None:
        """Leave the lock alone, unless a later build would otherwise miss an edit that was made meanwhile."""
        assessment = (
            look(self._root, self.name, self._names, self.adopted).assessment if self.adopted.receipts else None
        )
        with contextlib.suppress(FlowError):
            if assessment and self.adopted.show_an_edit(assessment):
                self.adopted.write(assessment.change)

    def may_differ_after(self, changed: Sequence[str]) -> bool:
        """Whether a look could show something new, once these paths have changed."""
        return not self._looks or any(map(self.sight.reads.include, changed))

    def look(self, building: BackgroundBuild | None) -> None:
        """Assess the change after a file has changed, say what is new, and start the quiet period again."""
        self._looks += 1
        # Each save is new content, which would be remembered long after it has gone.
        if self._looks % _LOOKS_REMEMBERED == 0:
            forget_all()
        before, self.sight = self.sight, look(self._root, self.name, self._names, self.adopted)
        if (assessment := self.sight.assessment) is None:
            self.due = None
            if self.sight.problem != before.problem:
                self._say("broken", self.sight.problem)
            return
        if before.problem:
            self._say("mended", "it can be read again")
        self._say_what_is_new(assessment, is_building=building is not None)
        if assessment.change.project.settings != self._settings:
            self._settings, self._tried = assessment.change.project.settings, {}
        if building:
            building.compare_with(assessment)
        elif not self._request.status_only:
            self._schedule()

    def hurry(self, *, try_again: bool) -> None:
        if try_again:
            self._tried = {}
        if self.sight.assessment and (try_again or self.due is not None):
            self.due = time.monotonic()

    def options(self) -> BuildOptions | None:
        """The options for the build that is due, without the targets that wait for work which was tried in vain."""
        assessment, self.due = self.sight.assessment, None
        assert assessment is not None
        if not self.sight.work and _has_unrecorded(assessment):
            if self.adopt():
                self.look(None)
            return None
        targets: Sequence[str] = goals(assessment, self._names)
        if in_vain := {name for name, _ in self.sight.work.items() & self._tried.items()}:
            every = selected(assessment, self._names)
            targets = [name for name in every if in_vain.isdisjoint(with_predecessors(assessment.targets, [name]))]
        options = replace(self._request.build, targets=targets, keep_going=True, watching=True, patience=0)
        return options if targets else None

    def build_ended(self, build: BackgroundBuild) -> None:
        was_busy, self._was_busy = self._was_busy, False
        self._wait = self._wait if build.is_called_off else self._request.settle
        try:
            outcome = build.outcome.result()
            landed = {event.target for event in outcome.events if event.kind in ("built", "restored")}
            self._failed = {event.target for event in outcome.events if event.kind == "failed"}
            # The build has said what became of these.
            self._said = {name: said for name, said in self._said.items() if name not in landed}
            if calls := outcome.calls:
                cost = "cost unknown" if outcome.usd is None else f"${outcome.usd:.2f}"
                self._say("spent", f"{calls} call{'' if calls == 1 else 's'}, {cost}")
        except BusyError as error:
            self._was_busy, self._wait = True, max(self._wait, _SHORTEST_RETRY_SECONDS)
            if not was_busy:
                self._say("paused", error.message)
            return
        except (FlowError, OSError) as error:
            self._say("failed", str(error))
        if build.edited:
            longest = max(_LONGEST_WAIT_SECONDS, self._request.settle)
            self._wait = min(2 * self._wait or _SHORTEST_RETRY_SECONDS, longest)
            self._say("stopped", "its files changed meanwhile", build.edited)
        elif not build.is_called_off and self.sight.assessment:
            # The engine remembers used-up attempts, but not a timeout or a refused login.
            with contextlib.suppress(FlowError):
                self._tried = work_in(build.without_edits(self.sight.assessment.change.reread()), self._names)

    def _schedule(self) -> None:
        untried = [name for name, key in self.sight.work.items() if self._tried.get(name) != key]
        if untried and self.due is None and not self._was_busy:
            self._say("next", f"{', '.join(untried)}, after {self._wait:g} s of quiet (Enter: now)")
        # A document that has just appeared may be half typed, so adopting it waits for quiet too.
        is_due = untried or (self.sight.assessment and _has_unrecorded(self.sight.assessment))
        self.due = time.monotonic() + self._wait if is_due else None

    def _say_what_is_new(self, assessment: Assessment, *, is_building: bool) -> None:
        for name, (status, reasons) in self.sight.news.items():
            is_reported = assessment[name].failure and (is_building or name in self._failed)
            if self._said.get(name) != (status, reasons) and not is_reported:
                self._say(status, reasons, name)
        for name in assessment.targets:
            if name in self._said and assessment[name].settled and not is_building:
                self._say("fresh", "nothing to do", name)
        self._said = dict(self.sight.news)

    def _say(self, label: str, text: str, target: str = "") -> None:
        self._tell(WatchNotice(label, text, self.name, target))


def _has_unrecorded(assessment: Assessment) -> bool:
    return any(is_unrecorded(assessment, name) for name in assessment.targets)
