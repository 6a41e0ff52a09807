"""`flow validate`: whether changes and main specs are sound, with OpenSpec's verdicts and JSON."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.layout import ARCHIVE, CHANGES, SPECS, change_ids, spec_files
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.change_folder import ChangeFolders
from dodo_flow.documents.openspec.change_rules import review_deltas
from dodo_flow.graph.conflicts import Clashes, clashes
from dodo_flow.ops.openspec.items import Kind, alphabetical, kind_of, main_spec_findings, open_tree, wrapper_fault
from dodo_flow.store.results import Results


class Verdict(Struct):
    id: str
    kind: Kind
    valid: bool
    findings: list[Finding]
    milliseconds: int


def validate_named(tree: Tree, name: str, kind: Kind | None, *, strict: bool) -> list[Verdict]:
    if kind_of(tree, name, kind) == "spec":
        return [_verdict(name, "spec", partial(main_spec_findings, tree, name), strict)]
    conflicts = clashes(tree, [name]).get(name, [])
    return [_verdict(name, "change", lambda: _in_order(_check_change(ChangeFolders(tree), name), conflicts), strict)]


def validate_active(root: Path, kinds: Sequence[Kind], *, strict: bool) -> list[Verdict]:
    with Results(root, open_tree(root), "validate") as results:
        tree, folders = results.tree, ChangeFolders(results.tree)
        changes = change_ids(tree) if "change" in kinds else []
        conflicts = results.get("clashes", Clashes, partial(clashes, tree)) if changes else {}

        def of_change(name: str) -> list[Finding]:
            own = results.get(f"change/{name}", list[Finding], partial(_check_change, folders, name))
            return _in_order(own, conflicts.get(name, []))

        def of_spec(name: str) -> list[Finding]:
            return results.get(f"spec/{name}", list[Finding], partial(main_spec_findings, tree, name))

        specs = spec_files(tree, SPECS) if "spec" in kinds else {}
        verdicts = [_verdict(name, "change", partial(of_change, name), strict) for name in changes]
        verdicts += [_verdict(name, "spec", partial(of_spec, name), strict) for name in specs]
    return sorted(verdicts, key=lambda verdict: alphabetical(verdict.id))


def validate_archived(tree: Tree) -> list[Verdict]:
    folders = ChangeFolders(tree)
    names = sorted((name for name in tree.folders(ARCHIVE) if name[0] != "."), key=alphabetical)
    return [_verdict(name, "change", partial(_open_tasks, folders, f"{ARCHIVE}/{name}"), False) for name in names]


def report(verdicts: list[Verdict], kinds: Sequence[Kind], scope: str | None = None) -> dict[str, object]:
    """OpenSpec's JSON. With a `scope`, it is the shorter report of only the items that have findings."""
    items = [_item(verdict) for verdict in verdicts if verdict.findings or not scope]
    by_type = {kind: _totals([each for each in verdicts if each.kind == kind]) for kind in kinds}
    summary = {"totals": _totals(verdicts), "byType": by_type}
    if not scope:
        return {"items": items, "summary": summary, "version": "1.0"}
    about = {"kind": "validation-findings", "version": "1.0", "scope": scope}
    counts = {"returnedItems": len(items), "totalItems": len(verdicts)}
    return {"report": about | counts, "itemFindings": items, "summary": summary}


def _verdict(name: str, kind: Kind, check: Callable[[], list[Finding]], strict: bool) -> Verdict:
    started = time.perf_counter()
    try:
        findings = check()
    except UnreadableError as error:
        findings = [error.finding]
    failing = ("ERROR", "WARNING") if strict else ("ERROR",)
    valid = not any(finding.level in failing for finding in findings)
    return Verdict(name, kind, valid, findings, round((time.perf_counter() - started) * 1000))


def _check_change(folders: ChangeFolders, name: str) -> list[Finding]:
    change_dir = f"{CHANGES}/{name}"
    if nested := folders.nested(change_dir):
        return [wrapper_fault(change_dir, nested)]
    review = review_deltas(folders.tree, change_dir)
    return [*review.faults, *review.told_obstacles(), *review.remarks, *folders.check_tasks(change_dir)]


def _in_order(own: list[Finding], conflicts: list[Finding]) -> list[Finding]:
    return sorted([*own, *conflicts], key=lambda finding: (finding.level != "ERROR", finding.path, finding.line))


def _open_tasks(folders: ChangeFolders, change_dir: str) -> list[Finding]:
    done, total = folders.progress(change_dir)
    if done == total:
        return []
    message = f"only {done} of {total} tasks are ticked"
    return [Finding(folders.task_files(change_dir)[0], 1, message, "Finish or remove the others.", locator="tasks.md")]


def _item(verdict: Verdict) -> dict[str, object]:
    issues = [
        {
            "level": finding.level,
            "path": finding.locator or _locator(verdict, finding.path),
            "line": finding.line,
            "message": f"{finding.message}. {finding.remedy}",
            "file": finding.path,
        }
        for finding in verdict.findings
    ]
    return {
        "id": verdict.id,
        "type": verdict.kind,
        "valid": verdict.valid,
        "issues": issues,
        "durationMs": verdict.milliseconds,
    }


def _locator(verdict: Verdict, path: str) -> str:
    """OpenSpec's name for a file: a delta's path below `specs/`, or another file's path in the change."""
    if verdict.kind == "spec":
        return "file"
    root, _, name = verdict.id.partition(":")
    if name and path.startswith(f"{root}/"):  # It is in a root below this one.
        return _locator(replace(verdict, id=name), path.removeprefix(f"{root}/"))
    return path.removeprefix(f"{SPECS}/").removeprefix(f"{CHANGES}/{verdict.id}/").removeprefix("specs/")


def _totals(verdicts: list[Verdict]) -> dict[str, int]:
    passed = sum(verdict.valid for verdict in verdicts)
    return {"items": len(verdicts), "passed": passed, "failed": len(verdicts) - passed}
