"""The health report: twelve scores, each with its trend since the report before."""

from dodo_flow.base.tree import Tree
from dodo_flow.documents.citations import require_citation, require_cited_items
from dodo_flow.documents.markdown.report import Report, TableRow, says_nothing, word

DIMENSIONS = {
    "Production": ("security", "performance", "maintainability", "testability", "extensibility", "observability"),
    "Tests": ("coverage", "boundaries", "mocking", "integration tests", "performance tests", "security tests"),
}
SCORES = ("1", "2", "3", "4", "5")
RED = ("4", "5")
PRIORITIES = ("Critical", "Scheduled", "Monitored")


def check_health(report: Report, tree: Tree, earlier: Report | None) -> None:
    """Check a health report. `earlier` is the report it replaces, empty for the first; None skips the trend."""
    rows = _rows(report)
    scores = {name: report.choice(row, "Score", SCORES) for name, row in rows.items()}
    before = {name: word(row["Score"]) for name, row in _rows(earlier).items()} if earlier else None
    for name, row in rows.items():
        report.require(row, "Basis")
        if before is not None and (score := scores[name]):
            _check_trend(report, row, name, score, before.get(name))
    explained = set()
    for row in report.findings_table():
        report.choice(row, "Priority", PRIORITIES)
        explained.add(report.choice(row, "Dimension", [name for names in DIMENSIONS.values() for name in names]))
        require_citation(report, row.line, row["Where"], tree)
        report.require(row, "Symptom", "Remedy")
    for name, score in scores.items():
        if score in RED and name not in explained:
            report.fault(rows[name].line, f"{name} scores {score}, but has no finding", "Add one that says why.")
    require_cited_items(report, "Redundancy", tree)


def _rows(report: Report) -> dict[str, TableRow]:
    return {
        name: row
        for title, names in DIMENSIONS.items()
        for name, row in report.rows_for(report.section(title), "Dimension", names).items()
    }


def _check_trend(report: Report, row: TableRow, name: str, score: str, before: str | None) -> None:
    claim = f"{name} is '{row['Trend']}', from '{row['Before']}' to {score}"
    if before is None or before not in SCORES:
        if not says_nothing(row["Before"]) or word(row["Trend"]) != "new":
            report.fault(
                row.line, f"{claim}, but has no earlier score", "Write '-' under Before, and 'new' under Trend."
            )
        return
    trend = "same" if score == before else "better" if score < before else "worse"
    if (word(row["Before"]), word(row["Trend"])) != (before, trend):
        remedy = f"Write {before} under Before, and '{trend}' under Trend."
        report.fault(row.line, f"{claim}, but the earlier report gave it a {before}", remedy)
