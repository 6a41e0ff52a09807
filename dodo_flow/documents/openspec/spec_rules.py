"""What a main spec must be like. The rules, and the locators, are OpenSpec's."""

import re
from collections.abc import Iterator

from dodo_flow.base.errors import Finding, Level
from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.base.memo import remembered
from dodo_flow.base.text import as_seen
from dodo_flow.documents.markdown.structure import Outline, hide
from dodo_flow.documents.openspec.delta import operation_of
from dodo_flow.documents.openspec.spec import (
    Requirement,
    Spec,
    entries,
    has_keyword,
    name_in,
    purpose_of,
    read_spec,
    statement_under,
)

MIN_PURPOSE_LENGTH = 50
MAX_STATEMENT_LENGTH = 500
# Fixed by OpenSpec, which writes and recognises these very words.
PLACEHOLDER_PURPOSE = "TBD - created by archiving change {}. Update Purpose after archive."

ADD_SCENARIO = "Add '#### Scenario: <name>', with WHEN and THEN steps under it."

_UNWRITTEN = lazy_pattern(r"(?:TBD|TODO)\b|(?i:TBD|TODO)[ \t]*(?:$|[\n:\-–—.,;()\[\]{}])")
_STRUCTURE = lazy_pattern(r"^(?:##[ \t]+\S|###[ \t]*Requirement:).*", re.MULTILINE | re.IGNORECASE)


def check_spec(path: str, text: str) -> list[Finding]:
    errors = spec_errors(path, text)
    if _absent_sections(path, read_spec(text).outline):
        return list(errors)
    return sorted([*errors, *_advice(path, read_spec(text), errors)], key=lambda finding: finding.line)


@remembered
def spec_errors(path: str, text: str) -> tuple[Finding, ...]:
    spec = read_spec(text)
    document = spec.outline
    findings = [*structure_errors(path, text), *_absent_sections(path, document)]
    found = entries(document)
    if found == []:
        line = spec.heading.line if spec.heading else 1
        remedy = "Add '### Requirement: <name>', with a statement and a scenario."
        findings.append(Finding(path, line, "there is no requirement", remedy, locator="requirements"))
    for number, index in enumerate(found or []):
        if not _has_scenario(document, index):
            findings.append(_no_scenario(path, document, index, "ERROR", f"requirements.{number}.scenarios"))
    for number, block in enumerate(spec.requirements):
        if not block.opening.strip():
            findings += check_statement(path, block, "ERROR", f"requirements[{number}]")
    return tuple(findings)


@remembered
def structure_errors(path: str, text: str) -> tuple[Finding, ...]:
    """The faults that leave it unclear which text is which requirement's, so that nothing can be merged."""
    spec = read_spec(text)
    findings = fence_errors(path, spec.outline)
    first_lines: dict[str, int] = {}
    for block in spec.requirements:
        if (first := first_lines.setdefault(as_seen(block.name), block.line)) != block.line:
            message = f"'{block.name}' is also the name of the requirement on line {first}"
            findings.append(Finding(path, block.line, message, "Rename or remove one.", locator="file"))
    start = spec.heading.start if spec.heading else spec.end
    for heading in spec.outline.headings:
        if heading.level == 2 and operation_of(heading):
            remedy = "Keep that heading for changes; here, requirements go under '## Requirements'."
            findings.append(
                Finding(path, heading.line, f"'{heading.title}' is a delta's heading", remedy, locator="file")
            )
        elif not start < heading.start < spec.end and (name := name_in(heading)):
            message = f"'{name}' is outside '## Requirements', so nothing reads it"
            findings.append(Finding(path, heading.line, message, "Move it there.", locator="file"))
    return tuple(findings)


