"""The reports of a cycle: the verifier's, which flow checks, and the summary and acceptance record, which it writes."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from dodo_flow.base.errors import Finding
from dodo_flow.documents.markdown.escaping import code_span
from dodo_flow.documents.markdown.lists import ListItem
from dodo_flow.documents.markdown.report import Report, says_nothing, word
from dodo_flow.documents.prose import verification_status

_RESULTS = {"VERIFIED": "PASS", "FAILED": "FAIL", "NEEDS A PERSON": "FOR A PERSON"}
_SEVERITY = re.compile(r"(?i)[\W_]*(BLOCKER|WARNING)(?![a-z])")
_BLOCKER = re.compile(r"(?m)^(?:[^\w\n]|[\d_])*+BLOCKER(?![A-Za-z])(.*)")
"""One counts wherever it stands: nested, in a paragraph or a table, or under another heading."""


class FinishedTask(Struct):
    """What a task's receipt says, less its hashes."""

    id: str
    title: str
    proof: str
    files: list[str]
    commands: list[str]
    deviations: list[str]
    by: str = ""


def check_verification(path: str, text: str, truths: Sequence[str]) -> list[Finding]:
    """The faults of a verifier's report. The status must follow from the gaps, so that no blocker is passed."""
    report, status = Report(path, text), verification_status(text)
    results = []
    if truths:
        rows = report.rows_for(report.section("Truths"), "#", (str(n) for n in range(1, len(truths) + 1)))
        for row in rows.values():
            results.append(report.choice(row, "Result", list(_RESULTS)))
            report.require(row, "Evidence")
    blockers = 0
    for item in _gaps(report):
        if not (severity := _SEVERITY.match(item.text)):
            report.fault(item.line, "this gap has no severity", "Start it with BLOCKER or WARNING.")
        blockers += bool(severity and severity[1].upper() == "BLOCKER")
    blockers += sum(not says_nothing(said) for said in _BLOCKER.findall(report.outline.visible))
    if not blockers and ("FAILED" in results or status == "gaps_found"):
        report.fault(1, "it fails, and no gap is a BLOCKER", "Under '## Gaps', list what is missing and where.")
    elif blockers and status != "gaps_found":
        report.fault(1, f"there is a BLOCKER, but the status is {status}", "Set 'status: gaps_found'.")
    elif "NEEDS A PERSON" in results and status == "passed":
        report.fault(1, "a truth needs a person, but the status is passed", "Set 'status: human_needed'.")
    return report.findings


def summary(change: str, done: Sequence[FinishedTask], fixed: Sequence[str]) -> str:
    files = {*fixed, *(path for each in done for path in each.files)}
    deviations = [f"Task {each.id}: {_text(line)}" for each in done for line in each.deviations]
    outcomes = ((each, "; ".join(filter(None, [each.proof, _paths(each.files)]))) for each in done)
    sections: dict[str, Iterable[str]] = {
        "Completed Tasks": (f"Task {each.id}: {each.title} ({outcome})" for each, outcome in outcomes),
        "Deviations": deviations,
        "Verification": (f"Task {each.id} passed {code_span(run)}" for each in done for run in each.commands),
        "Fixed After a Failed Check": [_paths(fixed)] if fixed else [],
        "Metrics": [f"Tasks: {len(done)}", f"Files: {len(files)}", f"Deviations: {len(deviations)}"],
    }
    lead = "flow wrote this from its receipts. The deviations are in the builders' own words."
    return f"# Summary: {change}\n\n{lead}\n{_lists(sections)}"


def acceptance(change: str, truths: Sequence[str], verification: str, signed: Iterable[str]) -> str:
    report = Report("", verification)
    results = {word(row["#"]): _RESULTS.get(word(row["Result"]).upper()) for row in report.section("Truths").rows()}
    criteria = [f"{results.get(str(n)) or 'NOT JUDGED'}: {_text(truth)}" for n, truth in enumerate(truths, 1)]
    gaps = [item.text for item in _gaps(report)]
    lists = _lists({"Acceptance Criteria": criteria, "Known Gaps": gaps, "Sign-off": map(_text, signed)})
    lead = "The criteria are as the verifier judged them. The evidence is what flow ran."
    return f"---\nstatus: passed\n---\n\n# Acceptance: {change}\n\n{lead}\n{lists}"


def _gaps(report: Report) -> list[ListItem]:
    return [item for section in report.sections(2) if word(section.title) == "gaps" for item in section.entries()]


def _lists(sections: Mapping[str, Iterable[str]]) -> str:
    bodies = {title: "".join(f"- {item}\n" for item in items) or "None.\n" for title, items in sections.items()}
    return "".join(f"\n## {title}\n\n{body}" for title, body in bodies.items())


def _paths(paths: Iterable[str]) -> str:
    return ", ".join(map(code_span, paths))


def _text(text: str) -> str:
    return " ".join(text.split()).replace("<", "\\<")
