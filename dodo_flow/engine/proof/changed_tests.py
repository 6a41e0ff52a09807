"""Finding the existing tests that a patch has silenced, by running the tests as they were on the new code."""

from collections.abc import Iterator, Sequence

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check
from dodo_flow.documents.tasks.task import Task, holds_code_too, is_test
from dodo_flow.engine.checks import Trial
from dodo_flow.engine.proof.landed import Landed, Proven
from dodo_flow.engine.proof.patch import Patch, named
from dodo_flow.engine.proof.trials import Trials, failed_tests, tests_in
from dodo_flow.runners import sources
from dodo_flow.runners.results import TestCase


class TestEdits:
    """A patch's edits to the tests that were there, and to how tests are run."""

    def __init__(self, patch: Patch, tasks: Sequence[Task]) -> None:
        self._patch = patch
        self._tasks = tasks
        self.configuration = [
            path
            for path in filter(sources.may_configure_tests, patch.files)
            if sources.configures_tests(path, patch.before(path), patch.after(path))
        ]
        existing = (path for path in patch.files if not patch.adds(path) and path not in self.configuration)
        self.test_files = [path for path in existing if is_test(path, tasks) and not holds_code_too(path)]
        self.paths = [*self.test_files, *self.configuration]

    @property
    def only_add_lines(self) -> bool:
        return not self.configuration and all(map(self._patch.only_adds_lines_to, self.test_files))

    def reach(self, landed: Landed) -> bool:
        """Whether the edits could affect a landed task's checks. A file that is no task's may be any task's helper."""
        is_shared = (not any(patterns.matches(path, task.tests) for task in self._tasks) for path in self.test_files)
        existing = (path for path in self._patch.files if not self._patch.adds(path))
        in_its_files = (patterns.matches(path, landed.task.tests) for path in existing)
        return bool(self.configuration) or any(is_shared) or any(in_its_files)

    def silenced(self, trials: Trials, checks: Sequence[Check], guarded: Sequence[Proven]) -> list[TestCase]:
        """The tests that fail as they were and not as they are, that no longer run, or that can no longer fail."""
        found = list(self._weakened(guarded))
        if self.paths:
            now = trials.on_patched(self._patch.tree, checks)
            for was, is_now in zip(self._as_they_were(trials, checks), now, strict=True):
                found += self._by_report(was, now) if was.report else self._by_status(was, is_now, guarded)
        return list({test.id: test for test in found}.values())

    def _as_they_were(self, trials: Trials, checks: Sequence[Check]) -> list[Trial]:
        patch = self._patch
        then = trials.on(patch.without(self.paths), checks, set_up_for=patch.tree)
        # A new test file may need the new helpers to load, and pytest runs nothing once one file does not load.
        unloadable = {test.file for each in then for test in failed_tests(each) if not test.name}
        if new := [path for path in unloadable if patch.adds(path) and path not in self.paths]:
            return trials.on(patch.without(self.paths, emptied=new), checks, set_up_for=patch.tree)
        return then

    def _by_report(self, was: Trial, now: list[Trial]) -> Iterator[TestCase]:
        tests = tests_in(now)
        endings = {(test.file, test.name): test.ending for test in tests.values()}
        moved = {test.name for test in tests.values() if test.ending == "passed" and self._patch.writes(test)}
        for test in tests_in([was]).values():
            ending = endings.get((test.file, test.name))
            if self._patch.adds(test.file) or "failed" in (ending, endings.get((test.file, ""))):
                continue
            is_hidden = test.ending == "failed" and was.failed
            is_lost = test.ending == "passed" and bool(test.name) and ending != "passed" and test.name not in moved
            if is_hidden or is_lost or (test.ending == "passed" and self._is_emptied(test)):
                yield test

    def _by_status(self, was: Trial, now: Trial, guarded: Sequence[Proven]) -> list[TestCase]:
        """With no report, the fault lies somewhere in the edited files: in those of the work whose check it is."""
        if not was.failed or now.failed:
            return []
        own = [test for each in guarded if was.check in each.checks for test in each.tests]
        edited = [test for test in own if test.file in self.test_files]
        taken = {test.file for each in guarded for test in each.tests}
        others = [named(path) for path in self.test_files if path not in taken]
        if self.configuration:
            return edited or own or others or list(map(named, self.configuration))
        return edited or others or own

    def _weakened(self, guarded: Sequence[Proven]) -> Iterator[TestCase]:
        """Tests on record that were emptied, or edited where they sit in the code and so cannot be run as they were."""
        for test in (test for each in guarded for test in each.tests if test.file in self._patch.files):
            if self._is_emptied(test) or (holds_code_too(test.file) and test.name and self._patch.writes(test)):
                yield test

    def _is_emptied(self, test: TestCase) -> bool:
        return self._patch.leaves_vacuous(test) and self._patch.writes(test)
