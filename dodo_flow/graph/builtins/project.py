"""What the project-wide reports are made from, and what they are held to. `workflows/project.yaml` names these."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from dodo_flow.base import yaml_file
from dodo_flow.base.commands import Check, as_checks
from dodo_flow.base.errors import Finding
from dodo_flow.base.layout import ARCHIVE, SPECS, spec_files
from dodo_flow.base.settings import SETTINGS_FILE
from dodo_flow.base.tree import Checkout, Overlay
from dodo_flow.documents import report_evolution, report_health, report_knowledge, report_verdicts
from dodo_flow.documents.report_citations import check_citations
from dodo_flow.documents.report_parts import Report
from dodo_flow.documents.report_secrets import check_secrets
from dodo_flow.graph.builtins import Commands, Condition, Generator, Input, Validator
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.freshness import Assessment
from dodo_flow.store.notes import CheckResult, CheckRun
from dodo_flow.workspace import index

if TYPE_CHECKING:
    from dodo_flow.graph.project import Project
    from dodo_flow.graph.targets import Target

EVOLUTION = "openspec/EVOLUTION.md"
TEST_RUN = "test-run"
MAX_LISTED = 400

_INTERFACE_SUFFIXES = (".astro", ".css", ".jsx", ".less", ".sass", ".scss", ".svelte", ".tsx", ".vue")


# Inputs. Locks hold their hashes, so a change to the form of one makes every user's reports stale.


def _code(change: Change) -> Source:
    """A hash for each file or, in a large project, each folder, so that a revision is told where to look."""
    files = _code_files(change.project)
    paths = {path: path.split("/") for path in files}
    depth = max(map(len, paths.values()), default=1)
    while depth > 1 and len({tuple(steps[:depth]) for steps in paths.values()}) > MAX_LISTED:
        depth -= 1
    groups: dict[str, list[str]] = {}
    for path, steps in paths.items():
        name = "/".join(steps[:depth]) + ("/" if len(steps) > depth else "")
        groups.setdefault(name, []).append(f"{path}\0{files[path]}\0")
    rows = (f"{xxh3_64_hexdigest(_encoded(''.join(entries)))} {name}\n" for name, entries in groups.items())
    return Source(_encoded("".join(rows)), markdown=False)


@lru_cache(maxsize=2)
def _code_files(project: "Project") -> dict[str, str]:
    """Without `openspec/`, so that no report makes another stale, or the settings, so that a new model does not."""
    if (repository := project.repository) is None:
        return {}
    entries = {
        path.removeprefix(repository.prefix): entry for path, entry in index.checkout_entries(repository).items()
    }
    return {path: entries[path] for path in entries if path != SETTINGS_FILE and not path.startswith("openspec/")}


def _specs(change: Change) -> Source | None:
    """As one source, so that a prompt's limit on its length holds for all of them together."""
    paths = spec_files(change.tree, SPECS).values()
    return _joined([f"# {path}\n\n{change.tree.text(path)}" for path in paths])


def _archived(change: Change) -> Source | None:
    def part(name: str) -> str:
        design = Source(change.tree.read(f"{ARCHIVE}/{name}/design.md") or b"").text
        return report_evolution.lasting_part(design) or "Its design records no decision."

    return _joined([f"# {name}\n\nIn {ARCHIVE}/{name}/.\n\n{part(name)}" for name in _archive(change)])


def _evolution(change: Change) -> Source | None:
    data = change.tree.read(EVOLUTION)
    return Source(data) if data and _report(change, EVOLUTION).sections(2) else None


def _tier_commands(change: Change) -> Source:
    return Source(yaml_file.dump(_tiers(change)).encode(), markdown=False)


def _failures(change: Change) -> Source | None:
    """None while nothing is known to fail, so that a passed report is fresh in a clone that has run nothing."""
    failed = sorted(f"{each.command} {each.shortfall}\n" for each in _results(change).values() if each.shortfall)
    return Source("".join(failed).encode(), markdown=False) if failed else None


def _test_output(change: Change) -> Source | None:
    results = _results(change).values()
    return _joined([f"$ {each.command}\n{each.output}\n[{each.shortfall or 'passed'}]" for each in results])


def _joined(parts: list[str]) -> Source | None:
    return Source(_encoded("\n\n".join(parts))) if parts else None


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _archive(change: Change) -> list[str]:
    return [name for name in change.tree.folders(ARCHIVE) if not name.startswith(".")]


# The test tiers.


def _tiers(change: Change) -> dict[str, list[Check]]:
    settings = change.project.settings
    written = {"functional": settings.checks, **settings.tests}
    return {tier: as_checks(written.get(tier, [])) for tier in report_verdicts.TIERS}


