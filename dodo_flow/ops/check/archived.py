"""Judging a change that a branch has put away: whether it was complete, and whether its checks pass on this code."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from dodo_flow.base.commands import Check, as_checks
from dodo_flow.base.errors import Finding, FlowError
from dodo_flow.base.layout import ARCHIVE, LOCK, SPECS, spec_files, undated
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.delta import readable_delta
from dodo_flow.documents.openspec.merge_block import same_requirement
from dodo_flow.documents.openspec.spec import folded
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.graph.status import selection
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target, commands_of, follows_tasks, task_checks
from dodo_flow.ops.archive.archived import as_if_active
from dodo_flow.ops.archive.bases import claimed_by
from dodo_flow.ops.check.changes import edited_since_review, targets_meant
from dodo_flow.ops.check.results import CheckRequest, Judged


def judge_archived(project: Project, name: str, before: Tree, request: CheckRequest, others: Sequence[str]) -> Judged:
    """`before` has the files that the branch started from, and `others` are the other folders that it archived."""
    path, reopen = f"{ARCHIVE}/{name}/{LOCK}", f"flow reopen {undated(name)}"
    assessment, why = _assessed(project, name, {})
    if why:  # A delta need not fit the main specs that it has been merged into.
        old_specs = {each: before.read(each) for each in before.files(SPECS)}
        assessment, why = _assessed(project, name, dict.fromkeys(project.tree.files(SPECS)) | old_specs)
    if assessment is None or why:
        message = f"this change was archived before it was complete: {why}"
        return Judged(
            name, "archived", [Finding(path, 1, message, f"Run `{reopen}`, and finish it with `flow build`.")]
        )
    checks = _checks_asked_for(assessment, request, _restated(assessment.change, others))
    findings = [
        Finding(path, 1, f"a check of this archived change fails: {failure}", f"Mend the code, or run: {reopen}")
        for failure in _failures(project, assessment.change, checks)
    ]
    if not findings and (ticked := _ticked_by_hand(assessment)):
        message = f"{len(ticked)} of its tasks were ticked by hand, and no agent has reviewed that work"
        remedy = "Their checks pass." if checks else "To run their checks, give `flow check` the target `closing`."
        findings.append(Finding(path, 1, message, remedy, "WARNING"))
    findings += edited_since_review(assessment, path, f"{reopen} && ")
    return Judged(name, "archived", findings)


def judge_cycle(project: Project, name: str, paths: Collection[str], request: CheckRequest) -> list[Finding] | None:
    """The same for the change's last finished cycle. None unless that cycle is the branch's work."""
    change = Change(project, name)
    folder = change.cycle_folder(max(change.finished_cycles, default=0))
    if (path := f"{folder}/{LOCK}") not in paths:
        return None
    files = {change.dir + each.removeprefix(folder): project.tree.read(each) for each in project.tree.files(folder)}
    assessment = Assessment(change.with_files(dict.fromkeys(project.tree.files(folder)) | files))
    if target := next(_lacking(assessment), None):
        message = f"this finished cycle is not complete: {target.id} is {assessment[target.id].status}"
        return [Finding(path, 1, message, "Restore its files from git.")]
    failures = _failures(project, change, _checks_asked_for(assessment, request, ()))
    return [Finding(path, 1, f"a check of this finished cycle fails: {each}", "Mend the code.") for each in failures]


def _assessed(project: Project, name: str, specs: Mapping[str, bytes | None]) -> tuple[Assessment | None, str]:
    """The change as if it were active, and what it lacks, if anything."""
    try:
        if project.tree.read(f"{ARCHIVE}/{name}/{LOCK}") is None:
            return None, "its lock is gone"
        assessment = Assessment(as_if_active(project, name, specs))
        target = next(_lacking(assessment), None)
    except FlowError as error:
        return None, error.message
    return assessment, f"{target.id} was {assessment[target.id].status}" if target else ""


def _lacking(assessment: Assessment) -> Iterator[Target]:
    """The targets that are not done. Checks are run afresh, and they alone prove work that was ticked by hand."""
    ticked = _ticked_by_hand(assessment)
    for target in assessment.targets.values():
        state = assessment[target.id]
        if state.settled or state.status == "pending" or target.kind in ("check", "action") or target in ticked:
            continue
        is_left_out = ticked and target.kind != "gate" and follows_tasks(assessment.change, target)
        if not is_left_out or state.failed:
            yield target


def _ticked_by_hand(assessment: Assessment) -> list[Target]:
    ticked = (each for each in assessment.targets.values() if each.task and each.task.ticked)
    return [each for each in ticked if not assessment.receipt(each) and not assessment[each.id].settled]


def _checks_asked_for(assessment: Assessment, request: CheckRequest, restated: Collection[str]) -> list[Check]:
    change, names = assessment.change, targets_meant(assessment, request.targets)
    selected = [assessment.targets[each] for each in selection.select(assessment, names)] if names else []
    binding = [each for each in selected if not each.spec.optional and not assessment.is_ruled_out(each)]
    checks = [check for each in binding if each.kind == "check" for check in commands_of(change, each)]
    if any(each in binding for each in _ticked_by_hand(assessment)):
        checks += task_checks(change)
    standing = [task for task in change.tasks if not any(folded(name) in restated for name in task.covers)]
    needed = as_checks([*(check for task in standing for check in task.checks), *change.project.settings.checks])
    superseded = [check for check in task_checks(change) if check not in needed]
    return as_checks([check for check in checks if check not in superseded])


def _restated(change: Change, others: Sequence[str]) -> set[str]:
    """The change's requirements that another of these archives has rewritten or removed since, and now answers for."""
    restated, now = set(), Change(change.project.reread(), change.id)
    for other in others:
        for capability, path in spec_files(change.tree, f"{ARCHIVE}/{other}/specs").items():
            for name, block in claimed_by(readable_delta(change.tree, path)).items():
                claim = change.claims.get(key := folded(f"{capability}/{name}"))
                main = now.main_requirement(capability, name)
                is_theirs = main is None or (block and same_requirement(main.text, block.text))
                if (
                    claim
                    and claim.needs_task
                    and is_theirs
                    and not (main and same_requirement(main.text, claim.source.text))
                ):
                    restated.add(key)
    return restated


def _failures(project: Project, change: Change, checks: Sequence[Check]) -> list[str]:
    """Run the checks on a copy of the checkout. The caller has seen that their approval holds."""
    if not checks:
        return []
    from dodo_flow.engine.checks import failures, run_in
    from dodo_flow.engine.session import Session
    from dodo_flow.workspace.index import snapshot
    from dodo_flow.workspace.leaks import refuse_leaks

    project.local.create()
    session = Session(project, change.id)
    with session.workspace() as workspace:
        workspace.load(snapshot(session.repository)[0], head=session.repository.head(), exact_setup=True)
        refuse_leaks(workspace)
        return [each.partition("\n")[0] for each in failures(run_in(workspace, checks, session.cancel))]
