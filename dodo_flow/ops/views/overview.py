"""`flow status`: where each change of a project stands."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import Finding, FlowError
from dodo_flow.base.layout import CHANGES
from dodo_flow.base.tree import Tree
from dodo_flow.ops.openspec.items import has_lock
from dodo_flow.ops.views.fixes import FixStatus, fix_statuses
from dodo_flow.ops.views.judging import Judging
from dodo_flow.ops.views.status import ChangeStatus, Ticks, status_of
from dodo_flow.store.glance import may_have_builds, may_have_worktrees, named_on_remotes

if TYPE_CHECKING:
    from dodo_flow.graph.project import Project


class Overview(Struct):
    changes: list[ChangeStatus] = []
    all_ticked: list[str] = []
    """Unmanaged changes with nothing left open. flow asks nothing of them, so they were not assessed."""
    all_ticked_in_conflict: list[str] = []
    fixes: list[FixStatus] = []
    error: str = ""
    """Why none of the root could be read."""

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.all_ticked or self.fixes or self.error)


def overview(root: Path, name: str | None, *, fold: bool) -> Overview:
    """The status of the named change, or else of every change. `fold` only names those that are claimed done."""
    fold = fold and name is None
    with Judging(root, "status" if fold else "status-unfolded") as judging:
        if name is None:
            among, fold = None, fold and len(judging.change_ids()) > 1
            clashes = judging.get("clashes", dict[str, list[Finding]], partial(_clashes, judging.tree))
        elif name in judging.change_ids():
            among = [name]
            clashes = judging.get(f"clashes/{name}", dict[str, list[Finding]], partial(_clashes, judging.tree, among))
        else:
            from dodo_flow.graph.change import Change

            judging.stop_keeping()  # The project-wide targets read far more than any change does.
            among, clashes = [Change.of(judging.project, name).id], {}
        judge, on_failure = partial(_status, fold=fold), partial(_unreadable, judging.tree)
        found = _gathered(judging.of_changes(ChangeStatus | None, judge, on_failure, among), clashes)
    pushed = named_on_remotes(root, [each.id for each in found.changes])
    may_be_elsewhere = may_have_worktrees(root) or may_have_builds(root)
    for at, status in enumerate(found.changes):
        if (may_be_elsewhere or status.id in pushed) and not status.error:
            found.changes[at] = _furthest(judging.project, status, may_be_pushed=status.id in pushed)
    found.fixes = fix_statuses(root) if name is None else []
    return found


def _furthest(project: "Project", status: ChangeStatus, *, may_be_pushed: bool) -> ChangeStatus:
    """The status with what the checkout's files cannot tell: a build under way, and the work of `flow run`."""
    from dodo_flow.graph.change import Change
    from dodo_flow.graph.status.activity import under_way
    from dodo_flow.graph.status.freshness import Assessment
    from dodo_flow.ops.views.reading import as_it_stands

    here = Change(project, status.id)
    try:
        there = as_it_stands(here, may_be_pushed=may_be_pushed)
        if there is here and not under_way(project, status.id):
            return status
        return replace(status_of(Assessment(there)), conflicts=status.conflicts)
    except FlowError as error:
        return _unreadable(project.tree, status.id, error)


def _gathered(statuses: dict[str, ChangeStatus | None], clashes: dict[str, list[Finding]]) -> Overview:
    found = Overview()
    for name, status in statuses.items():
        if status is None:
            found.all_ticked.append(name)
            found.all_ticked_in_conflict += [name] if name in clashes else []
        else:
            status.conflicts[:0] = [] if status.error else map(str, clashes.get(name, []))
            found.changes.append(status)
    return found


def _status(project: "Project", name: str, *, fold: bool) -> ChangeStatus | None:
    """The change's status with its conflicts, or None for a change that is folded away."""
    from dodo_flow.graph.change import Change
    from dodo_flow.graph.conflicts import obstacles
    from dodo_flow.graph.status.freshness import Assessment

    change = Change(project, name)
    if fold and change.is_claimed_done:
        return None
    status = status_of(Assessment(change))
    status.conflicts = [] if change.abandoned else list(map(str, obstacles(project.tree, name)))
    return status


def _unreadable(tree: Tree, name: str, error: FlowError) -> ChangeStatus:
    """The status that stands in for a change that cannot be read, so that it hides no other."""
    return ChangeStatus(
        name, "", "unreadable", has_lock(tree, f"{CHANGES}/{name}"), False, Ticks(), [], error=str(error)
    )


def _clashes(tree: Tree, among: list[str] | None = None) -> dict[str, list[Finding]]:
    from dodo_flow.graph.conflicts import clashes

    return clashes(tree, among)
