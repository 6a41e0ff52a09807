"""The branch that changes are merged into: the one that the user had checked out when the owner began."""

import threading
from collections.abc import Sequence

from dodo_flow.base.layout import CHANGES, OPENSPEC
from dodo_flow.base.settings.shape import SETTINGS_FILE
from dodo_flow.graph.project import Project
from dodo_flow.queue.outcomes import ParkedError, changes_in, tip_of, uncommitted_in
from dodo_flow.queue.state import Blocker
from dodo_flow.queue.worktree import FAST_FORWARD
from dodo_flow.workspace.git import GitError, require_version

_LEAST_GIT = (2, 38)  # For `merge-tree --write-tree`.
_SETTINGS = (SETTINGS_FILE, f"{OPENSPEC}/config.yaml", f"{OPENSPEC}/config.yml")


class UncleanCheckoutError(ParkedError):
    """The user's checkout holds up a merge. flow sees by itself when the obstacle has gone."""


class Base:
    def __init__(self, project: Project) -> None:
        self._repository = repository = project.require_repository()
        require_version(_LEAST_GIT)
        repository.head()
        self.person = repository.identity()
        self.ref = repository.branch()
        self.name = self.ref.removeprefix("refs/heads/")
        self.turn = threading.Lock()
        """Held by the one change that is being merged."""
        self._checkout = threading.Lock()
        """Keeps flow from taking its own half-finished update of the checkout for the user's work."""

    @property
    def tip(self) -> str:
        return tip_of(self._repository, self.ref)

    def merged_changes(self) -> set[str]:
        return changes_in(self._repository, self.ref)[1]

    def require_committed(self, change: str) -> None:
        """Park a change whose files are not committed: a worktree lacks them, and flow does not commit for the user."""
        if paths := self._uncommitted(needed_by(change)):
            clears = f"Commit them, then run: flow run {change}"
            raise ParkedError("waiting", f"Not committed: {_listed(paths)}", Blocker(self.person, clears))

    def obstacle(self, change: str = "") -> str:
        """Why no merge can be made now, or "". Uncommitted work on the plans of other changes is no obstacle."""
        if operation := self._repository.operation():
            return f"A git {operation} is under way in your checkout"
        if self._repository.branch() != self.ref:
            return f"Your checkout is no longer on {self.name}"
        own = f"{CHANGES}/{change}/"
        paths = [
            path
            for path in self._uncommitted()
            if not path.startswith(f"{CHANGES}/") or (change and path.startswith(own))
        ]
        return f"Your checkout has uncommitted work: {_listed(paths)}" if paths else ""

    def require_clean(self, change: str) -> None:
        if reason := self.obstacle(change):
            raise UncleanCheckoutError("merge_wait", reason, self._until_clean(change))

    def advance(self, change: str, proven_on: str, merge: str) -> bool:
        """Move the branch and the checkout to the commit `merge`. False if someone has committed meanwhile."""
        self.require_clean(change)
        if self.tip != proven_on:
            return False
        try:
            with self._checkout:
                self._repository.git(*FAST_FORWARD, merge)
        except GitError as error:
            if self.tip != proven_on:
                return False
            reason = f"git would not update your checkout\n{error.stderr.strip()}"
            raise ParkedError("merge_wait", reason, self._until_clean(change)) from None
        return True

    def _until_clean(self, change: str) -> Blocker:
        return Blocker(self.person, f"Leave your checkout clean and on {self.name}, then run: flow run {change}")

    def _uncommitted(self, within: Sequence[str] = ()) -> list[str]:
        with self._checkout:
            return uncommitted_in(self._repository, within)


def needed_by(change: str) -> list[str]:
    """The paths that must be committed before the change can be run."""
    return [*_SETTINGS, f"{CHANGES}/{change}"]


def _listed(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (", ..." if len(paths) > 5 else "")
