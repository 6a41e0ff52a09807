"""Turning a change's receipts into proofs of main requirements: as it is archived, or from the archive later."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import get_args

from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError
from dodo_flow.base.files import decode
from dodo_flow.base.layout import ARCHIVE, LOCK, OPENSPEC
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.merge_trial import DeltaTrial
from dodo_flow.documents.openspec.spec import Requirement, folded, read_spec
from dodo_flow.documents.tasks.task import Task, holds_code_too, is_test
from dodo_flow.engine.landing.checkout import edits_for
from dodo_flow.engine.proof.landed import Landed
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import differing, matches, stamp
from dodo_flow.graph.inputs import TASK_ENTRY
from dodo_flow.graph.living import stamps
from dodo_flow.graph.living.recording import in_locks, proof_for, renewed
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.change_graph import ChangeGraph
from dodo_flow.graph.targets import Target
from dodo_flow.ops.archive.archived import as_if_active
from dodo_flow.ops.archive.withdrawn import with_earlier_times
from dodo_flow.runners.sources import may_configure_tests
from dodo_flow.runners.tokens import LANGUAGES
from dodo_flow.store.journal import Edit, Move
from dodo_flow.store.lock import Proof
from dodo_flow.store.proof_lock import RequirementProof
from dodo_flow.workspace.git_tree import GitTree

_Entries = dict[tuple[str, str], RequirementProof | None]
_FILES_OF_TESTS = ("**/test_*", "**/*_test.*", "**/*.test.*", "**/*.spec.*")


def proof_edits(project: Project, move: Move, trials: Sequence[DeltaTrial]) -> list[Edit]:
    """The edits to the main specs' locks that go with archiving a change."""
    specs, change_id, work = LivingSpecs(project, with_runs=False), move.source.rpartition("/")[2], None
    with contextlib.suppress(FlowError):  # A change whose receipts cannot be read is archived only by force.
        change = Change(project, change_id)
        work = _Work(change, project.tree, move.destination.rpartition("/")[2])
    renewals = dict(_renewals(specs, work)) if work else {}
    entries: _Entries = dict(renewals)
    for trial in trials:
        entries |= dict.fromkeys((trial.capability, name) for name in specs.proofs(trial.capability))
        before = {each.name: each for each in specs.of(trial.capability)}
        stated = {each.name: each for each in (*trial.delta.added, *trial.delta.modified)}
        for block in read_spec(decode(trial.target, trial.after() or b"")).requirements:
            earlier, key = before.get(trial.delta.former_name(block.name)), (trial.capability, block.name)
            proof = (renewals.get((trial.capability, earlier.name)) or _on_record(specs, earlier)) if earlier else None
            if block.name in stated and (new := work and work.proof_of(trial.capability, stated[block.name])):
                proof = _joined(specs, earlier, new, block)
            elif block.name in stated and proof and not matches(stamps.wording(block), proof.text):
                proof = None
            entries[key] = proof
    return edits_for(project, in_locks(with_earlier_times(project, change_id, entries)))


def inherited(specs: LivingSpecs) -> _Entries:
    """Proofs for the requirements that have none, from the archived changes that built them with a lock."""
    entries: _Entries = {}
    wanted = [each for each in specs.all() if each.proof is None]
    for archived in reversed(specs.tree.folders(ARCHIVE)) if wanted else ():
        if specs.tree.read(f"{ARCHIVE}/{archived}/{LOCK}") is None:
            continue
        with contextlib.suppress(FlowError):  # Its workflow may be gone, or its lock damaged.
            change = as_if_active(specs.project, archived)
            found = list(_stated_by(change, [each for each in wanted if (each.capability, each.name) not in entries]))
            work = _Work(change, _when_archived(specs.project, archived), archived) if found else None
            for requirement, block in found:
                if work and (proof := work.proof_of(requirement.capability, block)):
                    entries[requirement.capability, requirement.name] = proof
    return entries


