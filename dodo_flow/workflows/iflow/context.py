"""The brief and `CONTEXT.md`: locked decisions, and research that says where it comes from."""

import re
from collections.abc import Iterator

from msgspec import Struct

from dodo_flow.base.errors import Finding
from dodo_flow.documents.markdown.normal_form import line_key
from dodo_flow.documents.markdown.report import Report, ReportSection
from dodo_flow.documents.markdown.structure import outline

_MENTION = re.compile(r"(?<![A-Za-z0-9-])[Dd]-(\d{1,6})(?![0-9A-Za-z])")
_DECISION = re.compile(r"[*_`\[]*[Dd]-(\d{1,6})[*_`\]]*(?:[\s:：.–—-]|[*_]{2}(?=\s))+(.*)")
_LOOKS_DECIDED = re.compile(r"[\W\d_]*+(?:[xX]\]\W*+)?D-(\d{1,6})[*_`\]\s]*+[:：|(–—-]")
_LEVEL = re.compile(r"(?i)discovery level[*_]*:[\s*_]*([0-3])\b")
_SOURCE = re.compile(r"(?i)\[(?:(VERIFIED|CITED):\s*[^\]\s][^\]]{0,500}|ASSUMED\\?)\]")
_CONFIDENCE = re.compile(r"(?<![A-Za-z])(HIGH|MEDIUM|LOW)(?![A-Za-z])")
_COMPARES_FROM = 2


class LockedDecision(Struct, frozen=True):
    number: int
    line: int
    text: str

    @property
    def id(self) -> str:
        return f"D-{self.number:02}"


def mentioned(text: str) -> list[int]:
    """The numbers of the decisions that `text` names."""
    return sorted({int(number) for number in _MENTION.findall(text)})


def locked_decisions(text: str) -> list[LockedDecision]:
    """Each list item that starts with an id such as `D-01`, except under a heading of deferred or open matters."""
    return [
        LockedDecision(int(found[1]), item.line, found[2].strip())
        for section in _settled_parts(text)
        for item in section.items()
        if (found := _DECISION.fullmatch(item.text))
    ]


def check_decisions(path: str, text: str) -> list[Finding]:
    decisions = locked_decisions(text)
    first = {each.number: each for each in reversed(decisions)}
    repeated = [
        Finding(path, each.line, f"there are two decisions {each.id}", "Give each its own number.")
        for each in decisions
        if first[each.number] != each
    ]
    remedy = "Make it a list item of its own, not nested in another: '- D-{}: ...'"
    unread = [
        Finding(path, number, f"D-{found[1]} is not read as a decision, so nothing locks it", remedy.format(found[1]))
        for section in _settled_parts(text)
        for number, line in ((section.line, section.title), *section.lines())
        if (found := _LOOKS_DECIDED.match(line)) and int(found[1]) not in first
    ]
    return repeated + unread


def check_context(path: str, text: str, brief: str) -> list[Finding]:
    """The faults of a generated `CONTEXT.md`: missing sections, lost decisions and unsourced research."""
    report = Report(path, text)
    for title in ("Goals", "Scope", "Constraints"):
        report.section(title)
    line, kept = report.section("Decisions").line, {each.number: each.text for each in locked_decisions(text)}
    for each in locked_decisions(brief):
        if line_key(each.text) != line_key(kept.get(each.number, "")):
            remedy = f"Copy it as it is: '- {each.id}: {each.text}'"
            report.fault(line, f"{each.id} of the brief is {'reworded' if each.number in kept else 'missing'}", remedy)
    _check_research(report)
    return report.findings


def _check_research(report: Report) -> None:
    section = report.section("Research Findings")
    if not (level := _LEVEL.search(report.outline.visible)):
        report.fault(section.line, "no discovery level is given", "Write 'Discovery level:' and 0, 1, 2 or 3.")
        return
    sourced = False
    for item in (each for each in section.entries() if not _LEVEL.search(each.text)):
        source, confidence = _SOURCE.search(item.text), _CONFIDENCE.findall(item.text)
        if not source or not confidence:
            remedy = "End it with [VERIFIED: source], [CITED: source] or [ASSUMED], and HIGH, MEDIUM or LOW."
            report.fault(item.line, f"this finding has no {'confidence' if source else 'source'}", remedy)
        elif not source[1] and confidence[-1] == "HIGH":
            report.fault(item.line, "an assumption has HIGH confidence", "Verify it, or lower the confidence.")
        sourced |= bool(source and source[1])
    if int(level[1]) and not sourced:
        report.fault(section.line, f"level {level[1]} has no verified or cited finding", "Add one, or say level 0.")
    if int(level[1]) >= _COMPARES_FROM and len((options := report.section("Options")).rows()) < 2:
        report.fault(options.line, f"level {level[1]} compares no options", "Give each option a row in a table.")


def _settled_parts(text: str) -> Iterator[ReportSection]:
    """The text under each heading, as far as the next heading of any level, but for deferred and open matters."""
    document = outline(text)
    above = slice(document.start_of(0))
    yield ReportSection("", 1, text[above], document.visible[above])
    for index, heading in enumerate(document.headings):
        if not re.search(r"(?i)deferred|discretion|question", heading.title):
            span = slice(heading.end, document.start_of(index + 1))
            yield ReportSection(heading.title, heading.line, text[span], document.visible[span])
