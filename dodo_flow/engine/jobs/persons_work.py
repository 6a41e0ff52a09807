"""The files and tests of a task that a person did. No patch names them, and only what is on record is guarded."""

from collections.abc import Sequence

from dodo_flow.base import patterns
from dodo_flow.engine.checks import Trial
from dodo_flow.engine.jobs.change_diff import change_diff
from dodo_flow.engine.proof.landed import landed_tasks, restamped
from dodo_flow.engine.proof.patch import Patch, whole
from dodo_flow.engine.proof.trials import runner_of, tests_in
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target
from dodo_flow.store.lock import Evidence, Receipt
from dodo_flow.workspace.git import Repository


class PersonsWork:
    """The checkout, as the snapshot `tree`, beside the code from before the change's first task."""

    def __init__(self, assessment: Assessment, target: Target, repository: Repository, tree: str) -> None:
        assert target.task is not None
        self._task, self._assessment, self._repository = target.task, assessment, repository
        self._before = assessment.receipt(target) or Receipt()
        self._diff = change_diff(assessment.change, repository, tree)
        self._patch = Patch(repository, self._diff.base, tree, repository.differences(self._diff.base, tree))

    def files(self) -> list[str]:
        """Those that differ and that it may write. One that its entry names counts anyway, as the work may be older."""
        repository, writes = self._repository, self._task.writes
        present = repository.tree_entries(self._patch.tree, [repository.prefix + path for path in writes])
        named = [path for path in map(repository.to_project, present) if path in writes]
        return [*named, *(path for path in self._diff.own if patterns.matches(path, writes))]

    def evidence(self, trials: Sequence[Trial]) -> Evidence | None:
        """Its tests on record as they now stand, and each new one that passed and is no other task's."""
        patch = self._patch
        others = [each.receipt.evidence for each in landed_tasks(self._assessment) if each.task.id != self._task.id]
        taken = {test for each in others if each for test in each.tests}
        test_files = [path for path in patch.files if patterns.matches(path, self._task.tests)]
        ran = (patch.placed(test, test_files) for test in tests_in(trials).values())
        passed = (whole(test) for test in ran if test.ending == "passed" and test.file in test_files)
        own = (test for test in passed if patch.writes(test) and not patch.leaves_vacuous(test))
        earlier = self._before.evidence.tests if self._before.evidence else {}
        tests = restamped(earlier, patch) | {test.id: patch.stamp(test) for test in own if test.id not in taken}
        evidence = Evidence(runner_of(trials), tests)
        return None if evidence == Evidence() else evidence
