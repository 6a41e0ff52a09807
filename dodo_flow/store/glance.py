"""A look into the local folder without asking git where that is, which would take as long as all of `flow status`."""

from pathlib import Path

from dodo_flow.base.tree import top_of


def may_hold(root: Path, pattern: str) -> bool:
    """False only if no local folder of the repository has a file that matches. A linked worktree cannot tell."""
    top = top_of(root)
    return top is not None and ((top / ".git").is_file() or any((top / ".git").glob(f"flow*/{pattern}")))


def may_have_builds(root: Path) -> bool:
    return may_hold(root, "builds/*.lock")
