"""The main specs while they are watched. An edit is shown at once, and only `flow build proof` acts on it."""

from collections.abc import Callable
from pathlib import Path

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.living.specs import LivingSpecs
from dodo_flow.graph.project import Project
from dodo_flow.ops.watch.change import WatchNotice
from dodo_flow.ops.watch.reads import Reads, RecordedCheckout


class WatchedSpecs:
    def __init__(self, root: Path, tell: Callable[[WatchNotice], None]) -> None:
        self.reads = Reads()
        self._root = root
        self._tell = tell
        self._said: dict[str, WatchNotice] = {}

    def look(self) -> None:
        """Say which requirements have gone stale, and which are fresh again."""
        tree = RecordedCheckout(self._root)
        try:
            requirements = LivingSpecs(Project(self._root, tree), with_runs=False).all()
        except FlowError as error:
            requirements, news = [], self._said | {"": WatchNotice("broken", str(error))}
        else:
            news = {
                each.target: WatchNotice("stale", f"{'; '.join(each.reasons[:3])}. {each.next}", target=each.target)
                for each in requirements
                if each.status == "stale"
            }
        self.reads = tree.reads()
        for name, notice in news.items():
            if self._said.get(name) != notice:
                self._tell(notice)
        for each in requirements:
            if each.status == "fresh" and each.target in self._said:
                self._tell(WatchNotice("fresh", "nothing to do", target=each.target))
        self._said = news
