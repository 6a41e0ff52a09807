"""`flow reopen`: take an archived change out of the main specs and make it active again, all or nothing."""

import shlex
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from dodo_flow.base.errors import Finding, FlowError, UnreadableError, UsageError, suggest
from dodo_flow.base.files import decode
from dodo_flow.base.layout import ARCHIVE, CHANGES, LOCK, SPECS, undated
from dodo_flow.base.tree import Overlay, Tree
from dodo_flow.documents.openspec.bases import BASES, read_bases, recorded_bases, write_bases
from dodo_flow.documents.openspec.merge_block import same_requirement
from dodo_flow.documents.openspec.merge_trial import main_path
from dodo_flow.documents.openspec.replaced import REPLACED, ArchiveRecord, ProofSwap, SpecRecord, read_record
from dodo_flow.documents.openspec.spec import Requirement, Spec, read_spec
from dodo_flow.documents.openspec.spec_parts import ENDING, OPENING, label, parts_of, swapped
from dodo_flow.engine.landing.checkout import edits_for, replacing, write_files, writing
from dodo_flow.graph.fingerprints import matches
from dodo_flow.graph.living.stamps import wording
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive.archived import moved_back
from dodo_flow.ops.archive.archiving import require_writable
from dodo_flow.ops.archive.planning import refuse_links_out
from dodo_flow.ops.archive.unrecorded import record_from_git
from dodo_flow.ops.archive.withdrawn import note_withdrawn
from dodo_flow.queue.pushed import pushed_changes
from dodo_flow.store import proof_lock
from dodo_flow.store.history import History
from dodo_flow.store.journal import Edit, Journal, Move
from dodo_flow.store.proof_lock import RequirementProof

_Files = dict[str, bytes | None]


class ReopenPlan(Struct):
    """The edits name their files as they are before the move."""

    change_id: str
    move: Move
    edits: list[Edit]
    warnings: list[Finding] = []

    @property
    def spec_edits(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.path.endswith(".md")]


def reopen(project: Project, name: str) -> ReopenPlan:
    project.refuse_if_git_fails()
    if interrupted := _interrupted(project, name):
        with writing(project, interrupted.change_id):
            return interrupted
    with writing(project, undated(_archived_as(project, name))):
        plan = plan_reopen(project.reread(), name)
        require_writable(project, [*(edit.path for edit in plan.edits), plan.move.source, plan.move.destination])
        note_withdrawn(project, plan.change_id, plan.edits)
        write_files(project, plan.edits, [plan.move])
        History(project.local.path).reinstate(plan.change_id)
    return plan


def plan_reopen(project: Project, name: str) -> ReopenPlan:
    """Work out the edits and the move. `name` is a change's id, or the name of its folder in the archive."""
    archived = _archived_as(project, name)
    tree, folder, change_id = project.tree, f"{ARCHIVE}/{archived}", undated(archived)
    record = read_record(tree, folder) or record_from_git(project, archived)
    refuse_links_out(project, [folder, *map(main_path, record.specs)])
    files: _Files = {f"{folder}/{REPLACED}": None}
    clashes, warnings = [], []
    for capability, recorded in record.specs.items():
        path = main_path(capability)
        files[path], clashing = _restored(tree, path, recorded)
        clashes += [_clash(tree, archived, capability, part) for part in clashing]
        spec = read_spec(decode(path, files[path] or b""))
        files[proof_lock.path_of(capability)] = _restored_lock(tree, folder, capability, recorded, spec)
        if files[path] and recorded.undo and not spec.requirements:
            message = "this spec has no requirement left, and is kept only for text that was written in it since"
            warnings.append(Finding(path, 1, message, "Move that text to the delta, and delete the file.", "WARNING"))
    if clashes:
        message = f"The main specs have built on '{change_id}' since it was archived, so nothing was changed"
        raise FlowError(message, "Settle each clash below, or leave it archived and run: flow new", clashes)
    files |= _restored_attributes(Overlay(tree, files), record)
    files |= _bases_to_keep(Overlay(tree, dict(files)), archived, record)
    rewrites = {path: replacing(path, tree.read(path), data) for path, data in files.items()}
    return ReopenPlan(change_id, Move(folder, f"{CHANGES}/{change_id}"), edits_for(project, rewrites), warnings)


def _archived_as(project: Project, name: str) -> str:
    """The folder in the archive. Of several changes that had one name, the last is meant."""
    refuse_links_out(project, (CHANGES, ARCHIVE, SPECS))
    folders = project.tree.folders(ARCHIVE)
    found = [each for each in folders if name in (each, undated(each))]
    if (change_id := undated(name)) in project.change_ids():
        if (pushed := pushed_changes(project, [change_id]).get(change_id)) and pushed.is_archived:
            switch = shlex.join(["git", "switch", pushed.branch.partition("/")[2]])
            fix = f"Run `{switch}`, pull, and reopen it there."
            raise UsageError(f"'{change_id}' is archived on {pushed.branch}, and not here", fix)
        fix = f"To reopen {found[-1]}, first rename the active one." if found else "There is nothing to reopen."
        raise UsageError(f"A change called '{change_id}' is active", fix)
    if not found:
        raise UsageError(f"There is no archived change '{name}'", suggest(name, list(map(undated, folders))))
    if (place := project.root / CHANGES / change_id).is_symlink() or place.exists():
        raise UsageError(f"{CHANGES}/{change_id} is in the way", "Move it elsewhere.")
    return found[-1]


