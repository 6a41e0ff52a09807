"""Judging a patch by running checks. No agent is asked."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check, as_checks
from dodo_flow.documents.openspec.spec import folded
from dodo_flow.documents.tasks.task import Task
from dodo_flow.engine.checks import Trial, failures
from dodo_flow.engine.proof.changed_tests import TestEdits
from dodo_flow.engine.proof.held import HeldRequirement, held_requirements
from dodo_flow.engine.proof.landed import Proven, landed_tasks
from dodo_flow.engine.proof.new_failure import NewFailureProof
from dodo_flow.engine.proof.patch import Patch, whole
from dodo_flow.engine.proof.project_checks import Failure, ProjectChecks, failures_on
from dodo_flow.engine.proof.red_green import Showing, TaskProof, require_a_test_for_each
from dodo_flow.engine.proof.restoring import restored
from dodo_flow.engine.proof.trials import Trials, tests_in
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.runners.results import TestCase
from dodo_flow.store.lock import Evidence
from dodo_flow.workspace.ignored import missing_ignored_hint

_MOST_NAMED = 10


class Duties(Struct, frozen=True):
    """What one patch is for."""

    checks: Sequence[Check]
    """They must all pass, with no excuse."""
    tasks: Sequence[Task] = ()
    """Each needs a proof of its own. A fix for failed checks has none."""
    alterable: Sequence[str] = ()
    """Further tests that a person has let the patch change."""
    needs_new_failure: bool = False
    """The tasks' checks may fail on HEAD. That is excused, and is not the red which they need."""
    restores: HeldRequirement | None = None
    """If this requirement fails on HEAD, that is the red, and the patch must make the requirement hold."""

    @property
    def all_checks(self) -> list[Check]:
        return as_checks(
            [*self.checks, *(each for task in self.tasks if self.needs_new_failure for each in task.checks)]
        )


class Judgement(Struct):
    shown: dict[str, Showing]
    """By the ids of the tasks."""
    evidence: Evidence
    """What holds for the patch as a whole."""
    forbidden: dict[str, str]
    """The tests that it changes and may not, each with the task or the requirement that it proves, if any."""
    test_edits: list[str]
    """The paths by which it does so."""


def judge(assessment: Assessment, patch: Patch, duties: Duties, trials: Trials) -> Judgement:
    """Raises `RejectedError` for a patch that is at fault whatever a person says."""
    case = _Case(assessment, patch, duties, trials)
    excuses = case.require_passing_checks()
    silenced = case.edits.silenced(trials, case.checks_that_see_the_edits(), case.guarded)
    forbidden = {test.id: case.prover_of(test) for test in silenced if not case.may_change(test)}
    shown = [(task, case.shown_for(task)) for task in duties.tasks]
    require_a_test_for_each(shown)
    ran = tests_in(trials.on_patched(patch.tree, case.checks)).values()
    evidence = Evidence(
        altered=_ids(test for test in (*silenced, *filter(patch.reworks, ran)) if not case.is_own(test)),
        skipped=_ids(test for test in ran if test.ending == "skipped" and patch.writes(test)),
        excused=[each.name for each in excuses if not each.is_new],
        broken=[each.name for each in excuses if each.is_new],
        postponed=[check.run for check in case.project.slow if check not in duties.all_checks],
    )
    edited = {test.file for test in silenced if test.id in forbidden} & {*case.edits.test_files}
    undone = sorted(edited) or case.edits.configuration or case.edits.paths
    return Judgement({task.id: each for task, each in shown}, evidence, forbidden, undone)


def require_passing_checks(assessment: Assessment, patch: Patch, duties: Duties, trials: Trials) -> None:
    """All that is asked of a patch which has been judged before, on other code."""
    _Case(assessment, patch, duties, trials).require_passing_checks()


