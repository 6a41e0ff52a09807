"""The user's test commands, tier by tier, and what came of them."""

from functools import lru_cache

from dodo_flow.base.commands import Check, as_checks
from dodo_flow.base.settings.shape import TEST_TIERS
from dodo_flow.graph.change import Change
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.store.notes import CheckResult, CheckRun

TEST_RUN = "test-run"


def tiers(change: Change) -> dict[str, list[Check]]:
    settings = change.project.settings
    written = {"functional": settings.checks, **settings.tests}
    return {tier: as_checks(written.get(tier, [])) for tier in TEST_TIERS}


def all_commands(change: Change) -> list[Check]:
    return as_checks([check for checks in tiers(change).values() for check in checks])


@lru_cache(maxsize=2)
def last_results(change: Change) -> dict[str, CheckResult]:
    """Each command's result: from the run on this code or, if the code has been edited since, the newest run."""
    assessment = Assessment(change)
    run = assessment.check_run(assessment.targets[TEST_RUN]) or next(iter(change.notes(TEST_RUN).all(CheckRun)), None)
    commands = {check.run for check in all_commands(change)}
    results: dict[str, CheckResult] = {}
    for result in run.results if run else []:
        # One command may be run in several folders, and passes only if it does in all.
        if result.command in commands and (result.shortfall or result.command not in results):
            results[result.command] = result
    return results
