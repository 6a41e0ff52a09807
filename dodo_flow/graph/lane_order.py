"""Which tasks follow each other in one conversation, because they are about the same files."""

from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from dodo_flow.base.settings.shape import Execution
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph.targets import Target

_WORTH_A_LANE = 4


class _Chain(Struct):
    last: str
    files: set[str]
    length: int
    free_at: int


def concerns(task: Task) -> set[str]:
    return {*task.reads, *task.writes, *task.covers}


def lane_order(tasks: Sequence[Target], jobs: int) -> dict[str, str]:
    """For each task that is to follow another, that other. `tasks` is in an order in which they can be built.

    A chain takes its share of the tasks, and a few more than that unless `jobs` was raised for speed.
    A task that shares nothing joins no chain.
    """
    longest = max(ceil(len(tasks) / jobs), _WORTH_A_LANE if jobs <= Execution().jobs else 1)
    chains: list[_Chain] = []
    ends: dict[str, int] = {}
    follows = {}
    for target in tasks:
        files = concerns(target.task) if target.task else set()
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