class _Case:
    def __init__(self, assessment: Assessment, patch: Patch, duties: Duties, trials: Trials) -> None:
        self._change = assessment.change
        self._patch = patch
        self._duties = duties
        self._trials = trials
        self.landed = landed_tasks(assessment)
        own = {task.id for task in duties.tasks}
        self._own = [each for each in self.landed if each.task.id in own]
        self._outdated = [each for each in self.landed if each.task.id not in own and each.changed]
        self._standing = [each for each in self.landed if each.task.id not in own and not each.changed]
        self.edits = TestEdits(patch, self._change.tasks or duties.tasks)
        self.project = ProjectChecks(self._change.project)
        quick = [check for check in self.project.all if check not in self.project.slow]
        reached = [check for each in self._standing if self.edits.reach(each) for check in each.checks]
        # The tests' configuration can silence any requirement's tests.
        requirements = held_requirements(self._change, None if self.edits.configuration else patch.files)
        self._held = [each for each in requirements if not each.is_released]
        self._released = [each for each in requirements if each.is_released]
        self.guarded: list[Proven] = [*self._standing, *self._held]
        served = [check for each in self._held for check in each.checks if check not in self.project.slow]
        self.checks = as_checks([*duties.all_checks, *quick, *reached, *served])

    def require_passing_checks(self) -> list[Failure]:
        """Returns the failures that are excused."""
        own = self._trials.on_patched(self._patch.tree, self._duties.checks)
        if failed := [each for each in own if each.failed]:
            raise RejectedError(*map(self._explained, failed))
        others = [check for check in self.checks if check not in self._duties.checks]
        found = failures_on(self._patch, self._trials, others)
        if faults := [each for each in found if not self._is_excused(each)]:
            by_check = {each.trial.check: [it for it in faults if it.trial is each.trial] for each in faults}
            raise RejectedError(*map(self._breakage, by_check.values()))
        self.project.measure(self._trials.on_patched(self._patch.tree, self.checks))
        return found

    def shown_for(self, task: Task) -> Showing:
        if self._duties.restores and (shown := restored(self._duties.restores, self._patch, self._trials)):
            return shown
        if self._duties.needs_new_failure:
            return NewFailureProof(task, self._patch, self._trials).shown()
        is_revision = any(each.task.id == task.id for each in self.landed)
        return TaskProof(task, self._patch, self._trials, is_revision=is_revision).shown()

    def checks_that_see_the_edits(self) -> list[Check]:
        """Slow checks are spared only where the patch has left every line of the tests in place."""
        return self.checks if self.edits.only_add_lines else as_checks([*self.checks, *self.project.slow])

    def prover_of(self, test: TestCase) -> str:
        """A test that a released requirement shares with others is free to change with that requirement."""
        provers = self._standing if self._is_released(test) else self.guarded
        return next((each.label for each in provers if each.is_proven_by(test)), "")

    def is_own(self, test: TestCase) -> bool:
        """Whether the test proves just this patch's tasks, whose revision is what changes it."""
        return not self.prover_of(test) and any(each.is_proven_by(test) for each in self._own)

    def may_change(self, test: TestCase) -> bool:
        tasks = self._duties.tasks
        if _is_among(test, [*self._duties.alterable, *(each for task in tasks for each in task.alterable)]):
            return True
        if self.prover_of(test):
            return False
        return (
            any(each.is_proven_by(test) for each in (*self._own, *self._outdated, *self._released))
            or any(task.names(test.file) for task in tasks or self._change.tasks)
            or patterns.matches(test.file, self._change.project.settings.shared_writes)
            or (test.file in self.edits.test_files and any(map(self._replaces_a_requirement, tasks)))
        )

    def _is_released(self, test: TestCase) -> bool:
        return any(each.is_proven_by(test) for each in self._released)

    def _replaces_a_requirement(self, task: Task) -> bool:
        """Whether the task answers for a main requirement that the change modifies or removes."""
        deltas = self._change.deltas.items()
        replaced = {folded(f"{name}/{each.name}") for name, (_, it) in deltas for each in (*it.modified, *it.removed)}
        is_removing = any(delta.removed for _, (_, delta) in deltas)  # A removal asks for no task to cover it.
        return is_removing or bool(replaced.intersection(map(folded, task.covers)) if task.covers else replaced)

    def _is_excused(self, failure: Failure) -> bool:
        own = {task.id for task in self._duties.tasks}
        if not failure.is_new:
            broken = (each.receipt.evidence for each in self.landed if each.task.broken_until in own)
            is_put_off = any(task.broken_until for task in self._duties.tasks)
            return is_put_off or not any(failure.name in each.broken for each in broken if each)
        if any(task.broken_until and task.broken_until not in own for task in self._duties.tasks):
            return True
        # Tasks that share a changed requirement are revised in turn, and the first cannot write the others' tests.
        if failure.test:
            is_only_held = failure.trial.check not in (*self.project.all, *self._duties.all_checks)
            if is_only_held and failure.test.name and self._is_released(failure.test):
                return True
            return any(each.is_proven_by(failure.test) for each in self._outdated)
        return any(each.changed & own.changed for each in self._outdated for own in self._own)

    def _explained(self, trial: Trial) -> str:
        hint = missing_ignored_hint(self._trials.workspace, f"{trial.check.run}\n{trial.result.output}")
        return "\n".join(filter(None, [*failures([trial]), hint]))

    def _breakage(self, faults: list[Failure]) -> str:
        trial = faults[0].trial
        prover = next((each.label for each in self.guarded if trial.check in each.checks), None)
        whose = f"the check of {prover}" if prover and trial.check not in self.project.all else "the project"
        failed = [each.test for each in faults if each.test]
        if broken := [each.label for each in self._held if any(map(each.is_proven_by, failed))]:
            whose = ", ".join(broken[:_MOST_NAMED])
        headline, _, output = self._explained(trial).partition("\n")
        tests = ", ".join(each.name for each in faults[:_MOST_NAMED] if each.test)
        advice = (
            f"{f'These must pass: {tests}. ' if tests else ''}Mend your code. If the failure is one that this work "
            "has to cause, and what must follow lies outside your boundary, answer that you are blocked."
        )
        if gone := [path for path, each in self._patch.files.items() if not each.after and path in trial.check.run]:
            advice = f"The check names {', '.join(gone)}, which the patch moves or deletes. Leave that where it is."
        return f"it breaks {whose}: {headline}\n{advice}\n{output}"


def _ids(tests: Iterable[TestCase]) -> list[str]:
    return list(dict.fromkeys(whole(test).id for test in tests))


def _is_among(test: TestCase, wanted: Collection[str]) -> bool:
    """A test's id also names its parametrised cases, and that of a class or a suite names its tests."""
    starts = tuple(each + joint for each in wanted if "::" in each for joint in ("[", "::", " > ", "/"))
    return patterns.matches(test.file, wanted) or test.id in wanted or test.id.startswith(starts)