def fence_errors(path: str, document: Outline) -> list[Finding]:
    """Findings for fences that swallow requirements because their closing line was forgotten."""
    findings = []
    for fence in document.fences:
        # One that is left open ends at the next example's closing line, with that one's opening line inside.
        runs_on = not fence.closed or re.search(rf"^[ \t]*{fence.marker}+[ \t]*\w", fence.body, re.MULTILINE)
        if runs_on and (hidden := _STRUCTURE.search(fence.body)):
            message = f"this code fence is not closed, so it hides '{hidden[0].strip()}'"
            findings.append(Finding(path, fence.line, message, f"End the example with a {fence.marker} line."))
    return findings


def check_statement(path: str, block: Requirement, keyword_level: Level, locator: str = "") -> list[Finding]:
    remedy = "Under the header, say what the system SHALL or MUST do."
    if not (statement := block.statement):
        return [Finding(path, block.line, f"'{block.name}' has no statement", remedy, "ERROR", locator)]
    if not has_keyword(statement):
        message = f"the statement of '{block.name}' has no SHALL or MUST"
        return [Finding(path, block.line, message, remedy, keyword_level, locator)]
    return []


def purpose_advice(purpose: str) -> str:
    """What is wrong with a Purpose, or ""."""
    prose = hide(purpose)[0].strip()
    if _UNWRITTEN.match(prose) or all(part in prose for part in PLACEHOLDER_PURPOSE.split("{}")):
        return "the Purpose is a placeholder"
    return f"the Purpose is under {MIN_PURPOSE_LENGTH} characters" if _length(purpose) < MIN_PURPOSE_LENGTH else ""


def _absent_sections(path: str, document: Outline) -> list[Finding]:
    findings = []
    if not purpose_of(document):
        remedy = "Add '## Purpose', and say under it what the capability is for."
        findings.append(Finding(path, 1, "there is no Purpose", remedy, locator="file"))
    if document.find("Requirements") is None:
        remedy = "Put '## Requirements' above the requirements."
        findings.append(Finding(path, 1, "there is no Requirements section", remedy, locator="file"))
    return findings


def _advice(path: str, spec: Spec, errors: tuple[Finding, ...]) -> Iterator[Finding]:
    document = spec.outline
    if fault := purpose_advice(purpose_of(document)):
        line = document.line_of(document.find("Purpose") or 0)
        yield Finding(path, line, fault, "Say what the capability is for.", "WARNING", "overview")
    for number, index in enumerate(entries(document) or []):
        heading = document.headings[index]
        may_be_long = document.start_of(index + 1) - heading.end > MAX_STATEMENT_LENGTH // 2
        if may_be_long and _length(statement_under(document, index)) > MAX_STATEMENT_LENGTH:
            message = f"the statement is over {MAX_STATEMENT_LENGTH} characters"
            yield Finding(path, heading.line, message, "Consider splitting it.", "INFO", f"requirements[{number}]")
        if errors and not _has_scenario(document, index):
            yield _no_scenario(path, document, index, "WARNING", f"requirements[{number}].scenarios")
    for number, block in enumerate(spec.requirements):
        # With no labelled lines to leave out, the opening has the keyword just if the statement has.
        if block.opening.strip() and ("**:" in block.opening or not has_keyword(block.opening)):
            yield from check_statement(path, block, "WARNING", f"requirements[{number}]")


def _has_scenario(document: Outline, index: int) -> bool:
    level, child = document.headings[index].level, index + 1
    while child < len(document.headings) and document.headings[child].level > level:
        if document.body(child):
            return True
        child = document.after(child)
    return False


def _no_scenario(path: str, document: Outline, index: int, level: Level, locator: str) -> Finding:
    heading = document.headings[index]
    if name := name_in(heading):
        return Finding(path, heading.line, f"'{name}' has no scenario", ADD_SCENARIO, level, locator)
    message = f"the heading '{heading.title}' counts as a requirement, and has no scenario"
    remedy = "Make it bold text, or move it out of the requirements."
    return Finding(path, heading.line, message, remedy, level, locator)


def _length(text: str) -> int:
    """The length of `text` as JavaScript counts it, so that flow and OpenSpec draw the line at the same place."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
