"""The part of the delivery checklist that a program can check, on a task's diff."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from operator import itemgetter

from msgspec import Struct

from dodo_flow.base.errors import Finding
from dodo_flow.documents.markdown.structure import line_at
from dodo_flow.workflows.ui.project import MARKUP, SCRIPTS, STYLESHEETS, is_theme

WAIVER = "flow-allow"
MAX_FINDINGS = 50

_REACH = 400
"""How far a match is read around. Without a bound, a minified file would take quadratic time."""

_NOT_SHIPPED = re.compile(
    r"(?:^|/)(?:tests?|__tests__|e2e|cypress|fixtures|vendor|node_modules|bin)/|^(?:scripts|tools)/"
    r"|\.(?:test|spec|stories|config|min)\.\w+$"
)
_COMMENT = re.compile(r"(?s)(?<![\w/*\"'])/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)|(?<![^\s;{}])//[^\n]*")
_COLOR = re.compile(
    r"(?P<function>(?<![a-zA-Z])(?:rgba?|hsla?|hwb|(?:ok)?l(?:ab|ch))\(\s*+[\d.][^()]{0,80}\))"
    r"|(?P<hex>(?<![&a-zA-Z\d])#(?i:[\da-f]{8}|[\da-f]{6}|[\da-f]{3,4})(?![\w-]))"
    r"|(?<=[\s:,('\"])(?:white|black|red|green|blue|yellow|orange|purple|pink|brown|gr[ae]y|silver|gold|navy|teal"
    r"|crimson|tomato|(?:light|dark)(?:gr[ae]y|blue|green|red))(?=\s*+[;,!})\"']|\s+\d)"
)
_DEFINES_TOKEN = re.compile(r"(?:^|[\s\"'(])(?:--|\$|@(?!apply|media|supports))[\w-]+[\"']?\s*:")
_TAKES_COLOR = re.compile(
    r"(?i)(?:color|background|border|outline|shadow|fill|stroke|decoration|filter)[\w-]*+[\"']?\s*+"
    r"(?::[^<>=]*|=\s*[{\"']{1,2})$|-\[[^\]\s]*$"
)
_ASSIGNS_TEXT = re.compile(r"(?<!href)(?<!hash)(?: =|:) [\"']$")
_ATTRIBUTES = r"(?:=>|[^<>])"


class _Rule(Struct, frozen=True):
    pattern: re.Pattern[str]
    files: tuple[str, ...]
    problem: str
    remedy: str
    unless: str | None = None
    """Text whose presence in the file answers the objection."""


_RULES = [
    _Rule(
        re.compile(r"(?m)\bconsole\.(?:log|debug|dir|table|trace)\b(?=\s*\()|(?<![^\s;{])debugger(?=[ \t]*(?:[;}]|$))"),
        MARKUP + SCRIPTS,
        "debug output is left in",
        "Remove it.",
    ),
    _Rule(
        re.compile(rf"<img\b(?!{_ATTRIBUTES}{{0,2000}}?(?:\balt\]?\s*=|\{{alt\}}|\{{\s*\.\.\.|v-bind=))"),
        MARKUP,
        "an image has no alt text",
        'Say what it shows, or write alt="" if it is decoration.',
    ),
    _Rule(
        re.compile(r"(?<![\w$@-])outline\s*:\s*[\"']?(?:none|0)(?![\w.])"),
        STYLESHEETS + MARKUP,
        "the focus ring is removed",
        "Keep it, or draw another for :focus-visible.",
        unless="focus-visible",
    ),
    _Rule(
        re.compile(r"(?i)\btabindex=[{\"']{0,2}[1-9]\d*"),
        MARKUP,
        "the tab order is forced",
        "Use 0 or -1, and put the elements in order.",
    ),
    _Rule(
        re.compile(r"user-scalable\s*=\s*(?:no|0)|maximum-scale\s*=\s*1(?:\.0)?(?![\d.])"),
        MARKUP,
        "zooming is turned off",
        "Remove it.",
    ),
    _Rule(re.compile(r"(?i)lorem ipsum"), MARKUP + SCRIPTS, "filler text is left in", "Write the real words."),
]


def check_delivery(before: Mapping[str, str], after: Mapping[str, str]) -> list[Finding]:
    """The faults that a diff adds. A fault that was there before may stay, be indented, or move to another file."""
    inherited = Counter(key for path, text in before.items() for key, _ in _keyed_findings(path, text))
    findings = [each for path, text in after.items() for each in _keyed_findings(path, text)]
    return _beyond(findings, inherited)[:MAX_FINDINGS]


def _beyond(findings: list[tuple[str, Finding]], inherited: Counter[str]) -> list[Finding]:
    """The findings that no old one accounts for. An unchanged line has the first claim on an old finding."""
    unmatched = [finding for key, finding in findings if not _take(inherited, key)]
    spare = Counter(key.partition("\n")[0] for key in inherited.elements())
    return [finding for finding in unmatched if not _take(spare, finding.message)]


def _take(stock: Counter[str], key: str) -> bool:
    """Use up one `key` from `stock`, and return whether there was one."""
    stock[key] -= 1
    return stock[key] >= 0


def _keyed_findings(path: str, text: str) -> Iterator[tuple[str, Finding]]:
    """Each finding in a file, after a key that is made of the finding's message and the text of its line."""
    if _NOT_SHIPPED.search(path) or not path.endswith(STYLESHEETS + MARKUP + SCRIPTS):
        return
    code = _COMMENT.sub(lambda comment: re.sub(r".", " ", comment[0]), text)
    # The braces of Sass's `--#{$prefix}ink` end no statement.
    code = re.sub(r"#\{[^{}\n]*\}", lambda insertion: "x" * len(insertion[0]), code)
    lines = text.split("\n")
    waived = {number for number, line in enumerate(lines, 1) if WAIVER in line}
    for offset, message, remedy in sorted([*_breaches(path, code), *_fixed_colors(path, code)], key=itemgetter(0)):
        if (number := line_at(text, offset)) not in waived:
            yield f"{message}\n{lines[number - 1][:_REACH].strip()}", Finding(path, number, message, remedy)


def _breaches(path: str, code: str) -> Iterator[tuple[int, str, str]]:
    for rule in _RULES:
        if path.endswith(rule.files) and not (rule.unless and rule.unless in code):
            for found in rule.pattern.finditer(code):
                yield found.start(), f"{rule.problem} ({' '.join(found[0].split())})", rule.remedy


def _fixed_colors(path: str, code: str) -> Iterator[tuple[int, str, str]]:
    for found in () if is_theme(path) else _COLOR.finditer(code):
        lead = re.split("[;}]|(?<!=){", code[max(0, found.start() - _REACH) : found.start()])[-1]
        if _DEFINES_TOKEN.search(lead) or lead.endswith("url("):
            continue
        if _is_color(found, lead, in_script=path.endswith((".jsx", ".tsx", *SCRIPTS))):
            remedy = "Use a design token, such as var(--color-accent). Define it once if there is none."
            yield found.start(), f"the colour {' '.join(found[0].split())} is hard-coded", remedy


def _is_color(found: re.Match[str], lead: str, *, in_script: bool) -> bool:
    """Whether a match is a colour, given `lead`, the statement before it. `#add` may be an id, and `red` a variable."""
    if found["function"]:
        return True
    if found["hex"]:
        return bool(_TAKES_COLOR.search(lead) or (len(found[0]) > len("#rgba") and _ASSIGNS_TEXT.search(lead)))
    is_quoted = lead.endswith(("'", '"'))
    return is_quoted == in_script and not lead[:-1].endswith("=") and bool(_TAKES_COLOR.search(lead))
