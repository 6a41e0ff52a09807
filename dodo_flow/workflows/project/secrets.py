"""Reports are committed and reach later prompts, so they give an environment variable's name and never its value."""

import re

from dodo_flow.base.secrets import looks_secret, redact
from dodo_flow.base.tree import Tree
from dodo_flow.documents.markdown.report import Report, ReportSection

_ENV_FILES = (".env", ".env.local", ".env.development", ".env.production")
_DEFINITION = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^"'\s]+)""", re.MULTILINE)
_ASSIGNMENT = re.compile(r"\b([A-Z][A-Z0-9_]++)=(?![=\s`]|$)")
_LOOSE_ASSIGNMENT = re.compile(r"\b([A-Z][A-Z0-9_]++)`? ?=(?!=)")
_REMEDY = "Give the variable's name alone."


def check_secrets(report: Report, tree: Tree) -> None:
    """Record a fault for a secret's value in a report. No finding repeats the value, since findings are logged."""
    redacted = redact(report.text)
    for data in filter(None, map(tree.read, _ENV_FILES)):
        redacted = redact(redacted, dict(_DEFINITION.findall(data.decode("utf-8-sig", errors="replace"))))
    # Only the first is reported: a secret of several lines shifts all that follows it.
    lines = zip(report.text.split("\n"), redacted.split("\n"), strict=False)
    if leak := next((number for number, (line, safe) in enumerate(lines, 1) if line != safe), None):
        report.fault(leak, "this line holds the value of a secret", _REMEDY)
    for number, line in enumerate(report.text.split("\n"), 1):
        for name in filter(looks_secret, _ASSIGNMENT.findall(line)):
            report.fault(number, f"{name} is given with a value", _REMEDY)


def check_names_only(report: Report, section: ReportSection) -> None:
    """Record a fault for any value, secret or not, in the section that lists the variables."""
    for number, line in enumerate(section.text.split("\n"), section.line):
        for name in _LOOSE_ASSIGNMENT.findall(line):
            report.fault(number, f"{name} is given with a value", _REMEDY)
    for row in section.rows():
        if row["Value"] or row["Default"]:
            report.fault(row.line, "the table has a column of values", _REMEDY)
