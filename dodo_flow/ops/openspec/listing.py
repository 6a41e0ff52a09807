"""`flow list`: the active changes with their progress, or the main specs with their sizes."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.layout import CHANGES, SPECS, change_ids, spec_files
from dodo_flow.base.tree import Tree
from dodo_flow.documents.markdown.structure import outline
from dodo_flow.documents.openspec.change_folder import ChangeFolders
from dodo_flow.documents.openspec.spec import entries, purpose_of
from dodo_flow.ops.openspec.items import alphabetical, wrapper_fault


class ChangeRow(Struct, rename="camel", omit_defaults=True):
    name: str
    completed_tasks: int
    total_tasks: int
    last_modified: str
    status: Literal["no-tasks", "in-progress", "complete"]
    nested: list[str] = []


class SpecRow(Struct, rename="camel"):
    id: str
    requirement_count: int


class Notice(Struct, omit_defaults=True):
    """Something that makes a row's figures mean less than they seem to."""

    code: str
    name: str
    message: str
    nested: list[str] = []


def list_changes(root: Path, tree: Tree, *, by_name: bool) -> tuple[list[ChangeRow], list[Notice]]:
    folders = ChangeFolders(tree)
    rows, notices = [], []
    for name in sorted(change_ids(tree), key=alphabetical):
        change_dir = f"{CHANGES}/{name}"
        try:
            done, total = folders.progress(change_dir)
        except UnreadableError as error:
            done = total = 0
            notices.append(_unreadable(name, error.finding))
        row = ChangeRow(name, done, total, _last_modified(root, tree, change_dir), "no-tasks")
        if total:
            row.status = "complete" if done == total else "in-progress"
        if nested := folders.nested(change_dir):
            row.nested = [path.removeprefix(f"{CHANGES}/") for path in nested]
            notices.append(Notice("nested_change_directory", name, str(wrapper_fault(change_dir, nested)), row.nested))
        rows.append(row)
    return rows if by_name else sorted(rows, key=lambda row: row.last_modified, reverse=True), notices


def list_specs(tree: Tree) -> tuple[list[SpecRow], list[Notice]]:
    rows, notices = [], []
    for name, path in spec_files(tree, SPECS).items():
        try:
            document = outline(tree.text(path) or "")
        except UnreadableError as error:
            document = outline("")
            notices.append(_unreadable(name, error.finding))
        rows.append(SpecRow(name, len(entries(document) or []) if purpose_of(document) else 0))
    return sorted(rows, key=lambda row: alphabetical(row.id)), notices


def _unreadable(name: str, finding: Finding) -> Notice:
    return Notice("unreadable_file", name, str(finding))


def _last_modified(root: Path, tree: Tree, change_dir: str) -> str:
    newest = max(os.stat(f"{root}/{path}").st_mtime for path in tree.files(change_dir) or [change_dir])
    return datetime.fromtimestamp(round(newest, 3), UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
