"""The bridge to doit, which decides what runs when. Freshness reaches it as `uptodate`."""

from bisect import insort
from collections import deque
from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial

from doit.control import ExecNode, TaskControl
from doit.dependency import Dependency, SqliteDB
from doit.reporter import ZeroReporter
from doit.runner import MThreadRunner
from doit.task import Task

# doit refuses `=` in a name, and takes a dependency with `*` in it for a pattern.
_ESCAPES = str.maketrans({"%": "%25", "*": "%2A", "=": "%3D"})


def doit_name(name: str) -> str:
    return name.translate(_ESCAPES)


def run_graph(
    predecessors: Mapping[str, Sequence[str]], *, done: Container[str], action: Callable[[str], bool], jobs: int
) -> None:
    """Run `action` for each target that is not done, once its predecessors are. False stops its dependents.

    `predecessors` is in an order in which it can be built. `action` must not raise, as doit would keep that to itself.
    """
    control = TaskControl(
        [
            Task(
                doit_name(name),
                [partial(action, name)],
                task_dep=list(map(doit_name, before)),
                uptodate=[name in done],
                # Otherwise doit swaps sys.stdout, for all threads at once.
                io={"capture": False},
            )
            for name, before in predecessors.items()
        ]
    )
    control.selected_tasks = list(map(doit_name, _longest_path_first(predecessors) if jobs > 1 else predecessors))
    dispatcher = control.task_dispatcher()
    dispatcher.ready = _InOrder(control.selected_tasks)
    # Receipts are the record of what is built, so doit's own is thrown away.
    runner = MThreadRunner(Dependency(SqliteDB, ":memory:"), ZeroReporter(None, {}), continue_=True, num_process=jobs)
    runner.run_all(dispatcher)


class _InOrder(deque[ExecNode]):
    """doit follows the order of selection only at first: tasks that had to wait, it wakes in the order of a set."""

    def __init__(self, names: Sequence[str]) -> None:
        self._places = {name: place for place, name in enumerate(names)}

    def append(self, node: ExecNode) -> None:
        insort(self, node, key=lambda each: self._places[each.task.name])


def _longest_path_first(predecessors: Mapping[str, Sequence[str]]) -> list[str]:
    remaining = dict.fromkeys(predecessors, 1)
    for name in reversed(list(predecessors)):
        for before in predecessors[name]:
            remaining[before] = max(remaining[before], remaining[name] + 1)
    return sorted(predecessors, key=lambda name: -remaining[name])
