"""Which tasks follow each other in one conversation, because they are about the same files."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil

from msgspec import Struct

from dodo_flow.base.settings.shape import Execution
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph.targets import Target

_WORTH_A_LANE = 4
_LOOK_AHEAD = 100


class _Chain(Struct):
    last: str
    files: set[str]
    length: int
    free_at: int


def concerns(task: Task) -> set[str]:
    """Leave to write anywhere says nothing of what a task is about."""
    return {*task.reads, *task.writes, *task.covers} - {"**"}


def lane_order(tasks: Sequence[Target], jobs: int) -> dict[str, str]:
    """For each task that is to follow another, that other. `tasks` is in an order in which they can be built.

    A chain takes its share of the tasks, and a few more than that unless `jobs` was raised for speed.
    A task that shares nothing joins no chain.
    """
    longest = max(ceil(len(tasks) / jobs), _WORTH_A_LANE if jobs <= Execution().jobs else 1)
    chains: list[_Chain] = []
    ends: dict[str, int] = {}
    follows = {}
    for target, files in _related_together(tasks):
        ready_at = max((ends.get(name, 0) for name in target.predecessors), default=0)
        # A chain that would stand idle for this task to become ready is better spent on other tasks.
        suited = (each for each in chains if each.length < longest and each.free_at >= ready_at and each.files & files)
        if chain := max(suited, key=lambda each: (len(each.files & files), -each.free_at), default=None):
            follows[target.id] = chain.last
        else:
            chains.append(chain := _Chain("", set(), 0, ready_at))
        chain.last, chain.length, chain.free_at = target.id, chain.length + 1, chain.free_at + 1
        chain.files |= files
        ends[target.id] = chain.free_at
    return follows


def _related_together(tasks: Sequence[Target]) -> Iterator[tuple[Target, set[str]]]:
    """Each task with its files. Next comes the one that shares most with the last two, of those that can be built."""
    left = {each.id: (each, concerns(each.task) if each.task else set()) for each in tasks}
    last: set[str] = set()
    recent: set[str] = set()
    while left:
        ahead = islice(left.values(), _LOOK_AHEAD)
        ready = (each for each in ahead if left.keys().isdisjoint(each[0].predecessors))
        target, files = max(ready, key=lambda each: len(each[1] & recent))
        yield left.pop(target.id)
        last, recent = files, last | files
