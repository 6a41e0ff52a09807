"""The bridge to doit, which decides what runs when, and asks flow whether each target is fresh.

`run_graph` uses parts of doit that are not public, so `pyproject.toml` caps doit's version.
"""

from bisect import insort
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from doit.control import ExecNode, TaskControl
from doit.dependency import Dependency, SqliteDB
from doit.reporter import ZeroReporter
from doit.runner import MThreadRunner
from doit.task import dict_to_task

from dodo_flow.base import dag

# doit refuses `=` in a name, and takes a dependency with `*` in it for a pattern.
_ESCAPES = str.maketrans({"%": "%25", "*": "%2A", "=": "%3D"})


def doit_task(
    name: str, after: Iterable[str], *, is_fresh: Callable[[], bool], action: Callable[[], bool]
) -> dict[str, Any]:
    """A target as doit's task dictionary, for a build and for a user's `dodo.py` alike."""
    return {
        "name": name.translate(_ESCAPES),
        "actions": [action],
        "task_dep": [other.translate(_ESCAPES) for other in after],
        # doit reads the callable's signature, which a built-in lacks, and fills in a parameter named `task`.
        "uptodate": [lambda: is_fresh()],
        # Otherwise doit swaps sys.stdout, for all threads at once.
        "io": {"capture": False},
    }


def run_graph(
    predecessors: dag.Graph, *, is_fresh: Callable[[str], bool], action: Callable[[str], bool], jobs: int
) -> None:
    """Run `action` for each target that is not fresh. An action that returns False stops the target's dependents.

    doit asks `is_fresh` once a target's predecessors are done, on the calling thread, while other actions may be
    running. Neither callable may raise: doit would hide an action's error, and leave its threads running after the
    other's. `predecessors` is in an order in which it can be built. With several jobs, the longest path starts first.
    """
    tasks = {
        name: dict_to_task(doit_task(name, before, is_fresh=partial(is_fresh, name), action=partial(action, name)))
        for name, before in predecessors.items()
    }
    remaining = dag.depths(dag.inverted(predecessors)) if jobs > 1 else {}
    control = TaskControl(list(tasks.values()))
    control.selected_tasks = [tasks[name].name for name in sorted(tasks, key=lambda name: -remaining.get(name, 0))]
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
