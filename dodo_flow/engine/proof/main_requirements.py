"""Running the checks that prove main requirements, on a copy of the checkout. No agent is asked."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue
from threading import Event

import msgspec

from dodo_flow.base.commands import Check
from dodo_flow.engine.checks import Trial, run_in
from dodo_flow.engine.proof.patch import named, whole
from dodo_flow.graph.living.specs import MainRequirement
from dodo_flow.graph.living.stamps import code_of
from dodo_flow.graph.project import Project
from dodo_flow.runners.pieces import cases_listed
from dodo_flow.runners.results import TestCase
from dodo_flow.store.notes import CheckResult
from dodo_flow.store.proof_runs import Breach, Breaches, Passes, proof_notes
from dodo_flow.workspace import index
from dodo_flow.workspace.leaks import refuse_leaks
from dodo_flow.workspace.provided import provided_key
from dodo_flow.workspace.workspace import borrowed

_MOST_NAMED = 5
_PICKS_CASES = re.compile(r"\[|\s(-k|--deselect)|pytest.*\s-m")
_SKIPS_CASES = re.compile(r"skip|xfail|todo|marks=", re.IGNORECASE)


def run_proofs(
    project: Project,
    requirements: Sequence[MainRequirement],
    cancel: Event,
    before: Callable[[Check], None] = lambda _: None,
) -> None:
    """Run the requirements' checks, set the `breach` of each, and note the failures for `flow status`.

    Each distinct check runs once. One that has passed on this very tree is not run again, even if its run was
    interrupted later. One that failed is.
    """
    proofs = [(each, each.proof) for each in requirements if each.proof]
    if not proofs:
        return
    repository, notes = project.require_repository(), proof_notes(project.root)
    tree, code = index.snapshot(repository)
    key = code + provided_key(repository, project.settings.workspace)
    passes = kept if (kept := notes.get(Passes)) and kept.tree == key else Passes(key, {})
    checks = dict.fromkeys(check for _, proof in proofs for check in proof.checks)
    unrun = [check for check in checks if _key(check) not in passes.reports]
    trials: dict[Check, Trial] = {}
    try:
        _side_by_side(project, tree, unrun, cancel, before, trials)
    finally:
        passes.reports |= {_key(check): each.report for check, each in trials.items() if not each.failed}
        notes.put(passes)
    for check in checks.keys() - trials.keys():
        trials[check] = Trial(check, CheckResult(check.run, None, ""), passes.reports[_key(check)])
    seen = {check: _Seen(trial) for check, trial in trials.items()}
    on_record = {test for _, proof in proofs for test in proof.tests}
    for requirement, proof in proofs:
        left = (test for test in proof.tests if requirement.altered.get(test) != "removed")
        tests = {named(test): code_of(project.tree, test) or "" for test in left}
        requirement.breach = _breach(tests, [seen[check] for check in proof.checks], on_record)
    earlier = noted.found if (noted := notes.get(Breaches)) and noted.code == code else {}
    found = earlier | {each.target: each.breach for each, _ in proofs}
    if failing := {target: breach for target, breach in found.items() if breach}:
        notes.put(Breaches(code, failing))
    else:
        notes.forget(Breaches)


def _side_by_side(
    project: Project,
    tree: str,
    checks: Sequence[Check],
    cancel: Event,
    before: Callable[[Check], None],
    ended: dict[Check, Trial],
) -> None:
    """Add each trial to `ended`. A workspace takes the next command when it is free, with all checks that share it."""
    repository, by_command = project.require_repository(), defaultdict(list)
    for check in checks:
        by_command[check.run, check.cwd].append(check)
    waiting: SimpleQueue[list[Check]] = SimpleQueue()
    for group in by_command.values():
        waiting.put(group)

    def work(_: int) -> None:
        with borrowed(repository, project.settings, cancel) as workspace:
            workspace.load(tree, head=repository.head(), exact_setup=True)
            refuse_leaks(workspace)
            while True:
                try:
                    group = waiting.get_nowait()
                except Empty:
                    return
                ended.update({it.check: it for it in run_in(workspace, group, cancel, before, with_reports=True)})

    workers = range(min(project.settings.execution.jobs, len(by_command)))
    with ThreadPoolExecutor(len(workers) or 1) as pool:
        list(pool.map(work, workers))


class _Seen:
    """One trial, with the cases that it reported by test function and by file."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self._cases: dict[tuple[str, str], list[TestCase]] = defaultdict(list)
        cases = trial.report.tests if trial.report else []
        for case in cases:
            for name in {whole(case).name, ""}:
                self._cases[case.file, name].append(case)
        self.failed = list(dict.fromkeys(whole(case).id for case in cases if case.ending == "failed"))

    def cases_of(self, test: TestCase) -> list[TestCase]:
        """Some runners leave out the file."""
        return self._cases.get((test.file, test.name), self._cases.get(("", test.name), []) if test.name else [])


def _breach(tests: Mapping[TestCase, str], seen: list[_Seen], on_record: set[str]) -> Breach | None:
    """A check that many share is not held against this requirement where it fails only for the tests of others."""
    faults = list(_faults_of(tests, seen))
    is_shown = bool(tests) and all(test.name for test in tests) and not faults
    failed = [
        each
        for each in seen
        if each.trial.failed and not (is_shown and each.failed and on_record.issuperset(each.failed))
    ]
    if not failed and not faults:
        return None
    reasons = [f"`{each.trial.check.run}` {each.trial.result.shortfall}" for each in failed]
    if not faults:
        faults = [f"{test} failed" for each in failed for test in each.failed]
    return Breach([*faults[:_MOST_NAMED], *reasons], "\n".join(each.trial.result.output for each in failed))


def _faults_of(tests: Mapping[TestCase, str], seen: list[_Seen]) -> Iterator[str]:
    """Each test comes with its code. A case may be left out only where that code, or the check, says so."""
    picks_cases = any(_PICKS_CASES.search(each.trial.check.run) for each in seen)
    for test, code in tests.items():
        cases = [case for each in seen for case in each.cases_of(test)]
        endings = {case.ending for case in cases}
        if "failed" in endings and (test.name or any(each.trial.failed for each in seen)):
            yield f"{test.id} failed"
        elif endings == {"skipped"} or ("skipped" in endings and code and not _SKIPS_CASES.search(code)):
            yield f"{test.id} was skipped"
        elif not endings and test.name:
            yield f"{test.id} was not run"
        elif test.name and not picks_cases and len({case.name for case in cases}) < cases_listed(test.file, code):
            yield f"some cases of {test.id} were not run"


def _key(check: Check) -> str:
    return msgspec.json.encode(check).decode()
