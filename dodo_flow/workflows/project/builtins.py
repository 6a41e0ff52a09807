"""What the project-wide reports are made from, and what they are held to. `workflows/project.yaml` names these."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from dodo_flow.base import yaml_file
from dodo_flow.base.errors import Finding, in_file_order
from dodo_flow.base.layout import ARCHIVE, SPECS, spec_files, undated
from dodo_flow.base.tree import Checkout, Overlay
from dodo_flow.documents.citations import check_citations
from dodo_flow.documents.markdown.report import Report
from dodo_flow.graph import history
from dodo_flow.graph.builtins import Commands, Condition, Input, Validator
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import Generator
from dodo_flow.graph.targets import Target, targets_of
from dodo_flow.workflows.project.code import code_files, listing
from dodo_flow.workflows.project.evolution import appended, check_coverage, check_takeaways, lasting_part
from dodo_flow.workflows.project.health import check_health
from dodo_flow.workflows.project.knowledge import check_architecture, check_context
from dodo_flow.workflows.project.secrets import check_secrets
from dodo_flow.workflows.project.tiers import all_commands, last_results, tiers
from dodo_flow.workflows.project.verdicts import check_audit, check_test

EVOLUTION = "openspec/EVOLUTION.md"
TAKEAWAYS = "takeaways"

_INTERFACE_SUFFIXES = (".astro", ".css", ".jsx", ".less", ".sass", ".scss", ".svelte", ".tsx", ".vue")


# Inputs. Locks hold their hashes, so a change to the form of one makes every user's reports stale.


def _specs(change: Change) -> Source | None:
    """All main specs as one source, so that a prompt's limit on a source's length holds for them together."""
    paths = spec_files(change.tree, SPECS).values()
    return _joined([f"# {path}\n\n{change.tree.text(path)}" for path in paths])


def _archived(change: Change) -> Source | None:
    def part(name: str) -> str:
        design = Source(change.tree.read(f"{ARCHIVE}/{name}/design.md") or b"").text
        return lasting_part(design) or "Its design records no decision."

    return _joined([f"# {name}\n\n{_location(name)}\n\n{part(name)}" for name in _archive(change)])


def _location(name: str) -> str:
    return f"In {ARCHIVE}/{name}/."


def _evolution(change: Change) -> Source | None:
    data = change.tree.read(EVOLUTION)
    return Source(data) if data and _report(change, EVOLUTION).sections(2) else None


def _tier_commands(change: Change) -> Source:
    return Source(yaml_file.dump(tiers(change)).encode(), markdown=False)


def _failures(change: Change) -> Source | None:
    """The failed commands, or None if none is known, so that a passed report is fresh in a clone that ran nothing."""
    failed = sorted(f"{each.command} {each.shortfall}\n" for each in last_results(change).values() if each.shortfall)
    return Source("".join(failed).encode(), markdown=False) if failed else None


def _test_output(change: Change) -> Source | None:
    results = last_results(change).values()
    return _joined([f"$ {each.command}\n{each.output}\n[{each.shortfall or 'passed'}]" for each in results])


def _joined(parts: list[str]) -> Source | None:
    return Source("\n\n".join(parts).encode(errors="backslashreplace")) if parts else None


def _archive(change: Change) -> list[str]:
    return [name for name in change.tree.folders(ARCHIVE) if not name.startswith(".")]


# Validators.

Rule = Callable[[Change, Report], None]


def _validator(rule: Rule, *, binding: bool = False, cites: bool = True) -> Validator:
    """A validator for `rule`. An agent's new report must meet the rule; later edits draw only warnings.

    A `binding` rule holds whoever wrote the report. Citations hold for any new version: one that the code has
    outgrown is not a person's choice, even in a file that they have edited.
    """

    def validate(change: Change, paths: list[str], strict: bool) -> list[Finding]:
        findings = []
        for path in paths:
            form, citations, secrets = (_report(change, path) for _ in range(3))
            rule(change, form)
            check_secrets(secrets, change.tree)
            if cites:
                check_citations(citations, change.tree)
            for report, binds in ((form, binding), (citations, _is_new_version(change)), (secrets, False)):
                findings += [each if strict or binds else replace(each, level="WARNING") for each in report.findings]
        return in_file_order(findings)

    return validate


def _test(change: Change, report: Report) -> None:
    shortfalls = {command: result.shortfall for command, result in last_results(change).items()}
    outcomes = {tier: {each.run: shortfalls.get(each.run) for each in own} for tier, own in tiers(change).items()}
    check_test(report, change.tree, outcomes)


def _audit(change: Change, report: Report) -> None:
    own = (path for path in code_files(change.project) if not path.startswith("."))  # Such as CI's copy of flow.
    interface = [path for path in own if path.casefold().endswith(_INTERFACE_SUFFIXES)]
    check_audit(report, change.tree, list(spec_files(change.tree, SPECS)), interface)


def _health(change: Change, report: Report) -> None:
    check_health(report, change.tree, _replaced(change, report))


def _architecture(change: Change, report: Report) -> None:
    folders = _archive(change)
    check_architecture(report, change.tree, [*folders, *map(undated, folders)], _replaced(change, report) or report)


def _takeaways(change: Change, report: Report) -> None:
    check_takeaways(report, _archive(change), _report(change, EVOLUTION))


def _every_new_change(change: Change, report: Report) -> None:
    """Require a section for each change archived since the last draft. A person may strike older sections."""
    if (replaced := _replaced(change, report)) is None:
        return
    receipt = change.receipts.get(TAKEAWAYS) if replaced.text.strip() else None
    stamp = receipt and receipt.inputs.get("@project.archived")
    given = stamp and history.recorded_text(change, targets_of(change)[TAKEAWAYS], "@project.archived", stamp)
    new = [name for name in _archive(change) if _location(name) not in (given or "")]
    check_coverage(report, new, _report(change, EVOLUTION))


def _report(change: Change, path: str) -> Report:
    return Report(path, change.tree.text(path) or "")


def _is_new_version(change: Change) -> bool:
    """Whether the report has not landed yet. Such a version is judged in an overlay."""
    return isinstance(change.tree, Overlay)


def _replaced(change: Change, report: Report) -> Report | None:
    """The version in the checkout that `report` is about to replace, or None if it replaces nothing."""
    if not _is_new_version(change):
        return None
    return Report(report.path, Source(Checkout(change.project.root).read(report.path) or b"").text)


def _append_takeaways(assessment: Assessment, target: Target) -> Mapping[str, bytes]:
    change = assessment.change
    drafts = (source.text for source in assessment.inputs(target).values() if source.whole)
    addition = appended(_report(change, EVOLUTION), Report("", "\n".join(drafts)))
    recorded = change.tree.read(EVOLUTION) or b""
    return {EVOLUTION: recorded + addition.replace("\n", "\r\n" if b"\r\n" in recorded else "\n").encode()}


INPUTS: dict[str, Input] = {
    "code": listing,
    "specs": _specs,
    "archived": _archived,
    "evolution": _evolution,
    "tiers": _tier_commands,
    "failures": _failures,
    "test-output": _test_output,
}
COMMANDS: dict[str, Commands] = {"tests": all_commands}
CONDITIONS: dict[str, Condition] = {"has-archive": lambda change: bool(_archive(change))}
VALIDATORS: dict[str, Validator] = {
    "test": _validator(_test, binding=True),
    "audit": _validator(_audit, binding=True),
    "health": _validator(_health),
    "context": _validator(lambda change, report: check_context(report, change.tree)),
    "architecture": _validator(_architecture),
    # Agreed takeaways are never revised, so the lines that they cite are left to move.
    "takeaways": _validator(_takeaways, cites=False),
    "every-new-change": _validator(_every_new_change, binding=True, cites=False),
}
GENERATORS: dict[str, Generator] = {"evolution": _append_takeaways}
