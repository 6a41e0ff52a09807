"""Looks into git's folder without asking git, which would take as long as all of `flow status`."""

import os
from collections.abc import Collection
from pathlib import Path

from dodo_flow.base.tree import top_of


def git_folder(top: Path) -> Path:
    """In a linked worktree or a submodule, `.git` is a file that names git's folder. See gitrepository-layout(5)."""
    git = top / ".git"
    return top / os.fsdecode(git.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n") if git.is_file() else git


def may_have_worktrees(root: Path) -> bool:
    return any((each / ".git").is_file() or (each / ".git/worktrees").is_dir() for each in (root, *root.parents))


def may_hold(root: Path, pattern: str) -> bool:
    """False only if no local folder of the repository has a file that matches. A linked worktree cannot tell."""
    top = top_of(root)
    return top is not None and ((top / ".git").is_file() or any((top / ".git").glob(f"flow*/{pattern}")))


def may_have_builds(root: Path) -> bool:
    return may_hold(root, "builds/*.lock")


def named_on_remotes(root: Path, names: Collection[str]) -> set[str]:
    """Those of `names` that may be part of a remote branch's name: all, where git does not keep refs as plain files."""
    if (top := top_of(root)) is None:
        return set()
    git = top / ".git"
    if git.is_file() or (git / "reftable").exists():
        return set(names)
    packed = (git / "packed-refs").read_bytes().splitlines() if (git / "packed-refs").exists() else []
    refs = [os.fsdecode(each).partition(" refs/remotes/")[2] for each in packed]
    listed = "\n".join([*refs, *(each.name for each in (git / "refs/remotes").rglob("*"))])
    return {name for name in names if name in listed}
