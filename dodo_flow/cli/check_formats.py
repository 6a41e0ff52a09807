"""The results of `flow check` for people and for CI systems."""

import re
from collections.abc import Callable, Sequence

from dodo_flow.base.errors import errors_in
from dodo_flow.cli.output import count, printable, say, say_json
from dodo_flow.ops.check import Judged

_WARNINGS_SHOWN = 10


def as_text(judged: Sequence[Judged], prefix: str) -> None:
    findings = [finding for each in judged for finding in each.findings]
    errors = errors_in(findings)
    warnings = [finding for finding in findings if finding.level != "ERROR"]
    for finding in warnings[:_WARNINGS_SHOWN]:
        say(str(finding), label="warning: ", colour="yellow")
    if len(warnings) > _WARNINGS_SHOWN:
        say(f"... and {len(warnings) - _WARNINGS_SHOWN} more warnings, which --format json lists")
    for finding in errors:
        say(str(finding), label="error: ", colour="red")
    specs = sum(each.type == "spec" for each in judged)
    if judged:
        what = f"{count(len(judged) - specs, 'change')} and {count(specs, 'spec')}"
        say(f"Checked {what}: {count(len(errors), 'error')}, {count(len(warnings), 'warning')}.")


def as_json(judged: Sequence[Judged], prefix: str) -> None:
    items = [
        {
            "id": each.id,
            "type": each.type,
            "ok": not errors_in(each.findings),
            "issues": [
                {"level": f.level, "path": f.path, "line": f.line, "message": f.message, "remedy": f.remedy}
                for f in each.findings
            ],
        }
        for each in judged
    ]
    say_json({"version": 1, "ok": all(item["ok"] for item in items), "items": items})


def as_github(judged: Sequence[Judged], prefix: str) -> None:
    """Workflow commands, escaped as GitHub's own toolkit does it. Paths are from the repository's top."""

    def escaped(text: str, special: str) -> str:
        return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", text)

    for finding in (finding for each in judged for finding in each.findings):
        place = f"file={escaped(prefix + finding.path, ':,')},line={finding.line},title=flow"
        say(f"::{finding.level.lower()} {place}::{escaped(f'{finding.message}. {finding.remedy}', '')}")


def as_junit(judged: Sequence[Judged], prefix: str) -> None:
    from xml.etree import ElementTree

    def text(value: str) -> str:
        return re.sub("[\ufffe\uffff]", "", printable(value))

    failures = sum(bool(errors_in(each.findings)) for each in judged)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name="flow check", tests=str(len(judged)), failures=str(failures)
    )
    for each in judged:
        case = ElementTree.SubElement(suite, "testcase", classname=each.type, name=text(each.id))
        report = text("\n".join(f"{prefix}{finding}" for finding in each.findings))
        if errors := errors_in(each.findings):
            ElementTree.SubElement(case, "failure", message=text(errors[0].message)).text = report
        elif report:
            ElementTree.SubElement(case, "system-out").text = report
    ElementTree.indent(root)
    say(ElementTree.tostring(root, encoding="us-ascii", xml_declaration=True).decode())


FORMATS: dict[str, Callable[[Sequence[Judged], str], None]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "junit": as_junit,
}
