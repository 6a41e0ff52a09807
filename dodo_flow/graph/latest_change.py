"""A change as it is on disk now, for a build, which asks before each command and each landing."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from dodo_flow.base.tree import Checkout, Tree
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.store.recorded_tree import RecordedTree

Given = TypeVar("Given")
Result = TypeVar("Result")


class LatestChange:
    """Reading a long plan as data costs far more than comparing its bytes, so an unchanged one is not read anew."""

    def __init__(self, project: Project, name: str) -> None:
        self._project = project
        self._name = name
        self._lock = threading.Lock()
        self._last: tuple[RecordedTree, Change] | None = None
        self._derivations: dict[object, _Derivation] = {}

    def read(self) -> Change:
        """The same object as last time, if each file and folder that it has looked at since is as it was then."""
        with self._lock:
            files = Checkout(self._project.root)
            if self._last is None or not self._last[0].agrees_with(files):
                tree = _recorded(files)
                change = _ChangeInBuild.of(self._project.seen_through(tree), self._name)
                change.derivations = self._derivations
                self._last = tree, change
            return self._last[1]


class _Derivation(NamedTuple):
    given: object
    read: RecordedTree
    result: Any


class _ChangeInBuild(Change):
    derivations: dict[object, _Derivation]
    """The last run of each function that was passed to `derived`, at this moment of the build or at another."""

    def derived(self, work: Callable[[Change, Given], Result], given: Given) -> Result:
        last = self.derivations.get(work)
        if last is None or last.given != given or not last.read.agrees_with(self.tree):
            # A new `Change` has read nothing yet, so the record misses no file that `work` uses.
            tree = _recorded(self.tree)
            last = _Derivation(given, tree, work(Change(self.project.seen_through(tree), self.id), given))
            self.derivations[work] = last
        result: Result = last.result
        return result


def _recorded(files: Tree) -> RecordedTree:
    return RecordedTree(files, outside=RecordedTree(files.outside()))
