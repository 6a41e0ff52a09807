"""The reports that pass or fail: test and audit. Their status must follow from their tables and from what flow ran."""

from collections.abc import Mapping, Sequence

from dodo_flow.base.settings.shape import TEST_TIERS
from dodo_flow.base.tree import Tree
from dodo_flow.documents.citations import require_citation
from dodo_flow.documents.markdown.report import Report, TableRow, says_nothing
from dodo_flow.documents.prose import verification_status

SPECS_ROUND, QUALITY_ROUND, UI_ROUND = ROUNDS = ("spec compliance", "code quality", "UI")
SEVERITIES = ("Critical", "Major", "Minor")

Outcomes = Mapping[str, Mapping[str, str | None]]
"""For each tier, its commands, and how each fell short."""


def check_test(report: Report, tree: Tree, outcomes: Outcomes) -> None:
    rows = report.rows_for(report.section("Tiers"), "Tier", TEST_TIERS)
    results = {tier: _tier_result(report, tier, row, outcomes[tier]) for tier, row in rows.items()}
    critical = _critical_findings(report, tree, "Tier", TEST_TIERS)
    _check_parts(report, rows, results, critical)
    report.section("Proposed Commands")
    gaps = [f"`{command}` {short}" for tier in TEST_TIERS for command, short in outcomes[tier].items() if short]
    gaps += [f"the {tier} tier failed" for tier, result in results.items() if result == "failed"]
    _check_status(report, gaps or (["a Critical finding stands"] if critical else []))
    if verification_status(report.text) == "passed" and not outcomes["functional"]:
        remedy = "Set `status: human_needed`, and propose a command."
        report.fault(2, "the status cannot be passed when flow ran no functional test", remedy)


def check_audit(report: Report, tree: Tree, capabilities: Sequence[str], interface: Sequence[str]) -> None:
    """Check an audit report. `interface` lists the project's files that make up a user interface."""
    rows = report.rows_for(report.section("Rounds"), "Round", ROUNDS)
    results = {name: _result(report, row, ("passed", "failed", "skipped")) for name, row in rows.items()}
    needed = {
        SPECS_ROUND: capabilities and "the project has specs",
        QUALITY_ROUND: "it applies to every project",
        UI_ROUND: interface and f"the project has {interface[0]}",
    }
    for name, result in results.items():
        if result == "skipped" and needed[name]:
            report.fault(rows[name].line, f"the {name} round cannot be skipped, as {needed[name]}", "Carry it out.")
    critical = _critical_findings(report, tree, "Round", ROUNDS)
    for row in report.findings_table():
        report.require(row, "Source", "Consequence")
    _check_parts(report, rows, results, critical)
    for name, row in report.rows_for(report.section("Capabilities"), "Capability", capabilities).items():
        result = report.choice(row, "Result", ("met", "gap"))
        if result == "met":
            require_citation(report, row.line, row["Code"], tree)
        elif result == "gap" and SPECS_ROUND not in critical:
            report.fault(row.line, f"the gap in {name} has no Critical finding", f"Add one, under {SPECS_ROUND}.")
    _check_status(report, ["a Critical finding stands"] if critical else [])


def _tier_result(report: Report, tier: str, row: TableRow, commands: Mapping[str, str | None]) -> str | None:
    result = _result(report, row, ("passed", "failed", "reviewed", "skipped"))
    failed = [command for command, shortfall in commands.items() if shortfall]
    if failed and result != "failed":
        report.fault(row.line, f"the {tier} tier failed, as `{failed[0]}` {commands[failed[0]]}", "Say failed.")
    elif commands and result in ("reviewed", "skipped"):
        report.fault(row.line, f"flow ran commands for the {tier} tier", "Say passed or failed.")
    elif not commands and result == "passed":
        report.fault(row.line, f"flow ran no command for the {tier} tier", "Say reviewed, and propose a command.")
    elif tier == "functional" and result == "skipped":
        report.fault(row.line, "the functional tier cannot be skipped", "Review it, and propose a command.")
    return None if failed and result != "failed" else result


def _result(report: Report, row: TableRow, allowed: Sequence[str]) -> str | None:
    result = report.choice(row, "Result", allowed)
    if result == "skipped" and says_nothing(row["Basis"]):
        report.fault(row.line, "this is skipped with no reason", "Under 'Basis', say why it does not apply.")
    else:
        report.require(row, "Basis")
    return result


def _critical_findings(report: Report, tree: Tree, column: str, parts: Sequence[str]) -> set[str | None]:
    """Checks every finding. Returns the tiers or rounds that have a Critical one."""
    critical = set()
    for row in report.findings_table():
        part = report.choice(row, column, parts)
        require_citation(report, row.line, row["Where"], tree)
        report.require(row, "Symptom", "Remedy")
        if report.choice(row, "Severity", SEVERITIES) == "Critical":
            critical.add(part)
    return critical


def _check_parts(
    report: Report, rows: Mapping[str, TableRow], results: Mapping[str, str | None], critical: set[str | None]
) -> None:
    for name, result in results.items():
        if result and result != "failed" and name in critical:
            report.fault(rows[name].line, f"{name} has a Critical finding", "Say failed.")
        elif result == "failed" and name not in critical:
            report.fault(rows[name].line, f"{name} failed, but has no Critical finding", "Add one that says why.")


def _check_status(report: Report, gaps: Sequence[str]) -> None:
    status = verification_status(report.text)
    if gaps and status not in ("gaps_found", None):
        report.fault(2, f"the status cannot be {status} when {gaps[0]}", "Set `status: gaps_found`.")
    elif not gaps and status == "gaps_found":
        report.fault(2, "the status is gaps_found, but no finding is Critical", "Add the finding, or change it.")
