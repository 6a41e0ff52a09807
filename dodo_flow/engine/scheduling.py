"""The bridge to doit, which decides what runs when. Freshness reaches it as `uptodate`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from doit.control import TaskControl
from doit.dependency import Dependency, SqliteDB
from doit.reporter import ZeroReporter
from doit.runner import MThreadRunner
from doit.task import Task


def run_graph(
    predecessors: Mapping[str, Sequence[str]],
    *,
    is_done: Callable[[str], bool],
    action: Callable[[str], bool],
    jobs: int,
) -> None:
    """Run `action` for each target that is not done, once its predecessors are. False stops its dependents."""
    tasks = [
        Task(
            name,
            [partial(action, name)],
            task_dep=list(before),
            uptodate=[partial(is_done, name)],
            # Otherwise doit swaps sys.stdout, for all threads at once.
            io={"capture": False},
        )
        for name, before in predecessors.items()
    ]
    control = TaskControl(tasks)
    control.selected_tasks = longest_path_first(predecessors) if jobs > 1 else list(predecessors)
    # Receipts are the record of what is built, so doit's own is thrown away.
    runner = MThreadRunner(Dependency(SqliteDB, ":memory:"), ZeroReporter(None, {}), continue_=True, num_process=jobs)
    runner.run_all(control.task_dispatcher())


def longest_path_first(predecessors: Mapping[str, Sequence[str]]) -> list[str]:
    """`predecessors` must be in an order in which it can be built."""
    remaining = dict.fromkeys(predecessors, 1)
    for name in reversed(list(predecessors)):
        for before in predecessors[name]:
            remaining[before] = max(remaining[before], remaining[name] + 1)
    return sorted(predecessors, key=lambda name: -remaining[name])
