"""Making the record of what an archive replaces."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from dodo_flow.base.layout import CHANGES
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.delta import Delta, readable_delta
from dodo_flow.documents.openspec.merge import BaseEvidence
from dodo_flow.documents.openspec.merge_block import same_requirement
from dodo_flow.documents.openspec.merge_trial import DeltaTrial
from dodo_flow.documents.openspec.replaced import (
    REPLACED,
    ArchiveRecord,
    ProofSwap,
    SpecRecord,
    namesakes,
    write_record,
)
from dodo_flow.documents.openspec.spec_parts import Swap, label, parts_of, swaps_between
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive.bases import claimed_by
from dodo_flow.store import proof_lock
from dodo_flow.store.journal import Edit


def record_edit(
    project: Project,
    change_id: str,
    trials: Sequence[DeltaTrial],
    evidence: Mapping[str, BaseEvidence],
    proof_edits: Sequence[Edit],
) -> Edit:
    """The edit that puts the record in the change's folder, given all else that the archive does."""
    specs = {
        trial.capability: SpecRecord(
            undo=swaps_that_undo(trial.target, trial.before, trial.after(), trial.delta),
            bases=dict(_older_bases(trial, evidence[trial.capability])),
            waiting=_waiting(project, change_id, trial),
        )
        for trial in trials
    }
    attributes = None
    for edit in proof_edits:
        if edit.path == proof_lock.ATTRIBUTES:
            old, new = ((data or b"").decode(errors="replace") for data in (edit.after, edit.before))
            attributes = Swap(edit.path, old, new)
        else:
            capability = edit.path.partition("/specs/")[2].rpartition("/")[0]
            specs[capability] = msgspec.structs.replace(specs.get(capability, SpecRecord()), proofs=_proof_swaps(edit))
    path = f"{CHANGES}/{change_id}/{REPLACED}"
    return Edit(path, project.tree.read(path), write_record(ArchiveRecord(1, specs, attributes)))


def swaps_that_undo(path: str, before: bytes | None, after: bytes | None, delta: Delta) -> list[Swap]:
    """A renamed requirement is one swap, so that a later edit to it can be kept under its old name."""
    earlier, later = parts_of(path, before), parts_of(path, after)
    renames = {delta.former_name(each.new): each.new for each in delta.renamed if label(each.new) in later}
    renames = {old: new for old, new in renames.items() if label(old) in earlier}
    return swaps_between(later, parts_of(path, before, renames))


def _older_bases(trial: DeltaTrial, evidence: BaseEvidence) -> Iterator[tuple[str, list[str]]]:
    """The bases of each block that did not go into the main spec as it was written."""
    for name, block in claimed_by(trial.delta).items():
        current = trial.spec.by_name.get(name)
        if block and current and not same_requirement(trial.merge.replaced.get(name, current.text), block.text):
            older = [base for base in evidence.bases.get(name, ()) if not same_requirement(base, current.text)]
            yield from [(name, list(dict.fromkeys(older)))] if older else []


def _waiting(project: Project, change_id: str, trial: DeltaTrial) -> dict[str, dict[str, int]]:
    waiting: dict[str, dict[str, int]] = {}
    for other in project.change_ids() if trial.merge.replaced else ():
        for name in _named_by(project.tree, other, trial) if other != change_id else ():
            waiting.setdefault(name, {})[other] = namesakes(project.tree, other)
    return waiting


def _named_by(tree: Tree, change_id: str, trial: DeltaTrial) -> list[str]:
    delta = readable_delta(tree, f"{CHANGES}/{change_id}/specs/{trial.capability}/spec.md")
    return [name for name in claimed_by(delta.spelled_as_in(trial.spec)) if name in trial.merge.replaced]


def _proof_swaps(edit: Edit) -> dict[str, ProofSwap]:
    before, after = (proof_lock.parse(edit.path, data) if data else {} for data in (edit.before, edit.after))
    return {
        name: ProofSwap(after[name].at if name in after else None, msgspec.to_builtins(before.get(name)))
        for name in sorted(before | after)
        if before.get(name) != after.get(name)
    }
