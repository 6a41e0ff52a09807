"""Where a change's work is: its branch and its pull request. Learning that takes no assessment."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from dodo_flow.base.layout import LOCK
from dodo_flow.engine.shipping.branches import cycle_branch, is_pull_request, shipped_as
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.labels import labels_of
from dodo_flow.ops.team.scope import of_each
from dodo_flow.queue.outcomes import recorded
from dodo_flow.store import lock
from dodo_flow.workspace.git import Repository


class WorkPlace(Struct):
    id: str
    track: str = ""
    branch: str = ""
    commit: str = ""
    """Empty where the branch is not in this repository."""
    pull_request: int | None = None


class Branches:
    def __init__(self, project: Project) -> None:
        self._repository = project.repository

    @cached_property
    def current(self) -> str:
        return self._repository.branch().removeprefix("refs/heads/") if self._repository else ""

    @cached_property
    def tips(self) -> dict[str, str]:
        """Each branch's tip, by its name here or on a remote. A local branch wins over a remote one."""
        if self._repository is None:
            return {}
        tips = dict(_listed(self._repository))
        return tips | {"HEAD": self._repository.head()} if self.current == "HEAD" else tips

    def within(self, commit: str) -> set[tuple[str, str]]:
        """The name and tip of each branch that `commit` contains. The set is empty if the commit is not here."""
        return set(_listed(self._repository, f"--merged={commit}")) if self._repository and commit else set()


def places(project: Project, unreadable: list[str] | None = None) -> list[WorkPlace]:
    branches = Branches(project)
    return list(of_each(project, project.change_ids(), lambda change: place_of(change, branches), unreadable))


def place_of(change: Change, branches: Branches) -> WorkPlace:
    labels, own = labels_of(change), cycle_branch(change)
    branch = labels.branch or (own if own in branches.tips else branches.current)
    return WorkPlace(
        change.id,
        labels.track,
        branch,
        branches.tips.get(branch, ""),
        labels.pull_request or _opened(change, branches.tips.get(own, "")),
    )


def earlier_places(change: Change, branches: Branches) -> Iterator[WorkPlace]:
    """Where each finished cycle of the change was shipped."""
    for cycle in change.finished_cycles:
        path, branch = f"{change.cycle_folder(cycle)}/{LOCK}", cycle_branch(change, cycle)
        if (data := change.tree.read(path)) and (number := _number_in(shipped_as(lock.parse(path, data)))):
            yield WorkPlace(change.id, labels_of(change).track, branch, branches.tips.get(branch, ""), number)


def _listed(repository: Repository, *filters: str) -> list[tuple[str, str]]:
    """The name and tip of each branch, with those of remotes first."""
    options = ("--sort=-refname", "--format=%(refname) %(objectname)", *filters, "refs/heads", "refs/remotes")
    rows = (row.split(" ") for row in (repository.git.maybe("for-each-ref", *options) or "").split("\n") if row)
    return [(branch_name(ref), tip) for ref, tip in rows]


def branch_name(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _opened(change: Change, tip: str) -> int | None:
    """The pull request that shipping opened, or else the one that a run in this clone did."""
    repository, address = change.project.repository, shipped_as(change.receipts)
    if not address and tip and repository and (outcome := recorded(repository, change.id, tip)):
        address = outcome.reason
    return _number_in(address)


def _number_in(address: str) -> int | None:
    return int(address.rpartition("/")[2]) if is_pull_request(address) else None
