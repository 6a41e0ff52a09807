"""The proofs that reopening took out of the main specs. Archiving gives back those that come out the same.

A new time would be the only edit to such a proof's line, and would clash with a colleague's edit of that line.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.layout import LOCK, SPECS
from dodo_flow.graph.living.recording import Entries
from dodo_flow.graph.project import Project
from dodo_flow.store import proof_lock
from dodo_flow.store.journal import Edit
from dodo_flow.store.proof_lock import Proofs, RequirementProof

_RECORD = "@reopened"


class Withdrawn(Struct):
    by_lock: dict[str, Proofs]


def note_withdrawn(project: Project, change_id: str, edits: Iterable[Edit]) -> None:
    locks = (each for each in edits if each.path.startswith(f"{SPECS}/") and each.path.endswith(f"/{LOCK}"))
    if before := {each.path: proof_lock.parse(each.path, each.before) for each in locks if each.before}:
        project.local.notes(change_id, _RECORD).put(Withdrawn(before))


def with_earlier_times(project: Project, change_id: str, entries: Entries) -> Entries:
    note = project.local.notes(change_id, _RECORD).get(Withdrawn) or Withdrawn({})

    def kept(capability: str, name: str, proof: RequirementProof | None) -> RequirementProof | None:
        earlier = note.by_lock.get(proof_lock.path_of(capability), {}).get(name)
        return earlier if proof and earlier and replace(proof, at=earlier.at) == earlier else proof

    return {key: kept(*key, proof) for key, proof in entries.items()}