def _tests(change: Change) -> list[Check]:
    return as_checks([check for checks in _tiers(change).values() for check in checks])


@lru_cache(maxsize=2)
def _results(change: Change) -> dict[str, CheckResult]:
    """By command: the run on this code or, if the code has been edited since, the newest."""
    assessment = Assessment(change)
    run = assessment.check_run(assessment.targets[TEST_RUN]) or next(iter(change.notes(TEST_RUN).all(CheckRun)), None)
    commands = {check.run for check in _tests(change)}
    results: dict[str, CheckResult] = {}
    for result in run.results if run else []:
        # One command may be run in several folders, and passes only if it does in all.
        if result.command in commands and (result.shortfall or result.command not in results):
            results[result.command] = result
    return results


# Validators.

Rule = Callable[[Change, Report], None]


def _validator(rule: Rule, *, judges: bool = False, cites: bool = True) -> Validator:
    """What an agent has just written must meet every rule. Later edits, to it or to the code, draw only warnings.

    A report that `judges` must agree with its own verdict, whoever wrote it.
    """

    def validate(change: Change, paths: list[str], strict: bool) -> list[Finding]:
        findings = []
        for report in (_report(change, path) for path in paths):
            rule(change, report)
            binding = set(report.findings if judges else [])
            check_secrets(report, change.tree)
            if cites:
                check_citations(report, change.tree)
            findings += [
                each if strict or each in binding else replace(each, level="WARNING")
                for each in sorted(report.findings, key=lambda each: each.line)
            ]
        return findings

    return validate


def _test(change: Change, report: Report) -> None:
    shortfalls = {command: result.shortfall for command, result in _results(change).items()}
    outcomes = {tier: {each.run: shortfalls.get(each.run) for each in own} for tier, own in _tiers(change).items()}
    report_verdicts.check_test(report, change.tree, outcomes)


def _audit(change: Change, report: Report) -> None:
    interface = [path for path in _code_files(change.project) if path.casefold().endswith(_INTERFACE_SUFFIXES)]
    report_verdicts.check_audit(report, change.tree, list(spec_files(change.tree, SPECS)), interface)


def _health(change: Change, report: Report) -> None:
    report_health.check_health(report, change.tree, _replaced(change, report))


def _context(change: Change, report: Report) -> None:
    report_knowledge.check_context(report, change.tree)


def _architecture(change: Change, report: Report) -> None:
    folders = _archive(change)
    undated = [name.split("-", 3)[-1] for name in folders if name[:4].isdigit()]
    report_knowledge.check_architecture(report, change.tree, [*folders, *undated], _replaced(change, report) or report)


def _takeaways(change: Change, report: Report) -> None:
    report_evolution.check_takeaways(report, _archive(change), _report(change, EVOLUTION))


def _report(change: Change, path: str) -> Report:
    return Report(path, change.tree.text(path) or "")


def _replaced(change: Change, report: Report) -> Report | None:
    """The version in the checkout that `report` is about to replace, or None if it replaces nothing."""
    if not isinstance(change.tree, Overlay):
        return None
    return Report(report.path, Source(Checkout(change.project.root).read(report.path) or b"").text)


def _append_takeaways(assessment: Assessment, target: "Target") -> Mapping[str, bytes]:
    change = assessment.change
    drafts = (source.text for source in assessment.inputs(target).values() if source.whole)
    addition = report_evolution.appended(_report(change, EVOLUTION), Report("", "\n".join(drafts)))
    recorded = change.tree.read(EVOLUTION) or b""
    return {EVOLUTION: recorded + addition.replace("\n", "\r\n" if b"\r\n" in recorded else "\n").encode()}


INPUTS: dict[str, Input] = {
    "code": _code,
    "specs": _specs,
    "archived": _archived,
    "evolution": _evolution,
    "tiers": _tier_commands,
    "failures": _failures,
    "test-output": _test_output,
}
COMMANDS: dict[str, Commands] = {"tests": _tests}
CONDITIONS: dict[str, Condition] = {"has-archive": lambda change: bool(_archive(change))}
VALIDATORS: dict[str, Validator] = {
    "test": _validator(_test, judges=True),
    "audit": _validator(_audit, judges=True),
    "health": _validator(_health),
    "context": _validator(_context),
    "architecture": _validator(_architecture),
    # Agreed takeaways are never revised, so the lines that they cite are left to move.
    "takeaways": _validator(_takeaways, cites=False),
}
GENERATORS: dict[str, Generator] = {"evolution": _append_takeaways}
