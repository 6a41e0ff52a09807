"""The tasks that have landed, and the tests that prove each."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check
from dodo_flow.documents.tasks.task import Task, is_test
from dodo_flow.engine.proof.patch import Patch, named, whole
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.runners.results import TestCase
from dodo_flow.store.lock import Evidence, Receipt


class Proven(Struct):
    """Work whose proof is on record, and which the judge guards: a landed task, or a main requirement."""

    @property
    def label(self) -> str:
        raise NotImplementedError

    @property
    def checks(self) -> Sequence[Check]:
        raise NotImplementedError

    @property
    def tests(self) -> list[TestCase]:
        raise NotImplementedError

    def is_proven_by(self, test: TestCase) -> bool:
        same_file = (each for each in self.tests if each.file == test.file)
        return any(each.name == whole(test).name or not each.name or not test.name for each in same_file)


class Landed(Proven):
    """`changed` names the inputs that have changed since. A task with any is about to be revised."""

    task: Task
    receipt: Receipt
    changed: frozenset[str]

    @property
    def label(self) -> str:
        return f"task {self.task.id}"

    @property
    def checks(self) -> Sequence[Check]:
        return self.task.checks

    @property
    def files(self) -> list[str]:
        """Its own, though it may have landed in a batch with others."""
        return [path for path in self.receipt.files if self.task.proves or patterns.matches(path, self.task.writes)]

    @property
    def tests(self) -> list[TestCase]:
        """The tests on record. Where no runner named any, each test file that the task wrote stands as one.

        An entry that lists no tests, as in an import, has its test files known by their names.
        """
        if self.receipt.evidence and self.receipt.evidence.tests:
            return list(map(named, self.receipt.evidence.tests))
        if self.task.tests:
            return [named(path) for path in self.receipt.files if patterns.matches(path, self.task.tests)]
        return [named(path) for path in self.files if is_test(path, ())]


def landed_tasks(assessment: Assessment) -> list[Landed]:
    return [
        Landed(target.task, receipt, frozenset(assessment[target.id].changed))
        for target in assessment.targets.values()
        if target.task
        and (target.task.kind == "code" or target.task.proves)
        and (receipt := assessment.receipt(target))
    ]


def restamped(tests: dict[str, str], patch: Patch) -> dict[str, str]:
    """Recorded tests as the patch leaves them: with new stamps, followed to another file, or dropped if gone."""
    following = {}
    for name, stamp in tests.items():
        if (test := named(name)).file not in patch.files or not stamp:
            following[name] = stamp
        elif found := next(filter(patch.defines, [test, *(replace(test, file=path) for path in patch.files)]), None):
            following[found.id] = patch.stamp(found)
    return following


def renewed_receipts(assessment: Assessment, patch: Patch) -> dict[str, Receipt]:
    """The receipts that record a test which the patch has altered, moved or removed, brought up to date."""
    renewed = {}
    for key in assessment.task_keys.values():
        evidence = assessment.receipts[key].evidence or Evidence()
        if (tests := restamped(evidence.tests, patch)) != evidence.tests:
            renewed[key] = replace(assessment.receipts[key], evidence=replace(evidence, tests=tests))
    return renewed
