"""Where things are in a project."""

import re
from pathlib import Path

from dodo_flow.base.tree import Tree, top_of

SETTINGS_FILE = "flow.yaml"
OPENSPEC = "openspec"
LESSONS = "openspec/lessons.md"
STANDING_ORDERS = "openspec/standing-orders.md"
SPECS = "openspec/specs"
CHANGES = "openspec/changes"
ARCHIVE = f"{CHANGES}/archive"
HANDOFFS = ".flow-work"
"""Holds the workspaces that `flow next` hands out."""

# In a change's folder.
LOCK = "flow.lock"
METADATA = ".openspec.yaml"
REQUEST = "request.md"
CONTRACT = "execution-contract.md"
FEEDBACK = "feedback.md"
DECISIONS = "decisions.jsonl"
BUG_REPORTS = "debugging.md"
IMPORTED = "source"
ABANDONED = "ABANDONED.md"
RECORDS = (LOCK, FEEDBACK, DECISIONS, METADATA)
"""The files in which flow records a change. No agent may write one."""

RESERVED_NAMES = {"archive": "the folder of archived changes", "project": "the project-wide targets"}
"""No new change may take one of these."""

OPENSPEC_MARKERS = (SPECS, CHANGES, "openspec/config.yaml", "openspec/config.yml")
"""A folder with one of these is a root."""
_ROOT_MARKERS = (*OPENSPEC_MARKERS, SETTINGS_FILE)


def find_project(start: Path | None = None) -> Path:
    """The project's root. From inside a handed-out workspace, that is the real project and not the copy."""
    start = (start or Path.cwd()).resolve()
    return find_root(next((folder.parent for folder in start.parents if folder.name == HANDOFFS), start))


def find_root(start: Path) -> Path:
    """The nearest folder, from `start` upwards, that holds a project or a repository; else `start`."""
    for folder in (start, *start.parents):
        if is_repository(folder) or any((folder / marker).exists() for marker in _ROOT_MARKERS):
            return folder
    return start


def is_repository(folder: Path) -> bool:
    return top_of(folder) == folder


def change_ids(tree: Tree) -> list[str]:
    return [name for name in tree.folders(CHANGES) if name != "archive" and not name.startswith(".")]


def can_name_a_change(name: str) -> bool:
    return name not in RESERVED_NAMES and bool(re.fullmatch(r"(?=.{1,200}\Z)[a-z0-9]+(-[a-z0-9]+)*", name))


def undated(archived: str) -> str:
    """A change's id, from the name of its folder in the archive."""
    return re.sub(r"^\d{4}-\d\d-\d\d-", "", archived)


def spec_files(tree: Tree, folder: str) -> dict[str, str]:
    """The path of each capability's `spec.md` below `folder`: the main specs, or a change's deltas."""
    found = {path[len(folder) + 1 : -len("/spec.md")]: path for path in tree.files(folder) if path.endswith("/spec.md")}
    return {name: path for name, path in found.items() if name and "/." not in f"/{name}"}
