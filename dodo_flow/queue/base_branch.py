"""The branch that changes are merged into: the one that the user had checked out when the owner began.

A change that is pushed is merged on the remote, so there the remote's copy of that branch is the one that counts.
"""

import shlex
import threading
from collections.abc import Sequence

from dodo_flow.base.errors import UsageError
from dodo_flow.base.layout import CHANGES, OPENSPEC, undated
from dodo_flow.base.settings.loading import files_that_apply
from dodo_flow.base.tree import Checkout
from dodo_flow.engine.shipping.branches import branch_of
from dodo_flow.graph.project import Project
from dodo_flow.queue.options import RunOptions
from dodo_flow.queue.outcomes import (
    ParkedError,
    RunOutcome,
    archive_folders,
    changes_in,
    is_merged,
    tip_of,
    uncommitted_in,
)
from dodo_flow.queue.state import Blocker
from dodo_flow.queue.worktree import FAST_FORWARD
from dodo_flow.workspace import index
from dodo_flow.workspace.code_host import CodeHost
from dodo_flow.workspace.git import GitError, Repository, literal, require_version
from dodo_flow.workspace.remotes import pull_remote

_LEAST_GIT = (2, 38)  # For `merge-tree --write-tree`.
_DEFAULT_BRANCH = "refs/flow/default-branch"
_CONFIGS = (f"{OPENSPEC}/config.yaml", f"{OPENSPEC}/config.yml")


class UncleanCheckoutError(ParkedError):
    """The user's checkout holds up a merge. flow sees by itself when the obstacle has gone."""


class Base:
    def __init__(self, project: Project, options: RunOptions) -> None:
        self._repository = repository = project.require_repository()
        require_version(_LEAST_GIT)
        repository.head()
        self.person = repository.identity()
        self.ref = repository.branch()
        self.name = self.ref.removeprefix("refs/heads/")
        self.ending = options.ending_in(project)
        self._again = options.again
        self._remote = self._remote_that_counts()
        self.turn = threading.Lock()
        """Held by the one change that is being merged."""
        self._checkout = threading.Lock()
        """Keeps flow from taking its own half-finished update of the checkout for the user's work."""

    @property
    def tip(self) -> str:
        """The commit that a change must fit."""
        return (self._remote and tip_of(self._repository, self._upstream)) or self.local_tip

    @property
    def local_tip(self) -> str:
        return tip_of(self._repository, self.ref)

    @property
    def _upstream(self) -> str:
        return _DEFAULT_BRANCH if self.ref == "HEAD" else f"refs/remotes/{self._remote}/{self.name}"

    def fetch(self) -> None:
        """Learn where the remote's copy is. Without one, a push fits the local base; a pull request cannot."""
        git, self._remote = self._repository.git, self._remote_that_counts()
        if not self._remote:
            return
        if not git("ls-remote", "--", self._remote, self.ref, terminal=True):
            if self.ending == "push":
                self._remote = ""
                return
            push = shlex.join(["git", "push", self._remote, self.name])
            fix = f"Switch to the branch that they are for, or run: {push}"
            raise UsageError(f"Pull requests would go into {self.name}, which {self._remote} does not have", fix)
        options = ("--quiet", "--no-tags", "--no-write-fetch-head")
        git("fetch", *options, "--", self._remote, f"+{self.ref}:{self._upstream}", terminal=True)

    def _remote_that_counts(self) -> str:
        if self.ending == "pull-request":
            return CodeHost(self._repository).upstream.name
        return pull_remote(self._repository).name if self.ending == "push" and self.ref != "HEAD" else ""

    def merged_changes(self) -> set[str]:
        return changes_in(self._repository, self.ref)[1] | self._merged_upstream_only()

    def merged(self, change: str) -> RunOutcome | None:
        if is_merged(self._repository, change, self.ref):
            return RunOutcome("merged")
        if change in self._merged_upstream_only():
            return RunOutcome("merged", f"It is on {self._remote}/{self.name}. Run: git pull")
        return None

    def has_unpushed(self, change: str, branch: str) -> bool:
        """Whether the user has commits that the remote and `branch` both lack.

        For a pull request, only those to the change's plan or the settings count, as others would clutter its review.
        """
        needed = needed_by(change, self._repository) if self.ending == "pull-request" else []
        paths = literal(self._repository.prefix + path for path in needed)
        unpushed = ("rev-list", "-1", self.ref, "--not", self.tip, branch, "--", *paths)
        return bool(self._remote and self._repository.git.line(*unpushed))

    def without_other_plans(self, change: str, commit: str) -> str | None:
        """The commit's tree, less the user's unpushed work on other changes' plans, or None if it has none.

        Each such plan goes out in its own pull request. A copy in this one would bring it back after its archive.
        """
        repository, folder = self._repository, f"{self._repository.prefix}{CHANGES}/"
        fork = self._remote and repository.git.maybe("merge-base", self.tip, self.ref)
        others = {
            each.path: each.before
            for each in (repository.differences(fork, self.ref) if fork else [])
            if each.path.startswith(folder) and each.path.removeprefix(folder).split("/")[0] not in (change, "archive")
        }
        return index.tree_with(repository, commit, others) if others else None

    def _merged_upstream_only(self) -> set[str]:
        """A folder that both archives have is an earlier change, whose name an unpushed plan may have taken."""
        if not self._remote or (tip := self.tip) == self.local_tip:
            return set()
        new = archive_folders(self._repository, tip) - archive_folders(self._repository, self.ref)
        return changes_in(self._repository, tip)[1] & {*new, *map(undated, new)}

    def require_committed(self, change: str) -> None:
        """Park a change whose files are not committed: a worktree lacks them, and flow does not commit for the user."""
        if paths := self._uncommitted(needed_by(change, self._repository)):
            clears = f"Commit them, then run: {self._again(change)}"
            raise ParkedError("waiting", f"Not committed: {_listed(paths)}", Blocker(self.person, clears, "plan"))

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
        clears = f"Leave your checkout clean and on {self.name}, then run: {self._again(change)}"
        return Blocker(self.person, clears, "checkout")

    def _uncommitted(self, within: Sequence[str] = ()) -> list[str]:
        with self._checkout:
            return uncommitted_in(self._repository, within)


def refuse_own_branch(project: Project, change: str) -> None:
    """Refuse to take a change's own branch for the base. Archived there, the change would look merged."""
    if project.require_repository().branch() == f"refs/heads/{(branch := branch_of(project, change))}":
        raise UsageError(f"Your checkout is on {branch}, this change's own branch", "Switch to the base.")


def needed_by(change: str, repository: Repository) -> list[str]:
    """The paths that must be committed before the change can be run."""
    settings = files_that_apply(Checkout(repository.top / repository.prefix))
    return [*settings, *_CONFIGS, f"{CHANGES}/{change}"]


def _listed(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (", ..." if len(paths) > 5 else "")
