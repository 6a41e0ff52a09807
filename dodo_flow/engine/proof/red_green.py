"""A task's own proof: its checks fail without its code, and its test is seen to run and pass with the code."""

import re
from collections.abc import Collection, Sequence

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.documents.tasks.task import Task
from dodo_flow.engine.checks import Trial
from dodo_flow.engine.proof.patch import Patch, named
from dodo_flow.engine.proof.trials import Trials, failed_tests, runner_of, tests_in
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.runners import sources
from dodo_flow.runners.results import TestCase
from dodo_flow.store.lock import Proof

_MOST_NAMED = 5


class Showing(Struct):
    """What a task's checks showed. `proof` is None for a revision that could not be red, which a reviewer decides."""

    proof: Proof | None
    runner: str = ""
    witnesses: list[TestCase] = []
    """The tests that did not pass without the task's code, and pass with it."""
    written: list[TestCase] = []
    """The tests that the patch adds or alters, whether they passed or were skipped."""


class TaskProof:
    """For a task whose checks pass on the patched tree."""

    def __init__(self, task: Task, patch: Patch, trials: Trials, *, is_revision: bool) -> None:
        self._task = task
        self._patch = patch
        self._trials = trials
        self._is_revision = is_revision
        self._test_files = [path for path in patch.files if patterns.matches(path, task.tests)]
        self._green = trials.on_patched(patch.tree, task.checks)
        self._tests = self._own_tests(self._green)
        self._written = list(filter(patch.writes, self._tests))

    def shown(self) -> Showing:
        """Raises `RejectedError` where the patch shows less than the task's entry promises."""
        match self._task.exemption:
            case None:
                return self._red_then_green()
            case "no tests":
                self._require_a_pass()
                was_red = any(each.failed for each in self._trials.on(self._patch.base, self._task.checks))
                return self._as("red, then green") if was_red else self._not_red("passed before and after")
            case "tests in the code" if self._runner:
                if not (new := self._real_passes(self._written)) and not self._is_revision:
                    raise self._no_test_ran()
                return self._not_red("new test passes", new)
            case _:
                self._require_a_pass()
                return self._not_red("checks")

    @property
    def _name(self) -> str:
        return f"task {self._task.id}"

    @property
    def _runner(self) -> str:
        return runner_of(self._green)

    def _as(self, proof: Proof | None, witnesses: Sequence[TestCase] = ()) -> Showing:
        return Showing(proof, self._runner, list(witnesses), self._written)

    def _not_red(self, proof: Proof, witnesses: Sequence[TestCase] = ()) -> Showing:
        return self._as(None if self._is_revision else proof, witnesses)

    def _red_then_green(self) -> Showing:
        has_code = len(self._test_files) < len(self._patch.files)
        tree = self._patch.with_only(self._test_files) if has_code else self._patch.tree
        red = self._trials.on(tree, self._task.checks)
        if not any(each.failed for each in red):
            if self._written and not self._real_passes(self._written):
                raise self._no_test_ran()
            if not self._is_revision:
                raise self._never_red()
            self._require_a_pass()
            return self._as(None)
        if self._has_only_exit_status(red):
            if self._test_files and all(self._patch.leaves_vacuous(named(path)) for path in self._test_files):
                raise self._no_test_ran()
            return Showing("red, then green")
        if witnesses := self._witnesses(red):
            return self._as("red, then green", witnesses)
        raise self._no_test_ran()

    def _has_only_exit_status(self, red: list[Trial]) -> bool:
        """Whether no runner spoke of the task's tests, and a command that is no known runner went from red to green."""
        if self._tests or self._own_tests(red):
            return False
        pairs = zip(red, self._green, strict=True)
        return any(was.failed and not failed_tests(was) and bool(was.report) == bool(now.report) for was, now in pairs)

    def _witnesses(self, red: list[Trial]) -> list[TestCase]:
        endings = {test.id: test.ending for test in self._own_tests(red)}
        turned = [test for test in self._real_passes(self._tests) if endings.get(test.id) != "passed"]
        # Where a whole file did not load, a test that was only reworked may have needed nothing of the new code.
        sure = [test for test in turned if endings.get(test.id) == "failed" or self._patch.creates(test)]
        sure = sure or [test for test in turned if test in self._written]
        if sure and any(test.ending == "skipped" for test in self._written):
            # The test that needs the new code may be the skipped one, with an easy one passing in its place.
            return [test for test in sure if endings.get(test.id) == "failed" or self._uses_new_code(test)]
        if sure:
            return sure
        # A new import stops a whole file from loading, so its old tests did not pass either. HEAD tells those apart
        # from tests that were added in a way which the file's text does not show, such as a row in a table.
        on_head = self._own_tests(self._trials.on(self._patch.base, self._task.checks)) if turned else []
        passed, seen = {test.id for test in on_head if test.ending == "passed"}, {test.file for test in on_head}
        return [test for test in turned if test.id not in passed and (test.file in seen or self._is_unplaced(test))]

    def _uses_new_code(self, test: TestCase) -> bool:
        patch, code = self._patch, [path for path in self._patch.files if path not in self._test_files]
        new = {word for path in code for word in _words(patch.after(path)) - _words(patch.before(path))}
        return not patch.defines(test) or not new.isdisjoint(_words(patch.code_of(test)))

    def _is_unplaced(self, test: TestCase) -> bool:
        return not test.file or (test.file in self._patch.files and not self._patch.defines(test))

    def _own_tests(self, trials: list[Trial]) -> list[TestCase]:
        placed = (self._patch.placed(test, self._test_files) for test in tests_in(trials).values())
        return [test for test in placed if not test.file or patterns.matches(test.file, self._task.tests)]

    def _real_passes(self, tests: list[TestCase]) -> list[TestCase]:
        return [test for test in tests if test.ending == "passed" and not self._patch.leaves_vacuous(test)]

    def _require_a_pass(self) -> None:
        """A task that needs no red run still may not rest on tests that were skipped, or never collected."""
        if not self._runner:
            return
        is_expected_to_fail = any(each.check.exit_code for each in self._green)
        has_tests = any(not sources.may_configure_tests(path) for path in self._test_files)
        is_all_reported = all(each.report for each in self._green)
        if self._written or (self._task.exemption == "only tests" and has_tests and is_all_reported):
            candidates = self._written or self._tests
        else:
            candidates = list(tests_in(self._green).values())
        if not self._real_passes(candidates) and not is_expected_to_fail and (candidates or self._test_files):
            raise self._no_test_ran()

    def _never_red(self) -> RejectedError:
        tests = ", ".join(self._task.tests)
        if not self._test_files:
            return RejectedError(
                f"the checks of task {self._task.id} pass without its code, and it added no test\n"
                f"Write a test in {tests} that fails until the behaviour is there."
            )
        return RejectedError(
            f"the checks of task {self._task.id} pass with the tests alone, so the tests do not prove the code\n"
            f"Make a test in {tests} fail without your code, and see that the checks run it. "
            "If the behaviour is there already, answer that you are blocked, and that the task needs `red: false`."
        )

    def _no_test_ran(self) -> RejectedError:
        suspects = self._written or [test for test in self._tests if test.ending != "passed"]
        suspects = suspects or list(filter(self._patch.leaves_vacuous, map(named, self._test_files)))
        seen = [
            f"{test.id} {'cannot fail' if test.ending == 'passed' else f'was {test.ending}'}."
            for test in suspects
            if test.ending != "passed" or self._patch.leaves_vacuous(test)
        ]
        return RejectedError(
            "\n".join(
                [
                    f"no test that proves {self._name} ran and passed",
                    *(seen[:_MOST_NAMED] or ["The checks ran no new test that needs your code."]),
                    f"Write a test in {', '.join(self._task.tests) or 'its test files'} that asserts the behaviour, "
                    "that the checks collect, and that is not skipped or expected to fail.",
                ]
            )
        )


def _words(text: str | None) -> set[str]:
    return set(re.findall(r"\w+", text or ""))


def require_a_test_for_each(shown: Collection[tuple[Task, Showing]]) -> None:
    """Tasks of one batch may share a test file and a check, but one test does not prove two of them."""
    proves: dict[str, int] = {}
    claims = [(task, [test.id for test in each.witnesses]) for task, each in shown if each.witnesses]

    def take_one(claimant: int, tried: set[str]) -> bool:
        for test in claims[claimant][1]:
            if test not in tried:
                tried.add(test)
                if test not in proves or take_one(proves[test], tried):
                    proves[test] = claimant
                    return True
        return False

    for number, (task, _) in enumerate(claims):
        if not take_one(number, set()):
            raise RejectedError(
                f"task {task.id} has no test of its own\n"
                f"The batch has fewer new tests than tasks. Write one for each task, in {', '.join(task.tests)}."
            )
