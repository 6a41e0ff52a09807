"""The texts that a change's deltas were written against, as far as committed files tell with no git history.

They are in the records of the archives that moved a requirement under the change, and in the change's own
`flow.bases.yaml`, where `flow reopen` puts any that would otherwise be lost.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.layout import LOCK, SPECS, spec_files
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.delta import readable_delta
from dodo_flow.documents.openspec.replaced import namesakes, records_of
from dodo_flow.documents.openspec.spec import Requirement, read_spec
from dodo_flow.documents.openspec.yaml_files import open_yaml

BASES = "flow.bases.yaml"

# By capability and requirement, oldest first.
Bases = dict[str, dict[str, list[str]]]

_HEADER = "# Written by flow: what these requirements said before another change altered them.\n"


class _File(Struct, forbid_unknown_fields=True):
    version: Literal["1"]
    # Lines rather than one text, so that the file reads well and its diffs are small.
    bases: dict[str, dict[str, list[list[str]]]]


def recorded_bases(tree: Tree, change_dir: str) -> Bases:
    """The bases in the change's own file, and those that archives have kept for the change."""
    bases, change_id = read_bases(tree, change_dir), change_dir.rpartition("/")[2]
    for capability, path in spec_files(tree, f"{change_dir}/specs").items():
        delta = readable_delta(tree, path)
        for record in records_of(tree, capability) if delta.modified or delta.removed else ():
            awaited = {name: each[change_id] for name, each in record.waiting.items() if change_id in each}
            for block in record.earlier_requirements() if awaited else ():
                if awaited.get(block.name) == namesakes(tree, change_id):
                    bases.setdefault(capability, {}).setdefault(block.name, []).append(block.text)
    return bases


def likely_bases(tree: Tree, change_dir: str) -> Bases:
    """`recorded_bases`, and for a change with no receipts to ask, the replaced texts that explain a lacking scenario.

    Such a change may have been on another branch when the text was replaced, where no archive could see it. This
    is a guess, which is good enough to validate by but not to archive by.
    """
    bases = recorded_bases(tree, change_dir)
    for capability, path in spec_files(tree, f"{change_dir}/specs").items():
        modified = readable_delta(tree, path).modified
        # The lock is not read, so that a review of the deltas outlasts each receipt that a build adds.
        earlier = replaced_requirements(tree, capability) if modified and LOCK not in tree.listing(change_dir) else []
        spec = read_spec((tree.text(f"{SPECS}/{capability}/spec.md") or "") if earlier else "")
        for block in (each for each in modified if each.name in spec.by_name):
            older = [each.text for each in earlier if each.name == block.name and _has_scenarios_of(block, each)]
            if older and not _has_scenarios_of(block, spec.by_name[block.name]):
                bases.setdefault(capability, {}).setdefault(block.name, older)
    return bases


def replaced_requirements(tree: Tree, capability: str) -> list[Requirement]:
    return [block for record in records_of(tree, capability) for block in record.earlier_requirements()]


def _has_scenarios_of(block: Requirement, other: Requirement) -> bool:
    return {each.name for each in other.scenarios} <= {each.name for each in block.scenarios}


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
