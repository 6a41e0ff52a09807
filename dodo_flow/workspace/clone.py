"""A workspace's own `.git`, for the programs that run there. See gitrepository-layout(5)."""

import os
import re
import shutil
from functools import cached_property
from pathlib import Path

from dodo_flow.workspace import inventory
from dodo_flow.workspace.git import Repository

# Hooks such as secret scanners keep their rules in the repository's settings, so a workspace gets those too,
# less whatever leads to a remote or describes the user's own checkout.
_WITHHELD_SETTINGS = re.compile(
    r"(remote|branch|submodule|url|credential|https?|include|includeif|index|lfs|sendemail|github)\."
    r"|core\.(bare|worktree|hookspath|sparse|fsmonitor|splitindex|sshcommand)|extensions\.(?!objectformat)"
)
_LIST_REFS = ("for-each-ref", "--format=%(objectname) %(refname)")


class Clone:
    def __init__(self, repository: Repository, git_dir: Path) -> None:
        self._repository = repository
        self.git_dir = git_dir

    def make(self, head: str, index_file: Path) -> None:
        """Make the `.git` that `git clone --shared` would, with the tags, and with no remote and no branch."""
        git_dir, common_dir = self.git_dir, self._repository.common_dir
        inventory.remove(git_dir)
        (git_dir / "objects/info").mkdir(parents=True)
        (git_dir / "refs").mkdir()
        (git_dir / "objects/info/alternates").write_bytes(os.fsencode(common_dir / "objects") + b"\n")
        (git_dir / "config").write_bytes(self._settings)
        (git_dir / "packed-refs").write_bytes(self._tags)
        (git_dir / "HEAD").write_text(f"{head}\n")
        shutil.copy2(index_file, git_dir / "index")
        if (common_dir / "shallow").exists():
            shutil.copyfile(common_dir / "shallow", git_dir / "shallow")

    def stand_on(self, branch: str, head: str) -> None:
        """Put the clone on `branch` at the commit `head`, with the repository's branches, until the next `make`."""
        refs = self._repository.git(*_LIST_REFS, "refs/heads", "refs/remotes", "refs/tags")
        (self.git_dir / "packed-refs").write_bytes(refs)
        if branch != "HEAD":
            (self.git_dir / branch).parent.mkdir(parents=True, exist_ok=True)
            (self.git_dir / branch).write_text(f"{head}\n")
            (self.git_dir / "HEAD").write_bytes(os.fsencode(f"ref: {branch}\n"))

    @cached_property
    def _tags(self) -> bytes:
        return self._repository.batches.once(*_LIST_REFS, "refs/tags")

    @cached_property
    def _settings(self) -> bytes:
        lines = []
        listed = self._repository.batches.once("config", "--local", "--includes", "--list", "-z")
        for setting in os.fsdecode(listed).split("\0")[:-1]:
            key, has_value, value = setting.partition("\n")
            if not _WITHHELD_SETTINGS.match(key):
                section, _, rest = key.partition(".")
                subsection, _, name = rest.rpartition(".")
                header = f"{section} {_quoted(subsection)}" if subsection else section
                lines.append(f"[{header}]\n{name} = {_quoted(value) if has_value else 'true'}\n")
        return os.fsencode("".join(lines))


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