class _Work:
    """What a change's tasks have proven. `tree` has the tests as the change left them."""

    def __init__(self, change: Change, tree: Tree, archived: str) -> None:
        self._graph = ChangeGraph(change)
        self._tree = tree
        self._archived = archived
        self._tasks = {each.task: each for each in self._graph.targets.values() if each.task}
        self.altered = {test for it in self._graph.receipts.values() if it.evidence for test in it.evidence.altered}
        """The tests of other work that the change was allowed to alter."""
        self._shared_helpers = [path for path in change.landed_files if _may_help_any_test(path)]

    def proof_of(self, capability: str, block: Requirement) -> RequirementProof | None:
        """None unless code was built for this very text, and every task that covers it has landed."""
        name = folded(f"{capability}/{block.name}")
        covering = [task for task in self._tasks if name in map(folded, task.covers) and task.kind != "manual"]
        built = [self._landed(task, self._tasks[task]) for task in covering if task.kind != "check" or task.proves]
        landed = list(filter(None, built))
        if not landed or len(landed) < len(built):
            return None
        tests = [test.id for each in landed for test in each.tests if not may_configure_tests(test.file)]
        files = [path for each in landed for path in each.files if not path.startswith(f"{OPENSPEC}/")]
        own = [path for path in files if is_test(path, covering) and not holds_code_too(path)]
        proof = proof_for(
            self._tree,
            block,
            max((each.receipt.proof or "checks" for each in landed), key=get_args(Proof).index),
            [check for task in covering for check in task.checks],
            tests=[test for test in tests if "::" in test or self._tree.read(test) is not None],
            files=[path for path in files if path not in own],
            helpers=[*own, *filter(may_configure_tests, files), *self._shared_helpers],
        )
        # A test that was edited by hand after it landed is not the one that flow saw fail.
        seen = {
            test: it for each in landed if each.receipt.evidence for test, it in each.receipt.evidence.tests.items()
        }
        edited = {
            test: it
            for test, it in seen.items()
            if it and not stamps.stands(test.partition("::")[0], stamps.code_of(self._tree, test), it)
        }
        return replace(proof, tests=proof.tests | edited, changes=[self._archived])

    def _landed(self, task: Task, target: Target) -> Landed | None:
        if (receipt := self._graph.receipt(target)) is None or receipt.lost or task.kind == "deferred":
            return None
        landed, changed = Landed(task, receipt, frozenset()), differing(receipt.inputs, self._graph.inputs(target))
        # A proof with no tests on record could never go stale. Version 1 recorded none for work done by hand.
        lacks_its_tests = task.tests and not receipt.patches and not landed.tests
        return None if lacks_its_tests or {TASK_ENTRY, *task.covers}.intersection(changed) else landed


def _may_help_any_test(path: str) -> bool:
    """Whether this is code that tests call. Only the pieces of it that a test names are stamped."""
    is_code = PurePosixPath(path).suffix in (".py", *LANGUAGES)
    return is_code and is_test(path, []) and not patterns.matches(path, _FILES_OF_TESTS)


def _on_record(specs: LivingSpecs, requirement: MainRequirement) -> RequirementProof | None:
    """Its entry as the lock has it, so that a proof which the change leaves alone keeps its line."""
    return requirement.proof and specs.proofs(requirement.capability).get(requirement.name, requirement.proof)


def _renewals(specs: LivingSpecs, work: _Work) -> Iterator[tuple[tuple[str, str], RequirementProof]]:
    """New stamps for the proofs whose tests the change altered with permission, and nothing else did."""
    for each in specs.served_by({test.partition("::")[0] for test in work.altered}) if work.altered else ():
        if each.proof is None or each.is_reworded or not each.altered:
            continue
        own = work.altered.intersection([*each.proof.tests, *each.proof.test_files])
        is_allowed = all(
            name in own or name.partition("::")[0] in own or (own and name not in each.proof.tests)
            for name in each.altered
        )
        if is_allowed and (proof := renewed(specs, each, "reviewed")):
            yield (each.capability, each.name), proof


def _joined(
    specs: LivingSpecs, earlier: MainRequirement | None, new: RequirementProof, merged: Requirement
) -> RequirementProof:
    """The proof of a modified requirement. Its earlier tests that still stand go on proving what was not modified."""
    if earlier is None or (old := earlier.proof) is None:
        return new
    kept = {test: it for test, it in old.tests.items() if test not in earlier.altered and test not in new.tests}
    support = stamps.support_for(specs.tree, kept, old.support) if kept else {}
    return replace(
        new,
        # The merge may have added what an earlier change proved.
        text=new.text if earlier.is_reworded else stamp(stamps.wording(merged)),
        checks=list(dict.fromkeys([*(old.checks if kept else []), *new.checks])),
        tests=kept | new.tests,
        support={path: support.get(path, {}) | new.support.get(path, {}) for path in sorted(support | new.support)},
        files=sorted({*specs.code_files(earlier), *new.files}),
        changes=[*old.changes, *new.changes],
    )


def _stated_by(change: Change, wanted: list[MainRequirement]) -> Iterator[tuple[MainRequirement, Requirement]]:
    """Each of these requirements whose present text the change states, with the delta's block for it."""
    for requirement in (each for each in wanted if each.capability in change.deltas):
        delta, text = change.deltas[requirement.capability][1], stamp(stamps.wording(requirement.block))
        same = [each for each in (*delta.added, *delta.modified) if matches(stamps.wording(each), text)]
        if same:
            yield requirement, next((each for each in same if each.name == requirement.name), same[0])


def _when_archived(project: Project, archived: str) -> Tree:
    """The files of the commit that archived a change, so that a test which was altered since shows as such."""
    if repository := project.repository:
        lock = f":(literal){repository.prefix}{ARCHIVE}/{archived}/{LOCK}"
        if commit := repository.git.maybe("log", "-1", "--format=%H", "--no-renames", "--diff-filter=A", "--", lock):
            return GitTree.of_commit(repository, commit)
    return project.tree
