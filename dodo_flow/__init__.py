"""make for spec-driven development."""

from collections.abc import Iterator
from typing import Any


def doit_tasks(root: str = ".") -> Iterator[dict[str, Any]]:
    """Every active change's targets, as doit tasks named `flow:<change>:<target>`. In a `dodo.py`:

    def task_flow():
        yield from dodo_flow.doit_tasks()
    """
    from dodo_flow.cli.dodo import tasks

    return tasks(root)
