"""What the playbooks hold their documents and diffs to."""

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.documents.openspec.dependencies import change_folders, read_parent
from dodo_flow.documents.planned_changes import check_changes, read_changes
from dodo_flow.graph.builtins import DiffRule, FileChange, Validator
from dodo_flow.graph.change import Change
from dodo_flow.graph.definition.workflow import resolve, workflow_names
from dodo_flow.graph.inputs import task_receipt_keys
from dodo_flow.graph.targets import TASK_PREFIX
from dodo_flow.workflows.project.citations import check_citations, require_citation
from dodo_flow.workflows.project.parts import Report, says_nothing, word

DESIGNS = "designs/"


def _exploration(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    """Lines move once the tasks land, so citations are checked only when they are written."""
    reports = _reports(change, paths) if strict else []
    for report in reports:
        check_citations(report, change.tree)
        for item in report.section("Facts").items():
            if not says_nothing(item.text):
                require_citation(report, item.line, item.text, change.tree)
    return [finding for report in reports for finding in report.findings]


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
    """The red run needs a test and a fix in one diff. Elsewhere it is skipped without them; here it may not be."""
    first = next((task for task in change.tasks if task.kind == "code"), None)
    if first is None or TASK_PREFIX + first.id in task_receipt_keys(change):
        return []
    tests = [each for each in diff if patterns.matches(each.path, first.tests) and each.after is not None]
    if tests and not all(patterns.matches(each.path, first.tests) for each in diff):
        return []
    remedy = "Write a test that fails because of the bug, and then the fix."
    return [Finding(first.tests[0], 1, f"the diff has no {'fix' if tests else 'test'}", remedy)]


def _design(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    reports = _reports(change, paths) if strict else []
    for report in reports:
        for title in ("Usage", "Structure", "Trade-offs"):
            report.section(title)
    return [finding for report in reports for finding in report.findings]


def _judgement(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    outputs = (output for spec in change.workflow.targets.values() for output in as_list(spec.outputs))
    names = [each.removeprefix(DESIGNS).removesuffix(".md") for each in outputs if each.startswith(DESIGNS)]
    reports = _reports(change, paths) if strict else []
    for report in reports:
        report.rows_for(report.section("Comparison"), "Design", names)
        decision = report.section("Decision")
        chosen = (item.text.partition(":") for item in decision.items())
        if not any(word(label) == "chosen" and word(name) in names for label, _, name in chosen):
            report.fault(decision.line, "no design is chosen", f"Add '- Chosen:' and one of: {', '.join(names)}.")
    return [finding for report in reports for finding in report.findings]


def _changes(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    project, tree = change.project, change.tree
    folders, own = change_folders(tree), project.settings.workflows
    findings = []
    for path in paths:
        planned = read_changes(tree.text(path) or "")
        ours = {each.id for each in planned if each.id in folders and read_parent(tree, folders[each.id]) == change.id}
        named = {each.workflow for each in planned}
        workflows = [name for name in workflow_names(own) if name not in named or resolve(name, own).scope == "change"]
        findings += check_changes(path, planned, workflows=workflows, others=folders.keys() - ours)
    return findings


def _reports(change: Change, paths: list[str]) -> list[Report]:
    return [Report(path, change.tree.text(path) or "") for path in paths]


VALIDATORS: dict[str, Validator] = {
    "exploration": _exploration,
    "reproduction": _reproduction,
    "design": _design,
    "judgement": _judgement,
    "changes": _changes,
}
DIFF_RULES: dict[str, DiffRule] = {"reproduces": _reproduces}
