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
from dodo_flow.graph.status.on_record import ChangeOnRecord
from dodo_flow.graph.status.target_state import TargetState
from dodo_flow.graph.targets import Target, commands_of
from dodo_flow.workspace.git import literal

_SHALLOW = "This clone is shallow, so history is missing, and older commits are not named. Run: git fetch --unshallow"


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
    """How many there are in all: those of the threads, of their tasks, and of the closing."""
    closing_gaps: list[str]
    """What is wrong or missing in the checks and verdicts that follow the tasks."""
    notes: list[str]


def trace(assessment: Assessment) -> Trace:
    change, outcomes = assessment.change, check_outcomes(assessment)
    landings = _landings(change)
    tasks = {
        each.task: _traced(assessment, each, outcomes, landings) for each in assessment.targets.values() if each.task
    }
    threads = _threads(change, tasks)
    closing = _closing_gaps(assessment, outcomes, {check for task in tasks for check in task.checks})
    gaps = sum(len(each.gaps) for each in threads) + sum(len(each.gaps) for each in tasks.values()) + len(closing)
    rulings = [found for each in assessment.targets.values() if (found := ruling(assessment, each))]
    return Trace(threads, list(outcomes.values()), rulings, gaps, closing, [_SHALLOW] if _cut_off(change) else [])


def traced_task(assessment: Assessment, target: Target) -> TracedTask:
    return _traced(assessment, target, check_outcomes(assessment), _landings(assessment.change))


def check_outcomes(assessment: Assessment, only: Target | None = None) -> dict[Check, CheckOutcome]:
    """The outcome of each check. A check that ran for two targets has failed if either run did."""
    outcomes: dict[Check, CheckOutcome] = {}
    for target in [only] if only else assessment.targets.values():
        if target.kind != "check" or assessment.is_ruled_out(target) or assessment.is_on_record:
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


def _closing_gaps(assessment: Assessment, outcomes: dict[Check, CheckOutcome], of_tasks: set[Check]) -> list[str]:
    """A task's own checks are left out, since a gap in those is the task's."""
    gaps = [
        f"`{each.command}` {each.shortfall or 'has not run on this code, on this machine'}"
        for check, each in outcomes.items()
        if each.result != "passed" and check not in of_tasks
    ]
    verdicts = (each.id for each in assessment.targets.values() if each.kind == "verdict")
    return gaps + [f"{name}: {_gap(assessment[name])}" for name in verdicts if assessment[name].status != "fresh"]


def _gap(state: TargetState) -> str:
    return f"{state.word}: {'; '.join(state.reasons)}"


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
    checks = [_as_last_tried(each, state) or outcomes.get(each) or _unrun(each) for each in task.checks]
    gaps = []
    if task.kind == "deferred":
        gaps.append("deferred")
    elif state.status != "fresh":
        gaps.append(_gap(state))
    if patches and not commits and not _cut_off(assessment.change):
        gaps.append("no commit holds its receipt")
    if receipt and any(outcomes[each].result == "failed" for each in task.checks if each in outcomes):
        gaps.append("a check fails now")
    elif receipt and any(each.result == "not run" for each in checks) and not assessment.is_on_record:
        gaps.append("not checked on this code, on this machine")
    proof, shown = proof_wording.label(task, receipt), proof_wording.account(task, receipt)
    return TracedTask(target.id, task.title, proof, commits, checks, gaps, shown)


def _as_last_tried(check: Check, state: TargetState) -> CheckOutcome | None:
    """A check that an attempt was turned down for. That attempt never landed, so no run on the checkout shows it."""
    failure = state.failure
    if failure is None or not state.is_given_up or check.run not in failure.summary:
        return None
    return CheckOutcome(check.run, "failed", failure.summary, failure.output, check.expects)


def _cut_off(change: Change) -> list[str]:
    """The oldest commits of a shallow clone. Each seems to have added every file that it holds."""
    repository = change.project.repository
    return listed.read_text().split() if repository and (listed := repository.common_dir / "shallow").exists() else []


def _landings(change: Change) -> dict[str, Commit]:
    """The commit that first put each patch in the lock. Receipts name no commit, so this holds after a rebase too."""
    repository = change.project.repository
    if repository is None or not any(receipt.patches for receipt in change.receipts.values()):
        return {}
    plainly = ("--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-follow")
    # A merge that brings a change in archived has no such lock on either side, so git would pass over its branch.
    start = ["--full-history", change.branch or "HEAD"] if isinstance(change, ChangeOnRecord) else []
    lock = literal([repository.prefix + change.lock_path])
    log = repository.git.maybe(
        "log", "--reverse", "--format=%x00%h %s", "--patch", "-U0", *plainly, *start, "--", *lock
    )
    found: dict[str, Commit | None] = {}
    cut_off = tuple(_cut_off(change))
    for entry in (log or "").split("\0")[1:]:
        title, _, diff = entry.partition("\n")
        commit = Commit(*title.encode(errors="replace").decode().partition(" ")[::2])
        for patch in re.findall(r"(?m)^\+ +- ['\"]?(\w+)", diff):
            found.setdefault(patch, None if any(each.startswith(commit.id) for each in cut_off) else commit)
    return {patch: commit for patch, commit in found.items() if commit}
