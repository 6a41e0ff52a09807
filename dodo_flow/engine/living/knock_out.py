"""The proof of code that exists: its tests pass, and do not once the code is knocked out. No agent is asked."""

import posixpath

from dodo_flow.base import patterns
from dodo_flow.documents.tasks.task import Task
from dodo_flow.engine.checks import failures
from dodo_flow.engine.proof.patch import Patch, named, whole
from dodo_flow.engine.proof.trials import Trials, runner_of, tests_in
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.runners.gutting import gutted
from dodo_flow.runners.results import TestCase
from dodo_flow.store.lock import Evidence
from dodo_flow.workspace import index
from dodo_flow.workspace.git import Difference, Repository


class KnockOut:
    """For a task that `proves` files of `tree`."""

    def __init__(self, task: Task, repository: Repository, tree: str, trials: Trials) -> None:
        self._task = task
        self._repository = repository
        self._tree = tree
        self._trials = trials
        self._wanted = list(map(named, task.tests))
        places = [*task.proves, *(_place(test.file) for test in self._wanted)]
        entries = repository.tree_entries(tree, [posixpath.normpath(repository.prefix + each) for each in places])
        # Seen as a patch that adds them, the files answer the judge's usual questions about a test's code.
        self._files = Patch(repository, tree, tree, (Difference(path, "", entry) for path, entry in entries.items()))
        self._code = ", ".join(task.proves)

    def evidence(self) -> Evidence:
        """Raises `RejectedError` unless the task's `tests` are seen to need the code."""
        self._require_files()
        checks = self._task.checks
        green = self._trials.on(self._tree, checks)
        if failed := failures(green):
            raise RejectedError(*failed)
        red = self._trials.on(self._knocked_out(), checks)
        if not any(each.failed for each in red):
            raise RejectedError(f"its checks pass with {self._code} knocked out too, so they do not prove that code")
        runner = runner_of(green)
        if runner:
            ran = [self._placed(test) for test in tests_in(green).values()]
            survivors = {self._placed(test) for test in tests_in(red).values() if test.ending == "passed"}
            tests = self._all_witnesses(ran, survivors)
        else:
            tests = [named(path) for wanted in self._wanted for path in self._files_of(wanted)]
        return Evidence(runner=runner, tests={test.id: self._files.stamp(test) for test in tests})

    def _require_files(self) -> None:
        absent = [path for path in self._task.proves if path not in self._files.files]
        absent += [test.file for test in self._wanted if self._task.kind == "check" and not self._files_of(test)]
        if absent:
            raise RejectedError(f"it names what is not committed: {', '.join(dict.fromkeys(absent))}")

    def _knocked_out(self) -> str:
        entries = {}
        for file in (self._files.files[path] for path in self._task.proves):
            data = gutted(file.path, self._repository.blob(file.after) or b"")
            entries[file.path] = self._repository.store(data, mode=file.after.split()[0])
        return index.tree_with(self._repository, self._tree, entries)

    def _all_witnesses(self, ran: list[TestCase], survivors: set[TestCase]) -> list[TestCase]:
        """Each found test is a claim that must hold. Of the tests and fixtures that a task writes, one will do."""
        tests, problems = [], []
        for wanted in self._wanted:
            try:
                tests += self._witnesses(wanted, ran, survivors)
            except RejectedError as rejection:
                problems += rejection.problems
        if not tests or (problems and self._task.kind == "check"):
            raise RejectedError(*problems)
        return tests

    def _witnesses(self, wanted: TestCase, ran: list[TestCase], survivors: set[TestCase]) -> list[TestCase]:
        own = [test for test in ran if _is_meant(test, wanted)]
        if not own:
            raise RejectedError(f"its checks did not run {wanted.id}")
        if not (passed := [test for test in own if test.ending == "passed"]):
            raise RejectedError(f"{wanted.id} was {own[0].ending}")
        if not (real := [test for test in passed if not self._files.leaves_vacuous(test)]):
            raise RejectedError(f"{wanted.id} cannot fail")
        if not (needy := [whole(test) for test in real if test not in survivors]):
            raise RejectedError(f"{wanted.id} passes with {self._code} knocked out too, so it does not prove that code")
        return needy

    def _files_of(self, wanted: TestCase) -> list[str]:
        return [path for path in self._files.files if patterns.matches(path, [wanted.file])]

    def _placed(self, test: TestCase) -> TestCase:
        return self._files.placed(test, (path for each in self._wanted for path in self._files_of(each)))


def _place(pattern: str) -> str:
    return patterns.fixed_folder(pattern) if patterns.is_glob(pattern) else pattern


def _is_meant(test: TestCase, wanted: TestCase) -> bool:
    """A test's name also means its cases, and that of a class or a suite means its tests."""
    within = tuple(wanted.name + joint for joint in ("[", "::", " > ", "/"))
    is_named = wanted.name in ("", test.name) or test.name.startswith(within)
    return is_named and patterns.matches(test.file, [wanted.file])
