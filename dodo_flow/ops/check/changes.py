"""What `flow check` finds in a change: faults in its documents, or in all that leads up to some targets."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dodo_flow.base.errors import Finding, FlowError, Level, UnreadableError, UsageError, errors_in, suggest
from dodo_flow.base.layout import CHANGES, METADATA, SPECS, spec_files
from dodo_flow.graph.change import WHOLE_PROJECT, Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status import selection
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target, follows_tasks
from dodo_flow.ops.check.proof_locks import capabilities_tested_in
from dodo_flow.ops.check.results import CLOSING, CheckRequest, Judged, judge_config, judge_spec, with_proofs
from dodo_flow.ops.main_specs.survey import capability_status
from dodo_flow.ops.openspec.items import has_lock


def check_named(root: Path, request: CheckRequest) -> list[Judged]:
    project = Project.at(root)
    if request.change or project.are_project_wide(request.targets):
        return check(project, [Change.of(project, request.change, request.targets).id], [], request)
    return [*check(project, project.change_ids(), spec_files(project.tree, SPECS), request), *judge_config(project)]


def check_touched(project: Project, paths: list[str], request: CheckRequest) -> list[Judged]:
    active = [Change.of(project, request.change).id] if request.change else project.change_ids()
    changes = [name for name in folders_in(CHANGES, paths) if name in active]
    touched = set() if request.change else set(paths)
    tested = capabilities_tested_in(project.tree, touched)
    specs = [name for name, path in spec_files(project.tree, SPECS).items() if path in touched or name in tested]
    judged = check(project, changes, specs, replace(request, sole_is_meant=False))
    proven = (name for name in specs if has_lock(project.tree, f"{SPECS}/{name}"))
    return with_proofs(judged, (capability_status(project, name) for name in proven))


def folders_in(folder: str, paths: Iterable[str]) -> list[str]:
    below = (path.removeprefix(f"{folder}/").partition("/") for path in paths if path.startswith(f"{folder}/"))
    return sorted({name for name, slash, _ in below if slash})


def check(project: Project, changes: Sequence[str], specs: Iterable[str], request: CheckRequest) -> list[Judged]:
    asked = changes if request.change else [*changes, *project.change_ids()]
    refuse_unknown(project, asked, request.targets, are_judged=bool(changes))
    judged = [judge_change(project, name, request) for name in changes]
    return judged + [judge_spec(project.tree, name) for name in specs]


def refuse_unknown(
    project: Project, changes: Sequence[str], targets: Sequence[str], *, are_judged: bool = True
) -> None:
    """Refuse a target name that means nothing in any of the changes, whose workflows may differ.

    Where no change is to be judged, or one cannot be read, a name that any workflow has will do.
    """
    names = dict.fromkeys(changes if targets else ())
    assessments = []
    for name in names:
        with contextlib.suppress(FlowError):
            assessments.append(Assessment(Change(project, name)))
    for target in (each for each in targets if each != CLOSING):
        refusals = [refusal for each in assessments if (refusal := _refusal(each, target))]
        if len(refusals) < len(assessments):
            continue
        if are_judged and refusals and len(assessments) == len(names):
            raise refusals[0]
        if target not in (known := selection.names_in_any_workflow(project)):
            raise UsageError(f"No workflow has a target or phase '{target}'", suggest(target, known))


def _refusal(assessment: Assessment, target: str) -> UsageError | None:
    try:
        selection.named(assessment, [target])
    except UsageError as error:
        return error
    return None


def targets_meant(assessment: Assessment, names: Sequence[str]) -> list[str]:
    """Those of the names that mean something in this change."""
    known = [each for each in names if not _refusal(assessment, each)]
    is_whole = CLOSING in names and CLOSING not in known and not assessment.change.is_whole_project
    return known + (selection.named(assessment, []) if is_whole else [])


def edited_since_review(assessment: Assessment, path: str, first: str = "") -> list[Finding]:
    """A warning, since a verdict that passed survives later edits. `first` is a command to put before the build."""
    if (verdict := assessment.outdated_by_code) is None:
        return []
    remedy = f"Look at those edits yourself, or run: {first}{assessment.change.command('build -B', verdict)}"
    return [Finding(path, 1, f"code was edited after its {verdict}", remedy, "WARNING")]


def judge_change(project: Project, name: str, request: CheckRequest) -> Judged:
    """The findings in one change. An unmanaged change gets only warnings, unless a target of its own is asked for."""
    folder = f"{CHANGES}/{name}"
    is_meant = name in (request.change, WHOLE_PROJECT) or (request.sole_is_meant and project.change_ids() == [name])
    binding = has_lock(project.tree, folder) or (is_meant and bool(request.targets))
    try:
        assessment = Assessment(Change(project, name))
    except FlowError as error:
        unusable = Finding(f"{folder}/{METADATA}", 1, error.message, error.fix)
        findings = [error.finding] if isinstance(error, UnreadableError) else error.findings or [unusable]
        return Judged(name, "change", findings if binding else _warnings(findings))
    stale: Level = "WARNING" if (request.stale or project.settings.stale) == "warning" else "ERROR"
    known, notes = targets_meant(assessment, request.targets) if binding else [], []
    if name in request.only_planned and (unbuilt := [each for each in known if _takes_tasks(assessment, each)]):
        known = [each for each in known if each not in unbuilt and each in request.targets]
        message = "this branch holds none of the change's tasks, so they need not be built"
        notes.append(Finding(assessment.change.lock_path, 1, message, "Nothing is needed.", "INFO"))
    if known:
        return _judge_targets(assessment, replace(request, targets=known), stale)
    findings = list(_document_faults(assessment, stale))
    return Judged(name, "change", findings + notes if binding else _warnings(findings))


def _takes_tasks(assessment: Assessment, name: str) -> bool:
    targets = (assessment.targets[each] for each in selection.select(assessment, [name]))
    is_group = name == assessment.change.workflow.task_group
    return is_group or any(each.task or follows_tasks(assessment.change, each) for each in targets)


def _document_faults(assessment: Assessment, stale: Level) -> Iterator[Finding]:
    for target in () if assessment.change.abandoned else assessment.targets.values():
        if target.kind == "document":
            state = assessment[target.id]
            yield from errors_in(state.findings)
            if assessment.receipt(target) and (state.changed or state.status in ("stale", "missing")):
                yield _not_fresh(assessment, target, stale)


def _judge_targets(assessment: Assessment, request: CheckRequest, stale: Level) -> Judged:
    selected = selection.select(assessment, request.targets)
    if request.run_checks:
        assessment = _with_checks_run(assessment, selected)
    findings: list[Finding] = []
    open_targets = [assessment.targets[name] for name in selected if not assessment[name].settled]
    for target in open_targets:
        state = assessment[target.id]
        if errors := errors_in(state.findings):
            findings += errors
        elif state.status != "pending":
            # What failed, or was never done, is not staleness.
            is_outdated = assessment.receipt(target) and not state.failed
            findings.append(_not_fresh(assessment, target, stale if is_outdated else "ERROR"))
    if any(assessment.targets[name].kind == "verdict" for name in selected):
        findings += edited_since_review(assessment, assessment.change.lock_path)
    waiting = all(assessment[target.id].status in ("waiting", "pending") for target in open_targets)
    return Judged(assessment.change.id, "change", findings, waiting)


def _with_checks_run(assessment: Assessment, selected: list[str]) -> Assessment:
    for name in selected:
        target = assessment.targets[name]
        if target.kind == "check" and assessment.is_due(target) and assessment[name].status != "fresh":
            from dodo_flow.engine.checks import check_checkout
            from dodo_flow.engine.session import Session

            project = assessment.change.project
            project.local.create()
            check_checkout(Session(project, assessment.change.id), assessment, target)
            assessment = Assessment(assessment.change)
    return assessment


def _not_fresh(assessment: Assessment, target: Target, level: Level) -> Finding:
    change, state = assessment.change, assessment[target.id]
    path = next((path for pattern in target.outputs for path in change.tree.glob(pattern)), change.lock_path)
    line = 1
    if target.task and target.task.id in change.listed:
        path, item = change.listed[target.task.id]
        line = item.line
    message = f"{target.id} is {state.status}: {'; '.join(state.reasons).rstrip('.')}"
    remedy = f"Run: {assessment.change.command('build', target.id)}"
    if target.kind == "document" and state.changed:
        remedy += f", or if it is right as it stands: {assessment.change.command('accept', target.id)}"
    return Finding(path, line, message, str(state.next) or remedy, level)


def _warnings(findings: Iterable[Finding]) -> list[Finding]:
    return [replace(finding, level="WARNING") for finding in findings]
