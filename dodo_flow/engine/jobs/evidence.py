"""The evidence table. It is made from receipts and from checks that flow ran, never from an agent's word."""

import re

from dodo_flow.base.text import visible
from dodo_flow.documents.markdown.escaping import code_span, markdown_text
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.status import proof_wording
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import FIX_PREFIX, Target, with_predecessors
from dodo_flow.store.notes import CheckRun

_BEGIN, _END = "<!-- flow writes what follows -->", "<!-- end of what flow writes -->"


def evidence(assessment: Assessment, target: Target) -> str:
    return "\n\n".join(filter(None, evidence_by_topic(assessment, target).values()))


def evidence_by_topic(assessment: Assessment, target: Target) -> dict[str, str]:
    """Narrow tables first, so that a pull request shows them whole, and the sentences below those."""
    earlier = [assessment.targets[name] for name in with_predecessors(assessment.targets, target.predecessors)]
    tasks = {each.task: assessment.receipt(each) for each in assessment.targets.values() if each.task}
    proofs = [
        [
            f"{task.id} {task.title}",
            ", ".join(task.covers),
            proof_wording.label(task, it),
            proof_wording.source(task, it),
        ]
        for task, it in tasks.items()
    ]
    checks = [
        [_check(result.command, result.expects), markdown_text(result.shortfall or "passed")]
        for each in earlier
        if each.kind == "check"
        # If the checkout has been edited since, the newest run is the one that let this target start.
        for run in [*filter(None, [assessment.check_run(each)]), *assessment.change.notes(each.id).all(CheckRun)][:1]
        for result in run.results
    ]
    rulings = [(each, it) for each in earlier if each.kind in ("gate", "verdict") and (it := assessment.receipt(each))]
    decisions = [
        list(map(markdown_text, [each.id, proof_wording.ruling(it), it.by or each.role])) for each, it in rulings
    ]
    shown = {
        f"Task {task.id}": [
            *(f"Check: {_check(check.run, check.expects)}" for check in task.checks),
            *map(markdown_text, proof_wording.account(task, it)),
        ]
        for task, it in tasks.items()
    }
    for name, fix in assessment.receipts.items():
        if name.startswith(FIX_PREFIX) and fix.evidence:
            title = f"The fixes for {name.removeprefix(FIX_PREFIX)}"
            shown[title] = list(map(markdown_text, proof_wording.reservations(fix.evidence)))
    topics = {
        "What flow has proven": [
            _table(["Task", "Covers", "Proof", "Read from"], [list(map(markdown_text, row)) for row in proofs]),
            _table(["Command, on the whole change", "Result"], checks),
        ],
        "What has been decided": [
            _table(["Decision", "Result", "By"], decisions),
            _lists("Findings", {each.id: list(map(markdown_text, it.findings)) for each, it in rulings}),
        ],
        "The limits of the proof": [_lists("What was shown, and what was not", shown)],
    }
    return {title: visible("\n\n".join(filter(None, parts))) for title, parts in topics.items()}


def with_evidence(report: bytes, table: str) -> bytes:
    """`report` with `table` in place of any earlier one. Text below that one moves above the new one."""
    before, _, rest = Source(report).text.partition(_BEGIN)
    text = "\n\n".join(part.strip("\n") for part in (before, rest.split(_END, 1)[-1]) if part.strip())
    return f"{text}\n\n{_BEGIN}\n\n## Evidence\n\n{table}\n\n{_END}\n".encode() if table else report


def without_evidence(report: str) -> str:
    return report.partition(_BEGIN)[0]


def _check(command: str, expects: str) -> str:
    """With no `<` before a `!`, so that a command cannot pass for the comment that ends flow's part."""
    return code_span(command.strip().replace("<!", "< !")) + (f" ({markdown_text(expects)})" if expects else "")


def _table(header: list[str], rows: list[list[str]]) -> str:
    """GitHub ends a cell at a `|` even in a code span, unless it is escaped."""
    cells = ([re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row] for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells) if rows else ""


def _lists(title: str, groups: dict[str, list[str]]) -> str:
    items = ["\n  - ".join([f"- {markdown_text(name)}", *lines]) for name, lines in groups.items() if lines]
    return "\n".join([f"### {title}\n", *items]) if items else ""
