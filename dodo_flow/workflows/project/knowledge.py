"""CONTEXT.md and ARCHITECTURE.md. Later prompts take them on trust, so each claim must lead to its source."""

import re
from collections.abc import Collection

from dodo_flow.base.tree import Tree
from dodo_flow.documents.citations import cites, content, is_in_project, require_citation
from dodo_flow.documents.markdown.report import Report, ReportSection, TableRow, says_nothing, word
from dodo_flow.workflows.project.secrets import check_names_only

_ENVIRONMENT = "Environment Variables"
_CITED_SECTIONS = (
    "Source Documents",
    "Runtime and Packages",
    "Frameworks",
    "Conventions",
    "Abstractions",
    "Data",
    "Infrastructure",
    _ENVIRONMENT,
)
_DECISION_TITLE = re.compile(r"(?i)ADR[- ]?(\d{1,9})\b")
_STATUSES = ("Active", "Superseded", "Deprecated", "Draft")


def check_context(report: Report, tree: Tree) -> None:
    for title in ("Overview", "Layout"):
        report.section(title)
    for title in _CITED_SECTIONS:
        _check_claims(report, report.section(title), tree)
    check_names_only(report, report.section(_ENVIRONMENT))


def check_architecture(report: Report, tree: Tree, changes: Collection[str], earlier: Report) -> None:
    """Check ARCHITECTURE.md. A decision may come from one of `changes`. `earlier` is the version being replaced."""
    overview = report.section("Overview")
    if overview.text.strip() and overview.text == overview.visible:
        report.fault(overview.line, "the overview has no diagram", "Add one, in a fenced block.")
    for title in ("Baseline", "Dependency Rules", "Extension Points and Limits", "Revision History"):
        report.section(title)
    for title in ("Violations", "Contracts"):
        _check_claims(report, report.section(title), tree)
    _check_modules(report, tree)
    _check_decisions(report, tree, changes, earlier)


def _check_claims(report: Report, section: ReportSection, tree: Tree) -> None:
    claims = [(item.line, item.text) for item in section.items()]
    claims += [(row.line, " ".join(row.cells.values())) for row in section.rows()]
    for line, text in claims or [(section.line, section.text)]:
        if not says_nothing(text):
            require_citation(report, line, text, tree)


def _check_modules(report: Report, tree: Tree) -> None:
    section = report.section("Modules")
    if not (rows := section.rows()):
        report.fault(section.line, "no module is listed", "Give each one a row, with its Path and its Job.")
    for row in rows:
        report.require(row, "Path", "Job")
        for written in filter(None, re.findall("`([^`]+)`", row["Path"]) or [row["Path"]]):
            path = written.removeprefix("./").rstrip("/")
            if not (is_in_project(path) and (content(path, tree) is not None or tree.glob(path))):
                report.fault(row.line, f"there is no {written}", "Give a file or folder, from the project's root.")


def _check_decisions(report: Report, tree: Tree, changes: Collection[str], earlier: Report) -> None:
    section = report.section("Decisions")
    before = {number: word(fields["Status"]) for number, fields in _decisions(earlier)}
    seen = set()
    for number, fields in _decisions(report):
        if number in seen:
            report.fault(fields.line, f"ADR-{number} is repeated", "Give it the next free number.")
        seen.add(number)
        report.require(fields, "Options", "Decision", "Reason", "Cost", "Cost to reverse")
        has_origin = not says_nothing(fields["Change"])
        if has_origin and word(fields["Change"]) not in map(word, changes):
            remedy = "Name an archived change, or write 'none'."
            report.fault(fields.line, f"ADR-{number} comes from a change that is not in the archive", remedy)
        is_confirmed = has_origin or cites(fields["Reason"], tree) or before.get(number) == "active"
        if report.choice(fields, "Status", _STATUSES) == "Active" and not is_confirmed:
            remedy = "Cite where a person gave it, name its change, or leave it a Draft for a person to confirm."
            report.fault(fields.line, f"nobody has confirmed the reason for ADR-{number}", remedy)
    for number in sorted(before.keys() - seen):
        report.fault(section.line, f"ADR-{number} was removed", "Keep it, as Superseded or Deprecated.")
    if not seen and not says_nothing(section.text):
        report.fault(section.line, "no decision has a heading", "Start each with '### ADR-<number>: <title>'.")


def _decisions(report: Report) -> list[tuple[int, TableRow]]:
    """Each record's number, and its `- Field: value` items."""
    records = []
    for section in report.sections(3):
        if title := _DECISION_TITLE.match(section.title):
            fields = (item.text.partition(":") for item in section.items())
            records.append((int(title[1]), TableRow(section.line, {word(name): text for name, _, text in fields})))
    return records
