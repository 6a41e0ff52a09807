"""The proof of a fix that has no contract entry: a test newly fails without the code, and passes with it.

Its checks may be the whole suite, and that may fail already. So here red means red where HEAD was not.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from dodo_flow.base.commands import Check
from dodo_flow.base.errors import UsageError
from dodo_flow.documents.tasks.task import Task, is_test
from dodo_flow.engine.checks import Trial, failures
from dodo_flow.engine.proof.patch import Patch, named
from dodo_flow.engine.proof.red_green import Showing, TaskProof
from dodo_flow.engine.proof.trials import Trials, failed_tests, tests_in
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.workspace.workspace import Workspace

_ALSO_TESTS = (
    *(f"**/{name}" for name in ("test.*", "tests.*", "test-*", "*-test.*", "*_tests.*", "*.bats", "*.Tests")),
    *(f"**/*{ending}.*" for ending in ("Test", "Tests")),
    "spec",
)
"""No entry says where a fix's tests are, so the rarer customs count too."""
_OTHER_CHECK = "Mend that first, or name a command that runs just the new test: --check COMMAND"


def as_task(name: str, checks: Sequence[Check]) -> Task:
    return Task(name, writes=("**",), tests=_ALSO_TESTS, checks=tuple(checks))


def require_usable_checks(task: Task, on_head: Sequence[Trial], workspace: Workspace) -> None:
    """Refuse checks that no patch could make newly fail, before a patch is paid for."""

    def awaits_its_test(check: Check) -> bool:
        return any(is_test(path, [task]) and not (workspace.root / path).exists() for path in _paths_in(check))

    if all(each.failed and not each.report and not awaits_its_test(each.check) for each in on_head):
        raise _says_nothing(on_head[0])


class NewFailureProof(TaskProof):
    def __init__(self, task: Task, patch: Patch, trials: Trials) -> None:
        # Rust's tests, and Python's doctests, may be in the very file that is mended.
        green = tests_in(trials.on_patched(patch.tree, task.checks)).values()
        self._new_in_code = [test for test in green if patch.creates(test) and not is_test(test.file, [task])]
        super().__init__(
            replace(task, tests=tuple(path for path in patch.files if is_test(path, [task]))),
            patch,
            trials,
            is_revision=False,
        )

    @property
    def _name(self) -> str:
        return "the fix"

    def shown(self) -> Showing:
        try:
            return self._newly_red_then_green()
        except RejectedError:
            if passes := self._real_passes(self._new_in_code):
                return self._as("new test passes", passes)
            raise

    def _newly_red_then_green(self) -> Showing:
        if not self._test_files:
            raise RejectedError(
                "it added no test\nWrite one that fails without your code, in a file that is named as tests are."
            )
        checks, patch = self._task.checks, self._patch
        on_head, red = self._trials.on(patch.base, checks), self._trials.on(patch.with_only(self._test_files), checks)
        failed_before = {test.id for each in on_head for test in failed_tests(each)}
        newly_failed = [test for each in red for test in failed_tests(each) if test.id not in failed_before]
        runs = list(zip(on_head, red, self._green, strict=True))
        turned = [(then, now) for was, then, now in runs if then.failed and self._is_news(was)]
        if not turned and not newly_failed:
            raise self._never_red()
        # New data, such as a snapshot, can turn a test in a file that the patch leaves alone.
        self._task = replace(self._task, tests=(*self._test_files, *(test.file for test in newly_failed if test.file)))
        self._tests = [test for test in self._own_tests(self._green) if test.id not in failed_before]
        if self._tests or self._own_tests(red):
            if witnesses := self._witnesses(red):
                return self._as("red, then green", witnesses)
        elif still_red := [now for _, now in turned if now.failed]:
            raise RejectedError(*failures(still_red))
        elif any(not failed_tests(then) and bool(then.report) == bool(now.report) for then, now in turned) and not all(
            patch.leaves_vacuous(named(path)) for path in self._test_files
        ):
            return Showing("red, then green")
        raise self._no_test_ran()

    def _is_news(self, on_head: Trial) -> bool:
        """Whether this check's failure would be the patch's doing: HEAD passes it, or lacks the test that it runs."""
        return not on_head.failed or any(
            self._patch.adds(path) and path in self._test_files for path in _paths_in(on_head.check)
        )

    def _never_red(self) -> RejectedError:
        if self._written and not self._real_passes(self._written):
            return self._no_test_ran()
        return RejectedError(
            "no test newly fails without its code, so nothing proves the fix\n"
            "Write a test that fails until the fix is there, and see that the checks run it. What fails on HEAD "
            "already does not count. If the behaviour is right as it is, answer that you are blocked."
        )


def _paths_in(check: Check) -> list[str]:
    """Each word of the command that may be a file, from the project's root."""
    words = (word.removeprefix("./") for word in re.findall(r"[\w./-]+", check.run) if "." in word or "/" in word)
    return [word if check.cwd == "." else f"{check.cwd.rstrip('/')}/{word}" for word in words]


def _says_nothing(trial: Trial) -> UsageError:
    headline, _, output = failures([trial])[0].partition("\n")
    problem = f"{headline} on HEAD and named no test, so it cannot show that a test newly fails"
    return UsageError(problem, f"{_OTHER_CHECK}\n{output}".rstrip())
