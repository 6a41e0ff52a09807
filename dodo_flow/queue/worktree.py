"""A change's branch, and the linked worktree in which it is built.

A linked worktree shares the local folder, so what was paid for in it outlives it. Agents never see it: they work in
the same disposable clones as for any build.
"""

import contextlib
import os
import shlex
import shutil
import threading
import uuid
from pathlib import Path

from dodo_flow.base import mutex
from dodo_flow.base.errors import UsageError, WaitingError
from dodo_flow.base.files import write_atomically
from dodo_flow.engine.shipping.branches import branch_of, root_suffix, worktrees_folder
from dodo_flow.graph.project import Project
from dodo_flow.queue.outcomes import forget, record_ref, tip_of
from dodo_flow.store.glance import git_folder
from dodo_flow.workspace.git import MADE_FOR, GitError, GitProgram, Repository

FAST_FORWARD = ("merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
"""It only moves a branch and its checkout, whatever `branch.<name>.mergeOptions` says, and overwrites nothing."""

# Hooks that follow a checkout, and housekeeping, are for the user's own.
_QUIETLY = ("core.hooksPath=/dev/null", "gc.auto=0", "maintenance.auto=false")
_DISCARDED = ".discarded-"


def sweep(project: Project) -> None:
    """Finish deleting what a killed owner had discarded."""
    for folder in worktrees_folder(project).glob(f"{_DISCARDED}*"):
        _delete_in_the_background(folder)


def _delete_in_the_background(folder: Path) -> None:
    threading.Thread(target=shutil.rmtree, args=[folder, True], daemon=False).start()


class Worktree:
    def __init__(self, project: Project, change: str) -> None:
        self._project = project
        self._repository = repository = project.require_repository()
        self._git = GitProgram(repository.top, options=_QUIETLY)
        self.change = change
        self.branch = branch_of(project, change)
        self.ref = f"refs/heads/{self.branch}"
        self._fetched = f"refs/flow/fetched/{change}{root_suffix(repository)}"
        """The remote's copy of the branch, as flow last saw it."""
        self.top = worktrees_folder(project).resolve() / change / repository.top.name
        self.root = self.top / repository.prefix

    @property
    def tip(self) -> str:
        return tip_of(self._repository, self.ref)

    @property
    def exists(self) -> bool:
        """Whether git's record leads back to this folder. The cache outlives a repository that is cloned again."""
        try:
            record = git_folder(self.top)
            return (record / os.fsdecode((record / "gitdir").read_bytes()).rstrip("\n")).samefile(self.top / ".git")
        except OSError:
            return False

    def open(self, start: str) -> Project:
        """Make the worktree if need be, and return its project. A new branch begins at the commit `start`."""
        with self._listing_worktrees():
            if not self.exists:
                self._add(start)
        repository = Repository.around(self.top)
        assert repository is not None
        if repository.branch() != self.ref:
            raise UsageError(f"{self.top} is no longer on {self.branch}", f"There, run: git switch {self.branch}")
        write_atomically(repository.git_dir / MADE_FOR, os.fsencode(self._project.root))
        return self.project()

    def project(self) -> Project:
        """The worktree's project, with its settings read anew, since the base may have brought others."""
        return Project.at(self.root)

    def move_to(self, commit: str) -> None:
        """Fast-forward the branch. git refuses if that would overwrite a file that is not committed."""
        GitProgram(self.top, options=_QUIETLY)(*FAST_FORWARD, commit)

    def contains(self, commit: str, *, within: str | None = None) -> bool:
        return self._git.maybe("merge-base", "--is-ancestor", commit, within or self.ref) is not None

    def take_up(self, remote: str, start: str) -> Project:
        """Open the worktree, with whatever the remote's copy of its branch has gained."""
        has_nothing_new = self.contains(self.ref, within=self._fetched)
        theirs = self._fetch(remote)
        self.open(theirs or start)
        if theirs and not self.contains(theirs):
            if self.contains(self.ref, within=theirs):
                self.move_to(theirs)
            elif has_nothing_new:  # Someone has rebased the branch, or amended it.
                GitProgram(self.top, options=_QUIETLY)("reset", "--quiet", "--keep", theirs)
            else:
                self._merge(theirs, remote)
        return self.project()

    def note_pushed(self, remote: str) -> None:
        """Also make the branch track its copy, so that a person who fixes it by hand can pull and push."""
        self._git("update-ref", self._fetched, self.ref)
        if self._git.maybe("config", f"branch.{self.branch}.remote") is None:
            # It fails in a clone of a single branch, which tracks no other.
            self._git.maybe("branch", "--quiet", f"--set-upstream-to={remote}/{self.branch}", "--", self.branch)

    def _merge(self, theirs: str, remote: str) -> None:
        """Merge what someone pushed while work went on here. A conflict between the two is left to a person."""
        merge = ("merge", "--no-edit", "--no-ff", "--no-squash", "--commit", "--no-autostash", theirs)
        is_clean = self._git.maybe("merge-tree", "--write-tree", self.ref, theirs) is not None
        if not is_clean or GitProgram(self.top, options=_QUIETLY).maybe(*merge) is None:
            by_hand = shlex.join(["git", "-C", str(self.top), "merge", theirs])
            raise WaitingError(
                f"{self.branch} has commits here that conflict with those on {remote}", f"Run: {by_hand}"
            )

    def _fetch(self, remote: str) -> str:
        """Fetch the remote's copy of the branch with its last outcome, and return its tip, or ""."""
        theirs, record = self._fetched, record_ref(self._repository, self.change)
        wanted = {self.ref: theirs, record: record}
        listed = self._repository.git("ls-remote", "--", remote, *wanted, terminal=True).decode().split()
        if self.ref not in listed:
            return ""
        refspecs = (f"+{name}:{here}" for name, here in wanted.items() if name in listed)
        with self._listing_worktrees():
            self._git("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote, *refspecs, terminal=True)
        return tip_of(self._repository, theirs)

    def remove(self, base: str) -> None:
        """Remove a merged change's worktree and branch. Uncommitted work stays, as do commits that the base lacks."""
        tip = self.tip
        with contextlib.suppress(GitError, OSError), self._listing_worktrees():
            if not self._discard():
                return
            if tip and self.contains(tip, within=base):
                self._git("branch", "--quiet", "-D", "--", self.branch)
            self._git("update-ref", "-d", self._fetched)
            forget(self._repository, self.change)
            # Last, since it is what tells the next owner that there is clearing up to finish.
            self.top.parent.rmdir()

    def release(self) -> None:
        """Remove the worktree alone, since git lets no one else check out a branch that a worktree holds."""
        with contextlib.suppress(GitError, OSError), self._listing_worktrees():
            self._discard()

    def _discard(self) -> bool:
        """Delete the worktree. Return False, and leave it, if it has work that the branch lacks."""
        if self.exists:
            there = GitProgram(self.top)
            if there("status", "--porcelain", "--untracked-files=all") or there.line("rev-parse", "HEAD") != self.tip:
                return False
            # Deleting a large tree takes seconds, and the changes that depend on this one are waiting.
            _delete_in_the_background(self.top.rename(self.top.parent.with_name(_DISCARDED + uuid.uuid4().hex)))
        self._git.maybe("worktree", "remove", str(self.top))
        return True

    def _add(self, start: str) -> None:
        if self._git.maybe("check-ref-format", "--branch", self.branch) is None:
            raise UsageError(f"'{self.branch}' cannot name a branch", "Rename the change, or correct git.branch.")
        self.top.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if self.top.exists():
            # git no longer knows it, but someone may have worked in it.
            self.top.rename(self.top.parent.with_name(f".orphaned-{self.change}-{uuid.uuid4().hex[:8]}"))
        # If the cache was cleared, git still lists this worktree.
        self._git.maybe("worktree", "remove", str(self.top))
        source = [str(self.top), self.branch] if self.tip else ["--no-track", "-b", self.branch, str(self.top), start]
        self._git("worktree", "add", "--quiet", *source)

    def _listing_worktrees(self) -> contextlib.AbstractContextManager[object]:
        """A lock, since a git command that lists worktrees fails on one that another is halfway through making."""
        return mutex.held(self._project.local.path / "worktrees.lock")
