"""Which changes may be built now, and in what order. It is worked out from their files, with no call."""

from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct

from dodo_flow.base import dag, patterns
from dodo_flow.documents.markdown.front_matter import front_matter
from dodo_flow.documents.openspec.spec import folded
from dodo_flow.graph.change import Change

_PRIORITIES = {"high": 1, "medium": 0, "low": -1}


class Footprint(Struct, frozen=True):
    """What a change needs and touches. Requirements are named `capability/requirement`, folded."""

    id: str
    dependencies: tuple[str, ...] = ()
    priority: int = 0
    requirements: frozenset[str] = frozenset()
    lacks: frozenset[str] = frozenset()
    """The requirements that it alters, though the main specs do not have them yet."""
    writes: tuple[str, ...] = ()

    def overlaps(self, other: "Footprint") -> bool:
        return not self.requirements.isdisjoint(other.requirements) or any(
            patterns.may_overlap(ours, theirs) for ours in self.writes for theirs in other.writes
        )


def footprint_of(change: Change) -> Footprint:
    altered = {
        folded(f"{capability}/{name}"): change.main_requirement(capability, name)
        for capability, (_, delta) in change.deltas.items()
        for name in [*(delta.former_name(each.name) for each in delta.modified), *(each.old for each in delta.renamed)]
    }
    return Footprint(
        change.id,
        tuple(change.dependencies),
        _priority(change),
        frozenset([*change.claims, *altered]),
        frozenset(name for name, in_main in altered.items() if in_main is None),
        tuple(dict.fromkeys(path for task in change.tasks for path in task.writes)),
    )


class Order:
    """Ranks changes by priority, then by longest chain of dependents. A change lends its priority to what it needs."""

    def __init__(self, footprints: Iterable[Footprint] = ()) -> None:
        self.footprints = {each.id: each for each in footprints}
        bringers = {name: each.id for each in self.footprints.values() for name in each.requirements - each.lacks}
        self.needs: dict[str, list[str]] = {
            each.id: [*each.dependencies, *sorted({bringers[name] for name in each.lacks if name in bringers})]
            for each in self.footprints.values()
        }
        """Those that are declared, and those that add a requirement which the change alters."""
        ranks = _ranks(self.footprints, self.needs)
        self.ranked = sorted(ranks, key=lambda name: (-ranks[name][0], -ranks[name][1], name))

    def unmet(self, change: str, merged: Collection[str]) -> list[str]:
        return [name for name in self.needs[change] if name not in merged]

    def in_the_way(self, change: str, under_way: Iterable[str]) -> str | None:
        return next((name for name in under_way if self.footprints[change].overlaps(self.footprints[name])), None)

    def needs_itself(self, change: str) -> bool:
        return change in dag.ancestors(self.needs, change)

    def waves(self, merged: Collection[str]) -> list[list[str]]:
        """Groups of changes that could run together, without any that can never start. A run has no such barriers."""
        waves: list[list[str]] = []
        done = set(merged)
        while True:
            wave: list[str] = []
            for name in self.ranked:
                if name not in done and not self.unmet(name, done) and not self.in_the_way(name, wave):
                    wave.append(name)
            if not wave:
                return waves
            waves.append(wave)
            done.update(wave)


def _ranks(footprints: Mapping[str, Footprint], needs: dag.Graph) -> dict[str, tuple[int, int]]:
    """Each change's priority and longest chain of dependents. A cycle lends nothing, and nor does what it needs."""
    dependents = dag.inverted(needs)
    ranks: dict[str, tuple[int, int]] = {}
    lent: dict[str, tuple[int, int]] = {}
    for name in dag.in_order(dependents):
        offers = [(footprints[name].priority, 0), *(lent[other] for other in dependents[name] if other in lent)]
        priority, chain = ranks[name] = max(each[0] for each in offers), max(each[1] for each in offers)
        if all(other in lent for other in dependents[name]):
            lent[name] = priority, chain + 1
    return ranks


def _priority(change: Change) -> int:
    path = change.path("proposal.md")
    found = front_matter(path, change.tree.text(path) or "")
    written = found.data.get("priority") if found and isinstance(found.data, dict) else None
    return _PRIORITIES.get(str(written).casefold(), 0)
