"""Text in a delta that no operation reads. OpenSpec drops it; here it is refused, carried or reported.

What was evidently meant as a requirement or an operation is an error. Remarks about the delta stay with the
archived change, and get an INFO. Whole extra sections go into the main spec.
"""

import re
from collections.abc import Iterator

from dodo_flow.base.errors import Finding
from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.documents.markdown.structure import LIST_MARKER, Heading
from dodo_flow.documents.openspec.block import left_behind
from dodo_flow.documents.openspec.delta import Delta, Section, is_entry, lines_of, operation_of
from dodo_flow.documents.openspec.merge_text import without_comments
from dodo_flow.documents.openspec.spec import Spec, folded, has_keyword, name_in
from dodo_flow.documents.openspec.spec_rules import fence_errors

_HEADER_FORM = "Write it as '### Requirement: <name>', at the start of a line and with an ASCII colon."
_FORMS = {
    "ADDED": "Start each requirement with '### Requirement: <name>'.",
    "REMOVED": "Write each as '### Requirement: <name>'.",
    "RENAMED": "Write '- FROM: `### Requirement: <old>`' and then '- TO: `### Requirement: <new>`'.",
}
_OPERATION = r"(?:ADDED|MODIFIED|REMOVED|RENAMED)"
_LOOKALIKE = lazy_pattern(
    rf"\n(?:(?P<section>[ \t#*]*+{_OPERATION}[ \t]+Requirements?[ \t#*:：]*+(?=\n|\Z))"
    r"|[ \t]*+#++[ \t*]*+Requirement\b[^\n:：]{0,12}[:：].*)",
    re.IGNORECASE,
)
_MISNAMED_SECTION = lazy_pattern(rf"(?:{_OPERATION}|DELETED|CHANGED|UPDATED)(?: requirements?\b.*)?", re.IGNORECASE)
_NOTHING = lazy_pattern(
    r"[\W_]*(?:(?:none|no|nothing|n/a|not applicable)(?![a-z])|[暂暫]?[无無]|没有|$)", re.IGNORECASE
)
_ITEM = lazy_pattern(rf"(?:{LIST_MARKER}\s|#|\|)")
_EXPLANATION = lazy_pattern(r"[\W_]*(?:reason|migration|rationale|note|原因|迁移)", re.IGNORECASE)
_RENAMING = lazy_pattern(r"^[\W_]*(?:FROM|TO)[*_]*\s*[:：]|->|=>|→", re.IGNORECASE)
_DECORATION = lazy_pattern(rf"^\s*(?:{LIST_MARKER}\s)?[\s#*`\"']*(?:requirement[\s*]*[:：])?", re.IGNORECASE)
_SCENARIO = lazy_pattern(r"####[ \t]+Scenario\b", re.IGNORECASE)
_NEXT_IS_SECTION = lazy_pattern(r"\s*\n## ")


def check_unread(path: str, delta: Delta, main: Spec) -> list[Finding]:
    """Findings for text that no operation reads: at most one a line, and none that follows from a misspelt heading."""
    findings = {finding.line: finding for finding in _fences(path, delta)}
    for finding in (*_lookalikes(path, delta), *_outside(path, delta), *_inside(path, delta, main)):
        findings.setdefault(finding.line, finding)
    return list(findings.values())


def purpose_in(delta: Delta) -> str:
    section = next((each for each in delta.sections if each.heading.title.lower() == "purpose"), None)
    return without_comments(_body(delta, section)).strip() if section else ""


def extra_sections(delta: Delta) -> list[Section]:
    """The sections that hold text of their own, which a main spec may have too."""
    return [
        section
        for section in delta.sections
        if not section.operation
        and not section.blocks
        and section.heading.title.lower() not in ("purpose", "requirements")
        and not _MISNAMED_SECTION.fullmatch(section.heading.title)
        and without_comments(_body(delta, section)).strip("-*_ \t\n")
    ]


def stray_headers(delta: Delta) -> list[Heading]:
    """The requirement headers that are under no operation."""
    found, is_read = [], False
    for heading in delta.outline.headings:
        if heading.level == 2:
            is_read = bool(operation_of(heading))
        elif not is_read and name_in(heading):
            found.append(heading)
    return found


def _body(delta: Delta, section: Section) -> str:
    return delta.outline.text[section.heading.end : section.end]


def _fences(path: str, delta: Delta) -> list[Finding]:
    findings = fence_errors(path, delta.outline)
    last = delta.outline.fences[-1:]
    if last and not last[0].closed and not findings:
        # In the main spec it would hide whatever comes after it.
        remedy = f"End the example with a {last[0].marker} line."
        findings.append(Finding(path, last[0].line, "this code fence is not closed", remedy))
    return findings


def _lookalikes(path: str, delta: Delta) -> Iterator[Finding]:
    document = delta.outline
    recognised = {each.start for each in document.headings if each.level < 4 and (name_in(each) or operation_of(each))}
    for match in _LOOKALIKE.finditer(f"\n{document.visible}"):
        if match.start() in recognised or (match["section"] and _NEXT_IS_SECTION.match(match.string, match.end())):
            continue
        line, written = document.line_at(match.start()), match[0].strip()
        if match["section"]:
            operation = written.strip("#* \t").split()[0].upper()
            remedy = f"Write it as '## {operation} Requirements', at the start of a line."
            yield Finding(path, line, f"'{written}' is not read as a delta section", remedy)
        else:
            yield Finding(path, line, f"'{written}' is not read as a requirement", _HEADER_FORM)


