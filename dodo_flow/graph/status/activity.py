"""Whether a change is being built at this moment, by any flow on this machine, and which targets are in hand."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from dodo_flow.base import mutex
from dodo_flow.graph.project import Project
from dodo_flow.store.glance import may_have_builds

_RECORD = "@activity"


class UnderWay(Struct):
    root: str
    targets: list[str]


class Activity(ExitStack):
    """A build's sign of life: a note for the details, and a lock that tells the note from one that a kill left."""

    def __init__(self, project: Project, change: str) -> None:
        super().__init__()
        self._project = project
        self._change = change
        self._in_hand: Counter[str] = Counter()
        self._has_begun = False
        self._noting = threading.Lock()

    @contextmanager
    def on(self, targets: Sequence[str]) -> Iterator[None]:
        self._note(Counter(targets), Counter())
        try:
            yield
        finally:
            self._note(Counter(), Counter(targets))

    def _note(self, taken: Counter[str], left: Counter[str]) -> None:
        notes = self._project.local.notes(self._change, _RECORD)
        with self._noting:
            if not self._has_begun:
                self._has_begun = True
                self.enter_context(mutex.held(_lock(self._project, self._change), shared=True))
                self.callback(_lock(self._project, self._change).unlink, missing_ok=True)
                self.callback(notes.forget, UnderWay)
            self._in_hand = self._in_hand + taken - left
            notes.put(UnderWay(str(self._project.root), list(self._in_hand)))


def under_way(project: Project, change: str) -> UnderWay | None:
    if may_have_builds(project.root) and (note := project.local.notes(change, _RECORD).get(UnderWay)):
        try:
            with mutex.held(_lock(project, change), wait=False):
                pass
        except BlockingIOError:
            return note
    return None


def _lock(project: Project, change: str) -> Path:
    return project.local.path / "builds" / f"{change}.lock"
