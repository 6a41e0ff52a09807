"""A change as it is on disk now, for a build, which asks before each command and each landing."""

import threading

from dodo_flow.base.tree import Checkout
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.store.recorded_tree import RecordedTree


class LatestChange:
    """Reading a long plan as data costs far more than comparing its bytes, so an unchanged one is not read anew."""

    def __init__(self, project: Project, name: str) -> None:
        self._project = project
        self._name = name
        self._lock = threading.Lock()
        self._last: tuple[RecordedTree, Change] | None = None

    def read(self) -> Change:
        """The same object as last time, if each file and folder that it has looked at since is as it was then."""
        with self._lock:
            files = Checkout(self._project.root)
            if self._last is None or not self._last[0].agrees_with(files):
                tree = RecordedTree(files, outside=RecordedTree(files.outside()))
                self._last = tree, Change.of(self._project.seen_through(tree), self._name)
            return self._last[1]
