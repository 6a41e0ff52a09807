"""`flow check`: for hooks and CI. It never calls an agent, and writes nothing in the checkout."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import Exit, Finding, FlowError, Level, UnreadableError, UsageError, errors_in
from dodo_flow.base.layout import CHANGES, LOCK, METADATA, SPECS, spec_files
from dodo_flow.base.tree import Checkout, Tree
from dodo_flow.documents.spec_rules import check_spec
from dodo_flow.graph import selection
from dodo_flow.graph.change import WHOLE_PROJECT, Change
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import Target, with_predecessors
from dodo_flow.ops.judging import Judging


class Judged(Struct):
    """One change or spec. `waiting` says that all its errors wait for a person."""

    id: str
    type: str
    findings: list[Finding]
    waiting: bool = False


class Question(Struct, kw_only=True):
    targets: Sequence[str] = ()
    change: str | None = None
    stale: str | None = None
    """`error` or `warning`. None leaves it to the settings."""
    sole_is_meant: bool = True
    """Whether the only active change counts as named, as it does for `flow build`."""
    run_checks: bool = True


def exit_status(judged: Iterable[Judged]) -> Exit:
    failing = [each for each in judged if errors_in(each.findings)]
    return Exit.OK if not failing else Exit.WAITING if all(each.waiting for each in failing) else Exit.FAILED


def check_project(root: Path, question: Question) -> list[Judged]:
    """The change that was named, or else every change and main spec."""
    if not (question.change or question.targets):
        return _check_documents(root, question)
    project = Project(root, Checkout(root))
    if question.change or project.are_project_wide(question.targets):
        return check(project, [project.change(question.change, question.targets).id], [], question)
    return [*check(project, project.change_ids(), spec_files(project.tree, SPECS), question), *_judge_config(project)]


def _check_documents(root: Path, question: Question) -> list[Judged]:
    with Judging(root, f"check-{question.stale}" if question.stale else "check") as judging:
        config = judging.of_project("config", list[Judged], _judge_config)
        specs = [
            judging.get(f"spec/{name}", Judged, partial(_judge_spec, judging.tree, name))
            for name in spec_files(judging.tree, SPECS)
        ]
        return [*judging.of_changes(Judged, partial(_judge_change, question=question)).values(), *specs, *config]


def check(project: Project, changes: Sequence[str], specs: Iterable[str], question: Question) -> list[Judged]:
    if changes:
        refuse_unknown(project, changes if question.change else [*changes, *project.change_ids()], question.targets)
    judged = [_judge_change(project, name, question) for name in changes]
    return judged + [_judge_spec(project.tree, name) for name in specs]


def refuse_unknown(project: Project, changes: Sequence[str], targets: Sequence[str]) -> None:
    """Changes have different workflows, so a name need only mean something in one of them."""
    for target in targets:
        refusals = []
        for name in changes:
            try:
                assessment = Assessment(Change(project, name))
            except FlowError:
                # It may be the one that has this target, and its own fault is what there is to report.
                break
            if (refusal := _refusal(assessment, target)) is None:
                break
            refusals.append(refusal)
        else:
            if refusals:
                raise refusals[0]


def _refusal(assessment: Assessment, target: str) -> UsageError | None:
    try:
        selection.named(assessment, [target])
    except UsageError as error:
        return error
    return None


def _judge_config(project: Project) -> list[Judged]:
    ignored = project.config.warnings
    return [Judged(ignored[0].path, "config", ignored)] if ignored else []


def _judge_spec(tree: Tree, capability: str) -> Judged:
    path = f"{SPECS}/{capability}/spec.md"
    try:
        return Judged(capability, "spec", errors_in(check_spec(path, tree.text(path) or "")))
    except UnreadableError as error:
        return Judged(capability, "spec", [error.finding])


def _judge_change(project: Project, name: str, question: Question) -> Judged:
    """flow asks nothing of an unmanaged change, unless it is asked about a target of that very one."""
    folder = f"{CHANGES}/{name}"
    is_meant = name in (question.change, WHOLE_PROJECT) or (question.sole_is_meant and project.change_ids() == [name])
    binding = f"{folder}/{LOCK}" in project.tree.files(folder) or (is_meant and bool(question.targets))
    try:
        assessment = Assessment(Change(project, name))
    except FlowError as error:
        unusable = Finding(f"{folder}/{METADATA}", 1, error.message, error.fix)
        findings = [error.finding] if isinstance(error, UnreadableError) else error.findings or [unusable]
        return Judged(name, "change", findings if binding else _warnings(findings))
    stale: Level = "WARNING" if (question.stale or project.settings.stale) == "warning" else "ERROR"
    if binding and (known := [each for each in question.targets if not _refusal(assessment, each)]):
        return _judge_targets(assessment, replace(question, targets=known), stale)
    findings = list(_document_faults(assessment, stale))
    return Judged(name, "change", findings if binding else _warnings(findings))


def _document_faults(assessment: Assessment, stale: Level) -> Iterator[Finding]:
    for target in () if assessment.change.abandoned else assessment.targets.values():
        if target.kind == "document":
            standing = assessment[target.id]
            yield from errors_in(standing.findings)
            if assessment.receipt(target) and (standing.changed or standing.status in ("stale", "missing")):
                yield _not_fresh(assessment, target, stale)


def _judge_targets(assessment: Assessment, question: Question, stale: Level) -> Judged:
    selected = selection.select(assessment, question.targets)
    if question.run_checks:
        assessment = _with_checks_run(assessment, selected)
    findings: list[Finding] = []
    open_targets = [assessment.targets[name] for name in selected if not assessment[name].settled]
    for target in open_targets:
        standing = assessment[target.id]
        if errors := errors_in(standing.findings):
            findings += errors
        elif standing.status != "pending":
            # What failed, or was never done, is not staleness.
            is_outdated = assessment.receipt(target) and not standing.failed
            findings.append(_not_fresh(assessment, target, stale if is_outdated else "ERROR"))
    waiting = all(assessment[target.id].status in ("waiting", "pending") for target in open_targets)
    return Judged(assessment.change.id, "change", findings, waiting)


def _with_checks_run(assessment: Assessment, selected: list[str]) -> Assessment:
    for name in selected:
        target = assessment.targets[name]
        is_ready = all(assessment[each].settled for each in with_predecessors(assessment.targets, target.predecessors))
        if target.kind == "check" and is_ready and assessment[name].status != "fresh":
            from dodo_flow.engine.checks import check_checkout
            from dodo_flow.engine.session import Session

            project = assessment.change.project
            project.local.create()
            check_checkout(Session(project, assessment.change.id), assessment, target)
            assessment = Assessment(assessment.change)
    return assessment


def _not_fresh(assessment: Assessment, target: Target, level: Level) -> Finding:
    change, standing = assessment.change, assessment[target.id]
    path = next((path for pattern in target.outputs for path in change.tree.glob(pattern)), change.lock_path)
    line = 1
    if target.task and (item := next((each for each in change.items if each.id == target.task.id), None)):
        path, line = change.checklist_path, item.line
    message = f"{target.id} is {standing.status}: {'; '.join(standing.reasons).rstrip('.')}"
    remedy = f"Run: {assessment.command('build', target.id)}"
    if target.kind == "document" and standing.changed:
        remedy += f", or if it is right as it stands: {assessment.command('accept', target.id)}"
    return Finding(path, line, message, standing.next or remedy, level)


def _warnings(findings: Iterable[Finding]) -> list[Finding]:
    return [replace(finding, level="WARNING") for finding in findings]
