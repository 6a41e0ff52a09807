"""The validators of the playbooks: rules for their documents and their diffs."""

from collections.abc import Callable

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.documents.citations import check_citations, require_cited_items
from dodo_flow.documents.markdown.report import Report, word
from dodo_flow.graph.builtins import DiffRule, FileChange, Validator
from dodo_flow.graph.change import Change
from dodo_flow.graph.inputs import task_receipt_keys
from dodo_flow.graph.targets import TASK_PREFIX
from dodo_flow.workflows import planned_changes

DESIGNS = "designs/"


def _when_generated(rule: Callable[[Change, Report], None]) -> Validator:
    """A validator that holds a report to `rule` only when an agent has just written the report."""

    def validate(change: Change, paths: list[str], strict: bool) -> list[Finding]:
        reports = [Report(path, change.tree.text(path) or "") for path in paths if strict]
        for report in reports:
            rule(change, report)
        return [finding for report in reports for finding in report.findings]

    return validate


def _exploration(change: Change, report: Report) -> None:
    """Require true citations. Lines move once the tasks land, so this rule cannot hold for later."""
    check_citations(report, change.tree)
    require_cited_items(report, "Facts", change.tree)


def _reproduction(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    path = paths[-1]
    code = [task for task in change.tasks if task.kind == "code"]
    if not code or not code[0].red or not code[0].tests:
        remedy = "Begin with a `code` task that has the test in `tests` and the fix in `writes`, and no `red: false`."
        return [Finding(path, 1, "the first task does not reproduce the bug", remedy)]
    # With no cycle, a task that waits for any other code task waits for the first in the end.
    ids = {task.id for task in code}
    return [
        Finding(path, 1, f"task '{task.id}' could land before the bug is reproduced", f"Put it after {code[0].id}.")
        for task in code[1:]
        if not ids.intersection(task.after)
    ]


def _reproduces(change: Change, diff: list[FileChange]) -> list[Finding]:
    """A finding unless the first task's diff has both a test and a fix. Without both, the red run would be skipped."""
    first = next((task for task in change.tasks if task.kind == "code"), None)
    if first is None or TASK_PREFIX + first.id in task_receipt_keys(change):
        return []
    tests = [each for each in diff if patterns.matches(each.path, first.tests) and each.after is not None]
    if tests and not all(patterns.matches(each.path, first.tests) for each in diff):
        return []
    remedy = "Write a test that fails because of the bug, and then the fix."
    return [Finding(first.tests[0], 1, f"the diff has no {'fix' if tests else 'test'}", remedy)]


def _design(change: Change, report: Report) -> None:
    for title in ("Usage", "Structure", "Trade-offs"):
        report.section(title)


def _judgement(change: Change, report: Report) -> None:
    outputs = (output for spec in change.workflow.targets.values() for output in as_list(spec.outputs))
    names = [each.removeprefix(DESIGNS).removesuffix(".md") for each in outputs if each.startswith(DESIGNS)]
    report.rows_for(report.section("Comparison"), "Design", names)
    decision = report.section("Decision")
    chosen = (item.text.partition(":") for item in decision.items())
    if not any(word(label) == "chosen" and word(name) in names for label, _, name in chosen):
        report.fault(decision.line, "no design is chosen", f"Add '- Chosen:' and one of: {', '.join(names)}.")


VALIDATORS: dict[str, Validator] = {
    "exploration": _when_generated(_exploration),
    "reproduction": _reproduction,
    "design": _when_generated(_design),
    "judgement": _when_generated(_judgement),
    "changes": planned_changes.validate,
}
DIFF_RULES: dict[str, DiffRule] = {"reproduces": _reproduces}
