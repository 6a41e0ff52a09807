"""Carrying what the local folder holds for a version 1 lock over to the stamps of version 2."""

import contextlib

from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.errors import WaitingError
from dodo_flow.documents.markdown.normal_form import without_ticks
from dodo_flow.engine.jobs.batches import BatchJob
from dodo_flow.engine.session import Session
from dodo_flow.graph.fingerprints import Sources, key_of
from dodo_flow.graph.inputs import TASK_ENTRY, outputs_of
from dodo_flow.graph.migration import Migration, as_first_read
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import open_tasks
from dodo_flow.graph.targets import BATCH, Target
from dodo_flow.store import lock
from dodo_flow.store.notes import Asked, Attempts, Built, Candidate, Notes


class _FirstAssessment(Assessment):
    """Gives the keys under which notes were filed while no box counted."""

    def __init__(self, assessment: Assessment) -> None:
        change = assessment.change
        outputs = (each for target in assessment.targets.values() for each in outputs_of(change, target).values())
        boxed = (each for each in outputs if each.path and each.markdown and not each.checklist)
        super().__init__(change.with_files({each.path or "": without_ticks(each.text).encode() for each in boxed}))

    def inputs(self, target: Target) -> Sources:
        return {name: as_first_read(source) for name, source in super().inputs(target).items()}


def carry_over(assessment: Assessment) -> None:
    """Nothing in the checkout changes. The lock follows when a receipt is next written."""
    change = assessment.change
    migration = Migration(change, lock.parse(change.lock_path, change.tree.read(change.lock_path) or b""))
    migration.receipts()
    for target in assessment.targets.values():
        _renew_results(assessment.results(target), migration)
    # Work that was made before a box was flipped is work for other inputs.
    if migration.concerns_boxes and not migration.finds_a_flipped_box:
        first = _FirstAssessment(assessment)
        for target in assessment.targets.values():
            _refile(target, first, assessment, migration)
        _refile_batch(first, assessment)
    for key, content in migration.contents.items():
        change.project.local.content.put(content, key)


def _renew_results(notes: Notes, migration: Migration) -> None:
    results = notes.all(Built)
    renewed = [replace(each, receipt=migration.receipt(each.receipt)) for each in results]
    if renewed != results:
        notes.forget(Built)
        for each in reversed(renewed):
            notes.put(each, key_of(each.receipt.inputs) + key_of(each.receipt.outputs))


def _refile(target: Target, first: Assessment, now: Assessment, migration: Migration) -> None:
    notes = now.change.notes(target.id)
    old, new = first.key(target), now.key(target)
    if notes.has(Attempts):
        _refile_attempts(notes, first.work_key(target), now.work_key(target))
        _refile_attempts(notes, first.fix_key(target), now.fix_key(target))
    if (candidate := notes.get(Candidate, old)) and not notes.get(Candidate, new):
        notes.put(replace(candidate, receipt=migration.receipt(candidate.receipt)), new)
    if (asked := notes.get(Asked, old)) and not notes.get(Asked, new):
        notes.put(Asked(migration.stamps(asked.outputs)), new)
    if (blocked := first.blocked(target)) and not now.blocked(target):
        entry = new if blocked.entry == old else blocked.entry
        notes.put(replace(blocked, entry=entry), now.key(target, without=TASK_ENTRY))


def _refile_batch(first: Assessment, now: Assessment) -> None:
    notes = now.change.notes(BATCH)
    if notes.has(Attempts) and (members := open_tasks(now, set(now.targets))):
        session = Session(now.change.project, now.change.id)
        with contextlib.suppress(WaitingError):
            _refile_attempts(notes, BatchJob(session, first, members).key, BatchJob(session, now, members).key)


def _refile_attempts(notes: Notes, old: str, new: str) -> None:
    """With the review of each attempt, which is filed under a key made from the work's."""
    if (attempts := notes.get(Attempts, old)) and not notes.get(Attempts, new):
        notes.put(attempts, new)
        for attempt in attempts.made:
            _refile_attempts(
                notes, *(xxh3_128_hexdigest(f"review {key} {attempt.patch}".encode()) for key in (old, new))
            )
