"""The changes that must be merged before this one is built."""

import re

from msgspec import Struct

from dodo_flow.base.layout import ARCHIVE, CHANGES, METADATA, change_ids, undated
from dodo_flow.base.settings.workflow_language import OneOrMore, as_list
from dodo_flow.base.tree import Tree
from dodo_flow.base.yaml_file import YamlFile
from dodo_flow.documents.markdown.front_matter import front_matter
from dodo_flow.documents.markdown.structure import LIST_MARKER, section

_LISTED = re.compile(rf"(?m)^[ \t]*{LIST_MARKER}[ \t]+[\[`*]*([\w.-]+)[`*]*(?:\]|:|[ \t]*$|[ \t]+[-–—(])")


class _Declared(Struct):
    dependencies: OneOrMore = []


def read_dependencies(tree: Tree, change_dir: str) -> list[str]:
    """The ids that `.openspec.yaml` and the proposal name. Both count, since a proposal need not repeat the former."""
    metadata, proposal = f"{change_dir}/{METADATA}", f"{change_dir}/proposal.md"
    text = tree.text(proposal) or ""
    proposed = _declared(front_matter(proposal, text)) or _listed(tree, text)
    return list(dict.fromkeys([*_declared(YamlFile(metadata, tree.text(metadata) or "")), *proposed]))


def read_parent(tree: Tree, change_dir: str) -> str | None:
    """The change whose plan created this one."""
    path = f"{change_dir}/{METADATA}"
    data = YamlFile(path, tree.text(path) or "").data
    return str(data["parent"]) if isinstance(data, dict) and "parent" in data else None


def change_folders(tree: Tree) -> dict[str, str]:
    """The folder of every change, active or archived, by its id."""
    archived = {undated(name): f"{ARCHIVE}/{name}" for name in tree.folders(ARCHIVE)}
    return archived | {name: f"{CHANGES}/{name}" for name in change_ids(tree)}


def _declared(file: YamlFile | None) -> list[str]:
    """The `dependencies` of a YAML file. An unreadable list is refused, or the change would be built too early."""
    return as_list(file.require(_Declared).dependencies) if file and isinstance(file.data, dict) else []


def _listed(tree: Tree, proposal: str) -> list[str]:
    """The active changes listed under the proposal's Dependencies. Any other name there is a library."""
    names = _LISTED.findall(section(proposal, "Dependencies") or "")
    active = set(change_ids(tree)) if names else set()
    return [name for name in names if name in active]
