"""Which tasks must land before which: as declared, and wherever two might write one file, unless one is `parallel`."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from dodo_flow.base import dag, patterns
from dodo_flow.documents.tasks.task import Task

_COMPARED_CHARACTERS = 500


def holds_up(task: Task) -> bool:
    return task.kind in ("code", "check") or task.blocking


def ordered(tasks: list[Task]) -> Iterator[tuple[Task, list[str]]]:
    """Each task with the ids that it follows. An implied link is left out where other links give that order."""
    by_id = {task.id: task for task in tasks}
    # A build asks several times for each task that it lands, and only the ticks differ.
    links = _links(tuple(replace(task, ticked=False) for task in tasks))
    return ((by_id[name], earlier) for name, earlier in links.items())


@lru_cache(maxsize=2)
def _links(tasks: tuple[Task, ...]) -> dict[str, list[str]]:
    by_id = {task.id: task for task in tasks}
    links: dict[str, list[str]] = {}
    place: dict[str, int] = {}
    lineage: dict[str, int] = {}  # A bit at the place of the task, and of each that it follows by any path.
    writers = _LastWriters()
    for task in map(by_id.__getitem__, dag.in_order({task.id: task.after for task in tasks})):
        # A cycle makes the contract invalid. The link that closes it is left out, so that status can still be shown.
        declared = filter(place.__contains__, task.after)
        # Waiting for a task that holds up nothing means waiting only for what that one waits for.
        named = [each for other in declared for each in ([other] if holds_up(by_id[other]) else links[other])]
        if task.parallel:
            rivals = set()
        elif task.kind == "check" and not task.after:
            rivals = {other for other in place if by_id[other].kind == "code"}
        else:
            rivals = writers.replace_with(task) if task.kind == "code" else set()
        followed, implied = 0, []
        for other in named:
            followed |= lineage[other]
        for other in sorted(rivals, key=place.__getitem__, reverse=True):
            if not followed >> place[other] & 1:
                followed |= lineage[other]
                implied.append(other)
        place[task.id] = len(place)
        lineage[task.id] = followed | 1 << place[task.id]
        links[task.id] = list(dict.fromkeys([*named, *reversed(implied)]))
    return links


class _LastWriters:
    """The latest task to write each pattern. Two patterns overlap only if one's fixed start begins the other's."""

    def __init__(self) -> None:
        self._by_start: dict[str, dict[str, str]] = {}
        self._starts: list[str] = []

    def replace_with(self, task: Task) -> set[str]:
        """Record the task's writes, and return the earlier tasks that might write the same files."""
        rivals = {rival for pattern in task.writes for rival in self._overlapping(pattern)}
        for pattern in task.writes:
            if (start := _fixed_start(pattern)) not in self._by_start:
                insort(self._starts, start)
            self._by_start.setdefault(start, {})[pattern] = task.id
        return rivals

    def _overlapping(self, pattern: str) -> Iterator[str]:
        start, starts = _fixed_start(pattern), self._starts
        longer = starts[bisect_left(starts, start) : bisect_left(starts, f"{start}\U0010ffff")]
        shorter = (start[:length] for length in range(len(start)))
        for each in (*filter(self._by_start.__contains__, shorter), *longer):
            yield from (name for other, name in self._by_start[each].items() if patterns.may_overlap(other, pattern))


def _fixed_start(pattern: str) -> str:
    return pattern.partition("*")[0].partition("?")[0].rstrip("/")[:_COMPARED_CHARACTERS]
