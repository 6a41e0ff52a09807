"""What archived changes have renamed, so that a delta which uses an old name is told the new one."""

from collections import defaultdict
from collections.abc import Container
from functools import cached_property

from dodo_flow.base.layout import ARCHIVE
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.delta import readable_delta
from dodo_flow.documents.openspec.spec import folded


class PastRenames:
    """The renames that archived changes made in one capability. The archive is read on first use."""

    def __init__(self, tree: Tree, capability: str) -> None:
        self._tree = tree
        self._capability = capability

    def successor(self, name: str, in_force: Container[str]) -> tuple[str, str] | None:
        """The folded name, of those `in_force`, that `name` has become, and where it was first renamed."""
        waiting = list(self._renames.get(folded(name), ()))
        seen = set()
        while waiting:
            new, place = waiting.pop()
            if new in in_force:
                return new, place
            if new not in seen:
                seen.add(new)
                waiting += [(later, place) for later, _ in self._renames.get(new, ())]
        return None

    @cached_property
    def _renames(self) -> dict[str, list[tuple[str, str]]]:
        found = defaultdict(list)
        for folder in self._tree.folders(ARCHIVE):
            path = f"{ARCHIVE}/{folder}/specs/{self._capability}/spec.md"
            for rename in readable_delta(self._tree, path).renamed:
                found[folded(rename.old)].append((folded(rename.new), f"{path}:{rename.line}"))
        return found