def _interrupted(project: Project, name: str) -> ReopenPlan | None:
    """The plan of this reopening, if it was cut short. Taking the writer's lock finishes it."""
    pending = Journal(project.local.journal_file, project.root).pending()
    if pending and [move.destination for move in pending.moves] == [f"{CHANGES}/{undated(name)}"]:
        return ReopenPlan(undated(name), pending.moves[0], pending.edits)
    return None


def _restored(tree: Tree, path: str, recorded: SpecRecord) -> tuple[bytes | None, list[str]]:
    """The main spec without the change, and the parts that clash."""
    if not recorded.undo:
        return tree.read(path), []
    parts = parts_of(path, tree.read(path))
    whole = swapped(parts, recorded.undo)
    if any(swap.part == OPENING and not swap.new for swap in recorded.undo) and (whole.data or whole.clashes):
        # The change made the file, and what others have put in it since needs the title and the Purpose.
        whole = swapped(parts, [swap for swap in recorded.undo if swap.part not in (OPENING, ENDING)])
    elif whole.data and OPENING not in whole.parts:
        return None, [OPENING]
    return whole.data, whole.clashes


def _clash(tree: Tree, archived: str, capability: str, part: str) -> Finding:
    path = main_path(capability)
    lines = {label(block.name): block.line for block in read_spec(tree.text(path) or "").requirements}
    for other in reversed(tree.folders(ARCHIVE)):
        record = read_record(tree, f"{ARCHIVE}/{other}") if other != archived and other[:10] >= archived[:10] else None
        if record and any(swap.part == part for swap in record.specs.get(capability, SpecRecord()).undo):
            return Finding(path, lines.get(part, 1), f"{other} altered {part} too", f"First run: flow reopen {other}")
    return Finding(path, lines.get(part, 1), f"{part} has been edited or removed", "Take that edit back first.")


def _restored_lock(tree: Tree, folder: str, capability: str, recorded: SpecRecord, spec: Spec) -> bytes | None:
    """The capability's lock, in which each requirement that the archive touched has the proof that suits its text."""
    data = tree.read(path := proof_lock.path_of(capability))
    before = proof_lock.parse(path, data) if data else {}
    touched = {swap.part for swap in recorded.undo if swap.old.strip() != swap.new.strip()}
    proofs: dict[str, RequirementProof | None] = dict(before)
    for name in (each for each in (*before, *recorded.proofs) if each in recorded.proofs or label(each) in touched):
        current, swap = before.get(name), recorded.proofs.get(name, ProofSwap())
        later = current if current and current.at != swap.at else None
        earlier = _entry(folder, swap)
        block = spec.by_name.get(name)
        proofs[name] = None if block is None else later if later and _is_for(later, block) else earlier
    after = {name: proof for name, proof in proofs.items() if proof}
    return data if after == before else proof_lock.render(after)


def _is_for(proof: RequirementProof, block: Requirement) -> bool:
    return matches(wording(block), proof.text)


def _entry(folder: str, swap: ProofSwap) -> RequirementProof | None:
    try:
        return msgspec.convert(swap.earlier, RequirementProof) if swap.earlier else None
    except msgspec.ValidationError as error:
        fault = Finding(f"{folder}/{REPLACED}", 1, f"the file is damaged ({error})", "Restore it from git.")
        raise UnreadableError(fault) from None


def _restored_attributes(tree: Tree, record: ArchiveRecord) -> _Files:
    """The rule for merging locks stays for as long as any lock does."""
    swap, has_locks = record.attributes, any(path.endswith(f"/{LOCK}") for path in tree.files(SPECS))
    if swap is None or has_locks or tree.read(proof_lock.ATTRIBUTES) != swap.old.encode():
        return {}
    return {proof_lock.ATTRIBUTES: swap.new.encode() or None}


def _bases_to_keep(tree: Tree, archived: str, record: ArchiveRecord) -> _Files:
    """The change's own bases, if the main specs are no longer what the delta was written against.

    The record goes, and git may never have had those texts. Without them, the next archive would undo others' edits.
    """
    folder = f"{ARCHIVE}/{archived}"
    known = recorded_bases(Overlay(tree, moved_back(tree, archived)), f"{CHANGES}/{undated(archived)}")
    bases, is_lacking = read_bases(tree, folder), False
    for capability, recorded in record.specs.items():
        for name, text in _outdated_bases(recorded, read_spec(tree.text(main_path(capability)) or "")):
            if not any(same_requirement(text, each) for each in known.get(capability, {}).get(name, [])):
                bases.setdefault(capability, {}).setdefault(name, []).append(text)
                is_lacking = True
    return {f"{folder}/{BASES}": write_bases(bases)} if is_lacking else {}


def _outdated_bases(recorded: SpecRecord, spec: Spec) -> Iterator[tuple[str, str]]:
    earlier = {block.name: [block.text] for block in recorded.earlier_requirements()}
    for name, texts in (earlier | recorded.bases).items():
        if current := spec.by_name.get(name):
            yield from ((name, text) for text in texts if not same_requirement(text, current.text))
