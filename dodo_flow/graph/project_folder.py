"""Where a project is on this machine: its folder, the repository around it, and flow's local folder."""

import contextlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.user_folders import cache_folder

if TYPE_CHECKING:
    from dodo_flow.store.local import LocalFolder
    from dodo_flow.workspace.git import Repository


class ProjectFolder:
    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def repository(self) -> "Repository | None":
        """The repository, or None, also where git is absent or distrusts the folder. Reading needs no git."""
        with contextlib.suppress(FlowError):
            return self._ask_git()
        return None

    def refuse_if_git_fails(self) -> None:
        """Raise git's error, if it has one. A writer would otherwise miss the repository's locks and history."""
        if self.repository is None:
            self._ask_git()

    def _ask_git(self) -> "Repository | None":
        from dodo_flow.workspace.git import Repository

        return Repository.around(self.root)

    @property
    def has_asked_git(self) -> bool:
        """Whether git has been asked through this object, also for the local folder."""
        return "repository" in vars(self)

    def require_repository(self) -> "Repository":
        self.refuse_if_git_fails()
        if self.repository is None:
            fix = "Run: git init && git add -A && git commit -m Start"
            raise UsageError(f"{self.root} is not in a git repository, and flow builds with git", fix)
        return self.repository

    @cached_property
    def local(self) -> "LocalFolder":
        from dodo_flow.store.local import LocalFolder

        if (repository := self.repository) is None:
            return LocalFolder(cache_folder(self.root) / "local", cache_folder(self.root) / "local")
        name = f"flow-{quote(repository.prefix.rstrip('/'), safe='')}" if repository.prefix else "flow"
        return LocalFolder(repository.common_dir / name, repository.git_dir / name)
