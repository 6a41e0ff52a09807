"""Asking a root and the roots below it the same question, and joining the answers in one report."""

import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from dodo_flow.base.errors import Finding, FlowError
from dodo_flow.base.layout import OPENSPEC
from dodo_flow.ops.roots.discovery import roots_below

if TYPE_CHECKING:
    from dodo_flow.ops.check.results import Judged
    from dodo_flow.ops.openspec.validate import Verdict

Item = TypeVar("Item", "Judged", "Verdict")


def in_each_root(root: Path, judge: Callable[[Path], list[Item]]) -> list[Item]:
    """`judge`'s items for `root`, and for each root below, where an id is `folder:id` and paths start at `root`."""
    below = roots_below(root)
    items = judge(root) if not below or (root / OPENSPEC).is_dir() else []
    for folder in below:
        try:
            found = judge(root / folder)
        except FlowError as error:
            error.message, error.findings = f"In {folder}: {error.message}", _moved(error.findings, folder)
            raise
        items += [replace(each, id=f"{folder}:{each.id}", findings=_moved(each.findings, folder)) for each in found]
    return items


def _moved(findings: list[Finding], folder: str) -> list[Finding]:
    """A remedy's paths and commands are for its own root, so the remedy names that root."""
    return [
        replace(each, path=posixpath.normpath(posixpath.join(folder, each.path)), remedy=f"In {folder}: {each.remedy}")
        for each in findings
    ]