def _outside(path: str, delta: Delta) -> Iterator[Finding]:
    if not delta.has_sections:
        return
    for heading in stray_headers(delta):
        message = f"'{name_in(heading)}' is under no operation, so nothing reads it"
        remedy = "Move it under '## ADDED Requirements', or MODIFIED or REMOVED."
        yield Finding(path, heading.line, message, remedy, "WARNING")
    opening = without_comments(delta.outline.text[: delta.sections[0].heading.start]).split("\n")
    if remark := next((line for line in opening if line.strip("-*_ \t") and not line.startswith("# ")), None):
        yield _remark(path, delta.outline.line_at(max(delta.outline.text.find(remark), 0)), remark)
    extra = {section.heading.line for section in extra_sections(delta)}
    for section in delta.sections:
        title, line = section.heading.title, section.heading.line
        if line in extra:
            message = f"'## {title}' is no operation, so it goes to the end of the main spec"
            yield Finding(path, line, message, "If it is about this change only, move it to design.md.", "INFO")
        elif not (section.operation or section.blocks or title.lower() == "purpose") and _texts(delta, section):
            remedy = "Use '## ADDED Requirements', or MODIFIED, REMOVED or RENAMED."
            yield Finding(path, line, f"'## {title}' is not read as a delta section", remedy)


def _inside(path: str, delta: Delta, main: Spec) -> Iterator[Finding]:
    for section in delta.sections:
        if section.operation in ("ADDED", "MODIFIED"):
            yield from _before_first_block(path, delta, section)
            yield from _within_blocks(path, delta, section, main)
        elif section.operation:
            yield from _unread_entries(path, delta, section, main)


def _before_first_block(path: str, delta: Delta, section: Section) -> Iterator[Finding]:
    end = section.blocks[0].start if section.blocks else section.end
    if not delta.outline.text[section.heading.end : end].strip():
        return
    lines = [each for each in _texts(delta, section) if not section.blocks or each[0] < section.blocks[0].line]
    if not lines:
        return
    is_requirement = any(_SCENARIO.match(line) is not None or has_keyword(line) for _, line in lines)
    if is_requirement or (not section.blocks and any(_ITEM.match(line) for _, line in lines)):
        number, line = next((each for each in lines if each[1].startswith("### ")), lines[0])
        yield Finding(path, number, f"'{_short(line)}' is in no requirement, so it would be lost", _FORMS["ADDED"])
    else:
        yield _remark(path, *lines[0])


def _within_blocks(path: str, delta: Delta, section: Section, main: Spec) -> Iterator[Finding]:
    for block in section.blocks:
        dropped = left_behind(block)
        for start, end in dropped:
            line = delta.outline.line_at(block.start + start)
            yield _remark(path, line, block.text[start:end].partition("\n")[0])
        current = main.by_name.get(delta.former_name(block.name))
        known = {heading.title for heading in current.headings} if current else set()
        starts = {block.start + start for start, _ in dropped}
        for heading in block.headings:
            if heading.level == 3 and heading.start not in starts and heading.title not in known:
                message = f"'### {heading.title}' is not read as a requirement, but as part of '{block.name}'"
                # Under MODIFIED it would add a second copy of the text that it was meant to replace.
                is_edit = section.operation == "MODIFIED" and any(
                    other.level == 4 and other.start > heading.start for other in block.headings
                )
                yield Finding(path, heading.line, message, _HEADER_FORM, "ERROR" if is_edit else "INFO")


def _unread_entries(path: str, delta: Delta, section: Section, main: Spec) -> Iterator[Finding]:
    """Findings for lines under REMOVED or RENAMED that name a requirement, but not in the form that is read."""
    operation = section.operation
    handled = {folded(block.name) for block in delta.removed}
    handled |= {folded(name) for rename in delta.renamed for name in (rename.old, rename.new)}
    others = {folded(name) for name in main.by_name} - handled
    headers = {block.line for block in section.blocks} if operation == "REMOVED" else set()
    after_entry = False
    for number, line in _texts(delta, section):
        if number in headers or is_entry(line, operation):
            after_entry = True
            continue
        name = folded(re.split(r"[`*\"]| [-–—(]|[:：] ", _DECORATION.sub("", line), maxsplit=1)[0])
        if operation == "RENAMED":
            is_meant = name not in handled and bool(_RENAMING.search(line) or name in others)
            is_meant |= _SCENARIO.match(line) is not None or bool(not delta.renamed and _ITEM.match(line))
        else:
            is_meant = name in others or bool(not after_entry and not section.blocks and _ITEM.match(line))
        if is_meant and not _EXPLANATION.match(line):
            message = f"'{_short(line)}' is not read as an entry of {operation}, so nothing would happen"
            yield Finding(path, number, message, _FORMS[operation])


def _texts(delta: Delta, section: Section) -> list[tuple[int, str]]:
    """The section's lines that say something: no rules, comments or placeholders such as "None"."""
    lines = ((number, without_comments(line).rstrip()) for number, line in lines_of(delta.outline, section))
    return [(number, line) for number, line in lines if has_keyword(line) or not _NOTHING.match(line)]


def _remark(path: str, line: int, text: str) -> Finding:
    message = f"'{_short(text)}' is no part of a requirement, so it is left out of the main spec"
    return Finding(path, line, message, "It stays in the change's own file.", "INFO")


def _short(line: str) -> str:
    line = line.strip()
    return line if len(line) <= 60 else f"{line[:57]}..."
