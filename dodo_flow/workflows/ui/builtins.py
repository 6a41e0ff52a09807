"""UI design. sflow asks its conditions on every `flow status`, so all else is imported when it is used."""

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding, UsageError, in_file_order
from dodo_flow.base.layout import FEEDBACK, REQUEST
from dodo_flow.graph.builtins import Condition, DiffRule, FileChange, Input, Validator
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source, matches
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.steps import Generator
from dodo_flow.graph.targets import Target
from dodo_flow.workflows.ui.project import declared_touch, frontend_signs, readable

if TYPE_CHECKING:
    from dodo_flow.workflows.ui.reference import Reference

TARGET = "ui-design"
DESIGN = "ui-design.md"
PROPOSAL = "proposal.md"

# A tree is one moment's view, and all of a project's changes share it.
_signs = lru_cache(maxsize=2)(frontend_signs)


def _is_designed(change: Change) -> bool:
    return bool(readable(change.tree, change.path(DESIGN)).strip())


def _is_frontend(change: Change) -> bool:
    if _is_designed(change) or (signs := _signs(change.tree)).framework:
        return True
    # What the change's own tasks write is no sign, so the answer is the same before they land and after.
    written = [pattern for task in change.tasks for pattern in task.writes] if signs.files else []
    return any(not patterns.matches(path, written) for path in signs.files)


def _is_touched(change: Change) -> bool:
    """Whether the change needs a UI design. One that exists or was asked for counts even with no frontend yet."""
    if _is_designed(change) or TARGET in change.feedback:
        return True
    return (TARGET in change.receipts or _is_frontend(change)) and _declares_touch(change)


def _declares_touch(change: Change) -> bool:
    texts = (readable(change.tree, change.path(name)).decode("utf-8-sig", "replace") for name in (PROPOSAL, REQUEST))
    said = next((said for said in map(declared_touch, texts) if said is not None), None)
    return not _was_planned_elsewhere(change) if said is None else said


def _was_planned_elsewhere(change: Change) -> bool:
    """Whether a person wrote the checklist, with no request. Such a plan is not sent back for a design."""
    if change.tree.read(change.path(REQUEST)) is not None or not change.checklist_files:
        return False
    name = change.name(change.checklist_files[0])
    return all(name in receipt.hand for receipt in change.receipts.values() if name in receipt.outputs)


def _design(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    from dodo_flow.workflows.ui.design import UiDesign
    from dodo_flow.workflows.ui.rules import check_design

    findings = []
    for path in paths:
        design = UiDesign(path, change.tree.text(path) or "")
        findings += check_design(design)
        # Importing coloraide takes longer than all the rest of `flow status`.
        if strict or not _passed_before(change, path):
            from dodo_flow.workflows.ui.color_rules import check_colors

            findings += check_colors(design)
    return in_file_order(findings)


def _passed_before(change: Change, path: str) -> bool:
    """Whether the file is as flow recorded it. flow records only a valid file."""
    receipt = change.receipts.get(TARGET)
    if receipt is None or receipt.lost or change.name(path) not in receipt.outputs:
        return False
    return matches(Source.of_file(path, change.tree.read(path) or b""), receipt.outputs[change.name(path)])


def _old_and_new(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    from dodo_flow.workflows.ui.rules import check_restyle

    return [finding for path in paths for finding in check_restyle(path, change.tree.text(path) or "")]


def _styling_plan(change: Change, paths: list[str], strict: bool) -> list[Finding]:
    from dodo_flow.workflows.ui.styling import check_plan

    return check_plan(paths[-1], change.tree.text(paths[-1]) or "", change.tasks, DESIGN)


def _named_reference(change: Change) -> "Reference | None":
    from dodo_flow.workflows.ui.reference import named_reference

    paths = map(change.path, (FEEDBACK, REQUEST, PROPOSAL))
    found = next(filter(None, (named_reference(path, change.tree.text(path) or "") for path in paths)), None)
    return None if found is None or found.written.casefold() == "none" else found


def _reference(change: Change) -> Source | None:
    if (reference := _named_reference(change)) is None:
        return None
    if path := reference.own_file(change.tree):
        return Source.of_file(path, change.tree.read(path) or b"")
    # A clone has no node_modules, and must not go stale for that. So the name is the input, and the file is context.
    return Source(f"Brand reference: {reference.name}\n".encode())


def _tokens(change: Change, *, required: bool = False) -> Source | None:
    from dodo_flow.workflows.ui.survey import survey

    parts = [f"# What the project has\n\n{found}"] if (found := survey(change.tree)) else []
    if required and not found:
        fix = "To build a first interface, start a change with: flow new ID --workflow sflow"
        raise UsageError("This project has no pages, components or stylesheets to restyle", fix)
    if (reference := _named_reference(change)) and not reference.own_file(change.tree):
        parts.append(
            f"# Brand reference: {reference.name}\n\n{change.tree.text(reference.installed_file(change.tree))}"
        )
    return Source("\n".join(parts).encode()) if parts else None


def _preview(assessment: Assessment, target: Target) -> dict[str, bytes]:
    from dodo_flow.workflows.ui.design import UiDesign
    from dodo_flow.workflows.ui.preview import render

    path = assessment.change.path(DESIGN)
    return {target.outputs[0]: render(UiDesign(path, assessment.change.tree.text(path) or "")).encode()}


def _delivery(change: Change, diff: list[FileChange]) -> list[Finding]:
    from dodo_flow.workflows.ui.delivery import check_delivery

    return check_delivery(
        {each.path: each.before or "" for each in diff}, {each.path: each.after or "" for each in diff}
    )


def _styling_only(change: Change, diff: list[FileChange]) -> list[Finding]:
    from dodo_flow.workflows.ui.styling import check_styling_only

    return [finding for each in diff for finding in check_styling_only(each.path, each.before, each.after)]


CONDITIONS: dict[str, Condition] = {"is-frontend": _is_frontend, "is-touched": _is_touched, "is-designed": _is_designed}
VALIDATORS: dict[str, Validator] = {"design": _design, "old-and-new": _old_and_new, "styling-plan": _styling_plan}
INPUTS: dict[str, Input] = {"reference": _reference, "tokens": _tokens, "present-look": partial(_tokens, required=True)}
GENERATORS: dict[str, Generator] = {"preview": _preview}
DIFF_RULES: dict[str, DiffRule] = {"delivery": _delivery, "styling-only": _styling_only}
