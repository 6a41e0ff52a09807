"""The documents that are mostly free text: brief, proposal, design and verification report.

`strict` is for a document that flow generated. What people wrote is held to OpenSpec's rules: advice only.
"""

import re
from typing import Literal, get_args

from dodo_flow.base.errors import Finding, Level, UnreadableError
from dodo_flow.documents.markdown.front_matter import front_matter
from dodo_flow.documents.markdown.lists import outer_items
from dodo_flow.documents.markdown.structure import LIST_MARKER, Outline, outline

VerificationStatus = Literal["passed", "gaps_found", "human_needed"]

PLACEHOLDER = "FLOW-FILL("
MIN_WHY, MAX_WHY = 50, 1000
_UNFILLED = r"(?:(?<!`)FLOW-FILL\(|FLOW-FILL\((?=\w))[^)]{0,100}\)?"

# sFlow asks for Architecture and Constraints, and OpenSpec for Context, Goals and Decisions. Either will do.
_DESIGN_PARTS = {
    "how the change will be built": ("Architecture", "Decisions", "Approach", "Implementation"),
    "what bounds the change": ("Constraints", "Context", "Goals", "Background", "Overview"),
}
_STATUSES: tuple[VerificationStatus, ...] = get_args(VerificationStatus)
_NO_QUESTION = (
    r"(?i)[\W_]*+(?:none|n/?a|nothing|no(?: open)? questions?|暂?无|なし)"
    r"(?: (?:yet|so far|for now|remain\w*|at this time))?[\W_]*"
)


def check_brief(path: str, text: str, strict: bool) -> list[Finding]:
    """A warning for an open question that is no list item, and so stops nothing. A brief needs no section."""
    for number, line in _question_lines(outline(text)):
        if re.match(rf"[\s>]*{LIST_MARKER}\s", line):
            break
        if line.rstrip().endswith(("?", "？")):
            remedy = "Make it a list item if the build should wait for the answer."
            return [Finding(path, number, "this question holds nothing up", remedy, "WARNING")]
    return []


def check_proposal(path: str, text: str, strict: bool) -> list[Finding]:
    document = outline(text)
    level: Level = "ERROR" if strict else "WARNING"
    findings = []
    line, why = _section(document, "Why")
    if len(why) < MIN_WHY:
        message = f"'Why' has under {MIN_WHY} characters" if why else "'Why' is missing or empty"
        findings.append(Finding(path, line, message, "Under '## Why', say what the problem is.", level))
    elif len(why) > MAX_WHY:
        findings.append(
            Finding(path, line, f"'Why' has over {MAX_WHY} characters", "Move the detail to the design.", "WARNING")
        )
    line, changes = _section(document, "What Changes")
    if not changes:
        remedy = "Under '## What Changes', list what users will see."
        findings.append(Finding(path, line, "'What Changes' is missing or empty", remedy, level))
    return findings


def check_design(path: str, text: str, strict: bool) -> list[Finding]:
    if not strict:
        return []
    document = outline(text)
    return [
        Finding(path, 1, f"no section says {purpose}", f"Add '## {names[0]}' or '## {names[1]}', with text.")
        for purpose, names in _DESIGN_PARTS.items()
        if not any(_section(document, name.removesuffix("s"))[1] for name in names)
    ]


def check_verification(path: str, text: str, strict: bool) -> list[Finding]:
    if verification_status(text):
        return []
    remedy = f"Start the file with '---', 'status: X' and '---', where X is one of {', '.join(_STATUSES)}."
    return [Finding(path, 1, "the front matter has no valid status", remedy, "ERROR" if strict else "WARNING")]


def verification_status(text: str) -> VerificationStatus | None:
    try:
        front = front_matter("", text)
    except UnreadableError:
        return None
    fields, repeats = front.convert(dict[str, object]) if front else (None, [])
    if repeats or not fields:
        return None
    written = next((value for key, value in fields.items() if key.lower() == "status"), "")
    status = re.sub("[ -]", "_", str(written).strip().lower())
    return next((each for each in _STATUSES if each == status), None)


def open_questions(text: str) -> list[tuple[int, str]]:
    """The line and text of each unticked item under Open Questions. Nested items belong to their parent."""
    questions = ((each.line, " ".join(each.text.split())) for each in outer_items(_question_lines(outline(text))))
    return [
        (number, question.removeprefix("[ ] "))
        for number, question in questions
        if not re.match(r"\[[xX]\](?![(\[])", question) and not re.fullmatch(_NO_QUESTION, question)
    ]


def unfilled(path: str, text: str) -> list[Finding]:
    """Findings for the template's placeholders that are left. An empty placeholder in backticks is only a mention."""
    if PLACEHOLDER not in text:
        return []
    return [
        Finding(path, number, f"the placeholder {found[0]} is not filled in", "Replace it, or delete that part.")
        for number, line in enumerate(text.split("\n"), 1)
        if (found := re.search(_UNFILLED, line))
    ]


def _titled(document: Outline, name: str) -> list[int]:
    """The headings that hold `name`, whatever their level, case and numbering; the shortest first."""
    pattern = re.compile(rf"(?<![a-z]){name}", re.IGNORECASE)
    found = [index for index, heading in enumerate(document.headings) if pattern.search(heading.title)]
    return sorted(found, key=lambda index: len(document.headings[index].title))


def _section(document: Outline, name: str) -> tuple[int, str]:
    """The line and the text of a section, or (1, "")."""
    sections = [(document.headings[index].line, document.body(index)) for index in _titled(document, name)]
    return next((each for each in sections if each[1]), sections[0] if sections else (1, ""))


def _question_lines(document: Outline) -> list[tuple[int, str]]:
    lines: dict[int, str] = {}
    for index, heading in enumerate(document.headings):
        if re.match(r"(?i)[\W\d_]*open\s+questions?(?![a-z])", heading.title):
            body = document.visible[heading.start : document.end_of(index)]
            lines |= enumerate(body.expandtabs(4).split("\n"), heading.line)
    return sorted(lines.items())
