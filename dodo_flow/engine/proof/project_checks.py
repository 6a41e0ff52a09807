"""No commit breaks the project: the checks that every patch must pass, besides its own."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from dodo_flow.base.commands import Check, as_checks
from dodo_flow.engine.checks import Trial
from dodo_flow.engine.proof.patch import Patch
from dodo_flow.engine.proof.trials import Trials, failed_tests, tests_in
from dodo_flow.graph.change import WHOLE_PROJECT
from dodo_flow.graph.project import Project
from dodo_flow.runners.results import TestCase
from dodo_flow.store.notes import Slow

_QUICK_SECONDS = 60


class ProjectChecks:
    """The checks in `flow.yaml`, and which of them this machine has measured as too slow for every commit."""

    def __init__(self, project: Project) -> None:
        self._notes = project.local.notes(WHOLE_PROJECT, "checks")
        self.all = as_checks(project.settings.checks)
        self.slow = [check for check in self.all if not check.every_commit and self._is_slow(check)]

    def measure(self, trials: Iterable[Trial]) -> None:
        for each in trials:
            # A run that fails early says nothing of how long the whole check takes.
            is_slow = each.seconds > _QUICK_SECONDS
            if each.check in self.all and is_slow != self._is_slow(each.check) and (is_slow or not each.failed):
                self._notes.put(Slow(each.seconds), _key(each.check))

    def _is_slow(self, check: Check) -> bool:
        return (self._notes.get(Slow, _key(check)) or Slow(0)).seconds > _QUICK_SECONDS


def _key(check: Check) -> str:
    return xxh3_64_hexdigest(f"{check.cwd}\0{check.run}".encode())


class Failure(Struct):
    """One test that failed or, where the runner does not tell, a whole check."""

    trial: Trial
    test: TestCase | None
    is_new: bool
    """Without the patch, it does not fail."""

    @property
    def name(self) -> str:
        return self.test.id if self.test else self.trial.check.run


def failures_on(patch: Patch, trials: Trials, checks: Sequence[Check]) -> list[Failure]:
    """What fails on the patched tree. A new failure is run twice, so that no builder is paid to chase a flaky test."""
    found = _compared(patch, trials, checks)
    repeatable = (each.trial for each in found if each.is_new and each.trial.result.kind == "wrong result")
    if doubted := {each.check for each in repeatable}:
        trials.forget(patch.tree, doubted)
        return _compared(patch, trials, checks)
    return found


def _compared(patch: Patch, trials: Trials, checks: Sequence[Check]) -> list[Failure]:
    failed = [each for each in trials.on_patched(patch.tree, checks) if each.failed]
    found = []
    for now, was in zip(failed, trials.on(patch.base, [each.check for each in failed]), strict=True):
        if tests := failed_tests(now):
            before = tests_in([was])
            passed = {key for test in before.values() if test.ending == "passed" for key in (test.id, test.file)}
            found += [Failure(now, test, not was.failed or _is_new(test, before, passed, patch)) for test in tests]
        else:
            is_worse = now.result.kind in ("ran over", "does not build") and now.result.kind != was.result.kind
            found.append(Failure(now, None, not was.failed or is_worse or (bool(failed_tests(was)) and not now.report)))
    return found


def _is_new(test: TestCase, before: dict[str, TestCase], passed: Collection[str], patch: Patch) -> bool:
    """A failing run may stop early, so a test that it never reached is new only if the patch touched its file."""
    if test.id in before and before[test.id].ending == "failed":
        return False
    return test.id in passed or test.file in patch.files
