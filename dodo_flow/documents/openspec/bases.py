"""`flow.bases.yaml`: main requirements as they stood before an archive moved them under an active change.

It is committed with the change, so that its edits can be merged later with no git history and no receipt.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.spec import read_spec
from dodo_flow.documents.openspec.yaml_files import open_yaml

BASES = "flow.bases.yaml"

# By capability and requirement, oldest first.
Bases = dict[str, dict[str, list[str]]]

_HEADER = "# Written by `flow archive`: what these requirements said before another change altered them.\n"


class _File(Struct, forbid_unknown_fields=True):
    version: Literal["1"]
    # Lines rather than one text, so that the file reads well and its diffs are small.
    bases: dict[str, dict[str, list[list[str]]]]


def read_bases(tree: Tree, change_dir: str) -> Bases:
    path = f"{change_dir}/{BASES}"
    if (file := open_yaml(tree, path)) is None:
        return {}
    bases = {
        capability: {name: ["\n".join(lines) for lines in versions] for name, versions in named.items()}
        for capability, named in file.require(_File).bases.items()
    }
    texts = (text for named in bases.values() for versions in named.values() for text in versions)
    if not all(read_spec(f"## Requirements\n{text}").requirements for text in texts):
        raise UnreadableError(Finding(path, 1, "a base has no requirement header", "Restore the file from git."))
    return bases


def write_bases(bases: Mapping[str, Mapping[str, Sequence[str]]]) -> bytes:
    from dodo_flow.base.yaml_file import dump

    lines = {
        capability: {name: [text.split("\n") for text in versions] for name, versions in named.items()}
        for capability, named in bases.items()
    }
    return (_HEADER + dump({"version": 1, "bases": lines})).encode()
