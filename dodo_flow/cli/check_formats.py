"""The results of `flow check` for people and for CI systems."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from dodo_flow.base.errors import errors_in
from dodo_flow.base.text import visible
from dodo_flow.cli.output import count, say, say_json
from dodo_flow.ops.check.results import Judged

_WARNINGS_SHOWN = 10
_ANNOTATIONS = {"ERROR": "error", "WARNING": "warning", "INFO": "notice"}


def as_text(judged: Sequence[Judged], root: Path) -> None:
    findings = [finding for each in judged for finding in each.findings]
    errors = errors_in(findings)
    warnings = [finding for level in ("WARNING", "INFO") for finding in findings if finding.level == level]
    for finding in warnings[:_WARNINGS_SHOWN]:
        is_note = finding.level == "INFO"
        say(str(finding), label="note: " if is_note else "warning: ", colour=None if is_note else "yellow")
    if len(warnings) > _WARNINGS_SHOWN:
        say(f"... and {len(warnings) - _WARNINGS_SHOWN} more warnings, which --format json lists")
    for finding in errors:
        say(str(finding), label="error: ", colour="red")
    if judged:
        say(_summary(judged))


def as_json(judged: Sequence[Judged], root: Path) -> None:
    items = [
        {
            "id": visible(each.id),
            "type": each.type,
            "ok": not errors_in(each.findings),
            **({"status": each.status} if each.status else {}),
            "issues": [
                {
                    "level": finding.level,
                    "path": visible(finding.path),
                    "line": finding.line,
                    "message": visible(finding.message),
                    "remedy": visible(finding.remedy),
                }
                for finding in each.findings
            ],
        }
        for each in judged
    ]
    say_json({"version": 1, "ok": all(item["ok"] for item in items), "items": items})


def as_github(judged: Sequence[Judged], root: Path) -> None:
    """Print workflow commands, escaped as GitHub's own toolkit does. Paths are from the repository's top."""

    def escaped(text: str, special: str) -> str:
        return re.sub(f"[%\n{special}]", lambda found: f"%{ord(found[0]):02X}", visible(text))

    prefix = _path_from_top(root)
    # Errors go first, so that warnings of unmanaged changes do not bury them in the log.
    findings = (finding for each in judged for finding in each.findings)
    for finding in sorted(findings, key=lambda finding: finding.level != "ERROR"):
        place = f"file={escaped(prefix + finding.path, ':,')},line={finding.line},title=flow"
        click.echo(f"::{_ANNOTATIONS[finding.level]} {place}::{escaped(f'{finding.message}. {finding.remedy}', '')}")
    say(_summary(judged))


def as_junit(judged: Sequence[Judged], root: Path) -> None:
    from xml.etree import ElementTree

    def text(value: str) -> str:
        return re.sub("[\ufffe\uffff]", "", visible(value))

    prefix = _path_from_top(root)
    failures = sum(bool(errors_in(each.findings)) for each in judged)
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites, "testsuite", name="flow check", tests=str(len(judged)), failures=str(failures)
    )
    for each in judged:
        case = ElementTree.SubElement(suite, "testcase", classname=each.type, name=text(each.id))
        report = text("\n".join(f"{prefix}{finding}" for finding in each.findings))
        if errors := errors_in(each.findings):
            ElementTree.SubElement(case, "failure", message=text(errors[0].message)).text = report
        elif report:
            ElementTree.SubElement(case, "system-out").text = report
    ElementTree.indent(suites)
    say(ElementTree.tostring(suites, encoding="us-ascii", xml_declaration=True).decode())


def _summary(judged: Sequence[Judged]) -> str:
    if not (statuses := [each.status for each in judged if each.status]):
        return _summary_of_documents(judged)
    from dodo_flow.ops.main_specs.survey import ProofTally

    others = [each for each in judged if not each.status]
    proofs = f"Checked {count(len(statuses), 'requirement')}: {ProofTally.of(statuses)}."
    return f"{_summary_of_documents(others)}\n{proofs}" if others else proofs


def _summary_of_documents(judged: Sequence[Judged]) -> str:
    findings = [finding for each in judged for finding in each.findings]
    errors, specs = len(errors_in(findings)), sum(each.type == "spec" for each in judged)
    changes = sum(each.type in ("change", "archived") for each in judged)
    warnings = sum(finding.level == "WARNING" for finding in findings)
    what = f"{count(changes, 'change')} and {count(specs, 'spec')}"
    return f"Checked {what}: {count(errors, 'error')}, {count(warnings, 'warning')}."


def _path_from_top(root: Path) -> str:
    from dodo_flow.workspace.git import Repository

    repository = Repository.around(root)
    return repository.prefix if repository else ""


FORMATS: dict[str, Callable[[Sequence[Judged], Path], None]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "junit": as_junit,
}
