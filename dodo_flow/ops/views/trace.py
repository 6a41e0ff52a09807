"""From each requirement to its tasks, commits and checks. It reads receipts and git, and runs no check."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.commands import Check
from dodo_flow.documents.openspec.spec import folded
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph.change import Change
from dodo_flow.graph.status import proof_wording
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target, commands_of
from dodo_flow.workspace.git import literal


class Commit(Struct, frozen=True):
    id: str
    subject: str


class CheckOutcome(Struct):
    """A check's result on the code as it is now, on this machine."""

    command: str
    result: Literal["passed", "failed", "not run"]
    shortfall: str = ""
    output: str = ""
    expects: str = ""


class TracedTask(Struct):
    target: str
    title: str
    proof: str
    commits: list[Commit]
    checks: list[CheckOutcome]
    gaps: list[str]
    shown: list[str]
    """What the proof showed, and what it did not."""


class Thread(Struct):
    """A requirement with its tasks. `requirement` is empty for the tasks that answer for none."""

    requirement: str
    tasks: list[TracedTask]
    gaps: list[str] = []


class Ruling(Struct):
    target: str
    result: str
    by: str
    at: str
    holds: bool
    """False once what was approved or judged has changed."""
    findings: list[str]


class Trace(Struct):
    threads: list[Thread]
    checks: list[CheckOutcome]
    rulings: list[Ruling]
    gaps: int


def trace(assessment: Assessment) -> Trace:
    change, outcomes = assessment.change, check_outcomes(assessment)
    landings = _landings(change)
    tasks = {
        each.task: _traced(assessment, each, outcomes, landings) for each in assessment.targets.values() if each.task
    }
    threads = _threads(change, tasks)
    gaps = sum(len(each.gaps) for each in threads) + sum(len(each.gaps) for each in tasks.values())
    rulings = [found for each in assessment.targets.values() if (found := ruling(assessment, each))]
    return Trace(threads, list(outcomes.values()), rulings, gaps)


def traced_task(assessment: Assessment, target: Target) -> TracedTask:
    return _traced(assessment, target, check_outcomes(assessment), _landings(assessment.change))


def check_outcomes(assessment: Assessment, only: Target | None = None) -> dict[Check, CheckOutcome]:
    """The outcome of each check. A check that ran for two targets has failed if either run did."""
    outcomes: dict[Check, CheckOutcome] = {}
    for target in [only] if only else assessment.targets.values():
        if target.kind != "check" or assessment.is_ruled_out(target):
            continue
        checks, run = commands_of(assessment.change, target), assessment.check_run(target)
        outcomes |= {check: _unrun(check) for check in checks if check not in outcomes}
        for check, each in zip(checks, run.results, strict=True) if run else ():
            if each.shortfall:
                outcomes[check] = replace(_unrun(check), result="failed", shortfall=each.shortfall, output=each.output)
            elif outcomes[check].result != "failed":
                outcomes[check] = replace(_unrun(check), result="passed")
    return outcomes


def _unrun(check: Check) -> CheckOutcome:
    return CheckOutcome(check.run, "not run", expects=check.expects)


def ruling(assessment: Assessment, target: Target) -> Ruling | None:
    if target.kind not in ("gate", "verdict") or (receipt := assessment.receipt(target)) is None:
        return None
    state = assessment[target.id]
    holds = not state.changed and state.status != "pending" and not receipt.lost
    by = receipt.by or target.role
    return Ruling(target.id, proof_wording.ruling(receipt), by, receipt.at, holds, receipt.findings)


def _threads(change: Change, tasks: dict[Task, TracedTask]) -> list[Thread]:
    threads = {key: Thread(claim.name, []) for key, claim in change.claims.items()}
    own, loose = list(threads.values()), Thread("", [])
    for task, traced in tasks.items():
        named = [threads.setdefault(folded(name), Thread(name, [])) for name in dict.fromkeys(task.covers)]
        # A code task that names nothing depends on, and so answers for, all the specs.
        for thread in named or (own if task.kind == "code" else []) or [loose]:
            thread.tasks.append(traced)
    for key, claim in change.claims.items():
        if claim.needs_task and not threads[key].tasks:
            threads[key].gaps = ["no task covers it" if tasks else "no contract gives it a task"]
    return [*threads.values(), *([loose] if loose.tasks else [])]


def _traced(
    assessment: Assessment, target: Target, outcomes: dict[Check, CheckOutcome], landings: dict[str, Commit]
) -> TracedTask:
    assert target.task is not None
    task, receipt, state = target.task, assessment.receipt(target), assessment[target.id]
    patches = receipt.patches if receipt else []
    commits = list(dict.fromkeys(landings[each] for each in patches if each in landings))
    checks = [outcomes.get(each) or _unrun(each) for each in task.checks]
    gaps = []
    if task.kind == "deferred":
        gaps.append("deferred")
    elif state.status != "fresh":
        gaps.append(f"{state.status}: {'; '.join(state.reasons)}")
    if patches and not commits:
        gaps.append("no commit holds its receipt")
    if receipt and any(each.result == "failed" for each in checks):
        gaps.append("a check fails now")
    elif receipt and any(each.result == "not run" for each in checks):
        gaps.append("not checked on this code, on this machine")
    proof, shown = proof_wording.label(task, receipt), proof_wording.account(task, receipt)
    return TracedTask(target.id, task.title, proof, commits, checks, gaps, shown)


def _landings(change: Change) -> dict[str, Commit]:
    """The commit that first put each patch in the lock. Receipts name no commit, so this holds after a rebase too."""
    repository = change.project.repository
    if repository is None or not any(receipt.patches for receipt in change.receipts.values()):
        return {}
    plainly = ("--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-follow")
    lock = literal([repository.prefix + change.lock_path])
    log = repository.git.maybe("log", "--reverse", "--format=%x00%h %s", "--patch", "-U0", *plainly, "--", *lock)
    found: dict[str, Commit] = {}
    for entry in (log or "").split("\0")[1:]:
        title, _, diff = entry.partition("\n")
        commit = Commit(*title.encode(errors="replace").decode().partition(" ")[::2])
        for patch in re.findall(r"(?m)^\+ +- ['\"]?(\w+)", diff):
            found.setdefault(patch, commit)
    return found
