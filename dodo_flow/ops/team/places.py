"""Where a change's work is: its branch and its pull request. Learning that takes no assessment."""

import re
from functools import cached_property

from msgspec import Struct

from dodo_flow.engine.shipping.branches import shipping_branch
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.labels import labels_of
from dodo_flow.ops.team.scope import of_each
from dodo_flow.workspace.git import Repository

_ADDRESS = re.compile(r"https?://\S+/(?:pull|merge_requests)/(\d+)")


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
    labels, own = labels_of(change), shipping_branch(change)
    branch = labels.branch or (own if own in branches.tips else branches.current)
    return WorkPlace(
        change.id, labels.track, branch, branches.tips.get(branch, ""), labels.pull_request or _opened(change)
    )


def _listed(repository: Repository, *filters: str) -> list[tuple[str, str]]:
    """The name and tip of each branch, with those of remotes first."""
    options = ("--sort=-refname", "--format=%(refname) %(objectname)", *filters, "refs/heads", "refs/remotes")
    rows = (row.split(" ") for row in (repository.git.maybe("for-each-ref", *options) or "").split("\n") if row)
    return [(branch_name(ref), tip) for ref, tip in rows]


def branch_name(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _opened(change: Change) -> int | None:
    """The pull request that shipping opened."""
    addresses = filter(None, (_ADDRESS.fullmatch(receipt.answer) for receipt in change.receipts.values()))
    return next((int(address[1]) for address in addresses), None)
