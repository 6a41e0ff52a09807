"""The evidence table. It is made from receipts and from checks that flow ran, never from an agent's word."""

import re

from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.targets import Target, with_predecessors
from dodo_flow.store.notes import CheckRun

_BEGIN, _END = "<!-- flow writes what follows -->", "<!-- end of what flow writes -->"


def evidence(assessment: Assessment, target: Target) -> str:
    earlier = [assessment.targets[name] for name in with_predecessors(assessment.targets, target.predecessors)]
    tasks = [_task_row(assessment, each) for each in assessment.targets.values() if each.task]
    checks = [
        [result.command, result.shortfall or "passed"]
        for each in earlier
        if each.kind == "check"
        # If the checkout has been edited since, the newest run is the one that let this target start.
        for run in [*filter(None, [assessment.check_run(each)]), *assessment.change.notes(each.id).all(CheckRun)][:1]
        for result in run.results
    ]
    decisions = [
        [each.id, receipt.verdict or "approved", receipt.by or each.role]
        for each in earlier
        if each.kind in ("gate", "verdict") and (receipt := assessment.receipt(each))
    ]
    tables = (
        _table(["Task", "Covers", "Checks", "Proof"], tasks),
        _table(["Command, on the whole change", "Result"], checks),
        _table(["Decision", "Result", "By"], decisions),
    )
    return "\n\n".join(filter(None, tables))


def with_evidence(report: bytes, table: str) -> bytes:
    """`report` with `table` in place of any earlier one. Text below that one moves above the new one."""
    before, _, rest = Source(report).text.partition(_BEGIN)
    text = "\n\n".join(part.strip("\n") for part in (before, rest.split(_END, 1)[-1]) if part.strip())
    return f"{text}\n\n{_BEGIN}\n\n## Evidence\n\n{table}\n\n{_END}\n".encode() if table else report


def without_evidence(report: str) -> str:
    return report.partition(_BEGIN)[0]


def _task_row(assessment: Assessment, target: Target) -> list[str]:
    assert target.task is not None
    task, receipt = target.task, assessment.receipt(target)
    proof = "deferred" if task.kind == "deferred" else (receipt and receipt.proof) or "none"
    by = f" by {receipt.by}" if receipt and receipt.by else ""
    return [
        f"{task.id} {task.title}",
        ", ".join(task.covers),
        "; ".join(check.run for check in task.checks),
        proof + by,
    ]


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = (" | ".join(map(_cell, row)) for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {line} |" for line in lines) if rows else ""


def _cell(text: str) -> str:
    return re.sub(r"[\\|<*`\[]", r"\\\g<0>", " ".join(text.split()))
