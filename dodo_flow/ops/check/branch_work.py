"""Which changes a branch has worked on. Only those need be built before the branch is merged."""

import contextlib
from collections.abc import Sequence

from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import ARCHIVE, CHANGES, LOCK, OPENSPEC, undated
from dodo_flow.base.tree import Tree
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import FIX_PREFIX, TASK_PREFIX
from dodo_flow.store import lock


def only_planned(project: Project, before: Tree, paths: Sequence[str], changes: Sequence[str]) -> list[str]:
    """The changes of which the branch holds no task: none landed, none ticked, and no code that may be one's."""
    code = _unexplained(project.tree, paths)
    planned = []
    for name in changes:
        with contextlib.suppress(FlowError):  # What cannot be read is reported when the change is judged.
            change = Change(project, name)
            writes = [pattern for task in change.tasks for pattern in task.writes]
            has_code = any(patterns.matches(path, writes) for path in code) if change.tasks else bool(code)
            has_code |= not set(paths).isdisjoint(change.landed_files)
            if not has_code and _work(change) <= _work(Change(project.seen_through(before), name)):
                planned.append(name)
    return planned


def is_ahead_in(other: Tree, project: Project, name: str) -> bool:
    """Whether `other` has all the work on the change that this branch has, and more, or has archived the change."""
    if any(undated(each) == name for each in {*other.folders(ARCHIVE)} - {*project.tree.folders(ARCHIVE)}):
        return True
    with contextlib.suppress(FlowError):
        return _work(Change(project, name)) < _work(Change(project.seen_through(other), name))
    return False


def _work(change: Change) -> set[str]:
    """A mark for each ticked task, and for each patch that has landed."""
    built = {key: each for key, each in change.receipts.items() if key.startswith((TASK_PREFIX, FIX_PREFIX))}
    ticked = [item.text for item in change.items if item.done]
    return {*ticked, *(mark for key, each in built.items() for mark in each.patches or [key])}


def _unexplained(tree: Tree, paths: Sequence[str]) -> list[str]:
    """The touched code for which no touched lock has a receipt, in the archive or in a finished cycle either."""
    landed: set[str] = set()
    for path in (each for each in paths if each.startswith(f"{CHANGES}/") and each.endswith(f"/{LOCK}")):
        with contextlib.suppress(FlowError):
            receipts = lock.parse(path, data) if (data := tree.read(path)) else {}
            landed.update(file for receipt in receipts.values() for file in receipt.files)
    return [path for path in paths if path not in landed and not path.startswith((f"{OPENSPEC}/", "../"))]
