"""What the documents of a cycle are made from, and what they are held to. `workflows/iflow.yaml` names these."""

from functools import lru_cache

import msgspec

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.layout import REQUEST
from dodo_flow.documents.tasks.task import Task
from dodo_flow.graph.builtins import Commands, Input, Validator
from dodo_flow.graph.change import Change, TaskReader
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.inputs import task_receipt_keys
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import Generator
from dodo_flow.graph.targets import FIX_PREFIX, TASK_PREFIX, Target
from dodo_flow.workflows.iflow.context import check_context, check_decisions, locked_decisions
from dodo_flow.workflows.iflow.must_haves import MustHaves, check_must_haves, checks_for, read_must_haves
from dodo_flow.workflows.iflow.plan import PlanEntry, read_plan, with_more_files
from dodo_flow.workflows.iflow.plan_rules import check_ambition, check_coverage, check_tasks
from dodo_flow.workflows.iflow.reports import FinishedTask, acceptance, check_verification, summary

BRIEF, CONTEXT, PLAN, SUMMARY, VERIFICATION = "brief.md", "CONTEXT.md", "PLAN.md", "SUMMARY.md", "VERIFICATION.md"

_locked = lru_cache(maxsize=16)(locked_decisions)


def _text(change: Change, name: str) -> str:
    return change.tree.text(change.path(name)) or ""


@lru_cache(maxsize=16)
def _parsed(plan: str, context: str) -> list[PlanEntry]:
    return read_plan(plan, _locked(context))


def _entries(change: Change, path: str) -> list[PlanEntry]:
    return _parsed(change.tree.text(path) or "", _text(change, CONTEXT))


def _read(change: Change, path: str) -> list[Task]:
    return [entry.task for entry in _entries(change, path)]


def _check(change: Change, path: str) -> list[Finding]:
    return check_tasks(path, change.tree.text(path) or "", _entries(change, path), change.tree.prefix)


def _brief(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    return [each for path in paths for each in check_decisions(path, change.tree.text(path) or "")]


def _context(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    findings = _brief(change, paths, strict)
    for path in paths if strict else []:
        findings += check_context(path, change.tree.text(path) or "", _text(change, BRIEF))
    return findings


def _plan(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    decisions = _locked(_text(change, CONTEXT))
    asked = "\n".join([_text(change, REQUEST), *(each.text for each in decisions)])
    writes = [path for task in change.tasks for path in task.writes]

    def will_exist(path: str) -> bool:
        return patterns.matches(path, writes) or change.tree.read(path) is not None

    findings = []
    for path in paths:
        text, entries = change.tree.text(path) or "", _entries(change, path)
        findings += check_coverage(path, entries, decisions, CONTEXT)
        findings += check_ambition(path, text, entries, asked, strict=strict)
        findings += check_must_haves(path, text, will_exist=will_exist, strict=strict)
    return findings


def _verification(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    truths = _must_haves(change).truths
    reports = ((path, change.tree.text(path) or "") for path in paths)
    return [each for path, text in reports for each in check_verification(path, text, truths)]


def _must_haves(change: Change) -> MustHaves:
    """The plan's `must_haves`, or none if they are unreadable. The plan is then invalid, which holds up the rest."""
    try:
        return read_must_haves(change.path(PLAN), _text(change, PLAN))
    except UnreadableError:
        return MustHaves()


def _done(change: Change, *kinds: str) -> list[FinishedTask]:
    keys = task_receipt_keys(change)
    return [
        FinishedTask(
            task.id, task.title, it.proof or "", it.files, [check.run for check in task.checks], it.findings, it.by
        )
        for task in change.tasks
        if task.kind in kinds and (it := change.receipts.get(keys.get(TASK_PREFIX + task.id, "")))
    ]


def _fixed(change: Change) -> list[str]:
    return sorted({path for key, each in change.receipts.items() if key.startswith(FIX_PREFIX) for path in each.files})


def _work(change: Change) -> Source:
    """The summary's facts as an input. Checkpoints are left out, so that attesting one buys no new verification."""
    said = msgspec.json.encode([_done(change, "code", "check"), _fixed(change)])
    return Source(msgspec.json.format(said) + b"\n", markdown=False)


def _last_cycle(change: Change) -> Source | None:
    if not (finished := change.finished_cycles):
        return None
    paths = (f"{change.cycle_folder(finished[-1])}/{name}" for name in (CONTEXT, SUMMARY, VERIFICATION))
    return Source("\n\n".join(f"<!-- {path} -->\n\n{change.tree.text(path) or ''}" for path in paths).encode())


def _summary(assessment: Assessment, target: Target) -> dict[str, bytes]:
    change = assessment.change
    text = summary(change.id, _done(change, "code", "check"), _fixed(change))
    return dict.fromkeys(target.outputs, text.encode())


def _acceptance(assessment: Assessment, target: Target) -> dict[str, bytes]:
    """The acceptance record. The target is reached only once the verification has passed, or a person passed it."""
    change = assessment.change
    judged = ((name, change.receipts.get(name)) for name in target.needs if assessment.targets[name].kind == "verdict")
    signed = [
        *(f"{name} was passed by {receipt.by}" for name, receipt in judged if receipt and receipt.by),
        *(f"Task {each.id}, {each.title}, was attested by {each.by}" for each in _done(change, "manual")),
    ]
    text = acceptance(change.id, _must_haves(change).truths, _text(change, VERIFICATION), signed)
    return dict.fromkeys(target.outputs, text.encode())


TASK_READERS = {"plan": TaskReader(_read, _check, with_more_files)}
VALIDATORS: dict[str, Validator] = {"brief": _brief, "context": _context, "plan": _plan, "verification": _verification}
COMMANDS: dict[str, Commands] = {"must-haves": lambda change: list(checks_for(_must_haves(change)))}
INPUTS: dict[str, Input] = {"work": _work, "last-cycle": _last_cycle}
GENERATORS: dict[str, Generator] = {"summary": _summary, "acceptance": _acceptance}
