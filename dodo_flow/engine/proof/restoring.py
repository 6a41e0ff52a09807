"""The proof of a fix that makes a failing main requirement hold again. Its tests are red already, so none is added."""

from dodo_flow.engine.checks import Trial, failures
from dodo_flow.engine.proof.held import HeldRequirement
from dodo_flow.engine.proof.patch import Patch, whole
from dodo_flow.engine.proof.red_green import Showing
from dodo_flow.engine.proof.trials import Trials, failed_tests, runner_of, tests_in
from dodo_flow.engine.rejection import RejectedError


def restored(requirement: HeldRequirement, patch: Patch, trials: Trials) -> Showing | None:
    """None if the requirement holds without the patch, so that the fix needs a test of its own."""
    if holds(requirement, trials.on(patch.base, requirement.checks)):
        return None
    green = trials.on_patched(patch.tree, requirement.checks)
    if not holds(requirement, green):
        why = "\n".join(failures(green)) or "One of its tests is skipped, or is not run."
        raise RejectedError(f"{requirement.label} still does not hold\n{why}")
    runner = runner_of(green)
    return Showing("red, then green", runner, list(filter(requirement.is_proven_by, tests_in(green).values())))


def holds(requirement: HeldRequirement, ran: list[Trial]) -> bool:
    """A check that fails only for the tests of other work is not held against the requirement."""
    for trial in (each for each in ran if each.failed):
        if not (failed := failed_tests(trial)) or any(map(requirement.is_proven_by, failed)):
            return False
    passed = {whole(test).id for test in tests_in(ran).values() if test.ending == "passed"}
    removed = {name for name, fate in requirement.requirement.altered.items() if fate == "removed"}
    return {test.id for test in requirement.tests if test.name} <= passed | removed
