"""What archiving a change would do, worked out in full before anything is written."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from shlex import quote

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import Finding, UsageError, errors_in, suggest
from dodo_flow.base.files import decode
from dodo_flow.base.layout import ARCHIVE, CHANGES, SPECS, spec_files, undated
from dodo_flow.documents.openspec.block import lines_in
from dodo_flow.documents.openspec.change_folder import ChangeFolders
from dodo_flow.documents.openspec.change_rules import DeltaReview, review_deltas
from dodo_flow.documents.openspec.delta import OPERATIONS
from dodo_flow.documents.openspec.merge import BaseEvidence, Refusal
from dodo_flow.documents.openspec.merge_trial import DeltaTrial, main_path
from dodo_flow.graph.project import Project
from dodo_flow.ops.archive.bases import evidence_for
from dodo_flow.ops.archive.recording import record_edit
from dodo_flow.ops.openspec.items import OpenSpecError, has_lock, wrapper_fault
from dodo_flow.store.journal import Edit, Move

_OPENSPEC_LOCK = f"{ARCHIVE}/.openspec-archive.lock"


class ArchiveOptions(Struct, frozen=True):
    """How to archive. `settled` is a person's choice by `capability/requirement`: a block, or None for the delta's."""

    skip_specs: bool = False
    validate: bool = True
    settled: Mapping[str, str | None] = {}


class Consent(Struct, frozen=True):
    """Something that a person must agree to. `code` is OpenSpec's, for when nobody has."""

    code: str
    fact: str


class ArchivePlan(Struct):
    change_id: str
    move: Move
    spec_edits: list[Edit] = []
    proof_edits: list[Edit] = []
    record_edits: list[Edit] = []
    """These are in the change's own folder, so they are made before the move."""
    totals: dict[str, int] = {}
    warnings: list[Finding] = []
    consents: list[Consent] = []
    proposals: dict[str, str] = {}
    """For each requirement whose text an agent proposed, what it said of it."""

    @property
    def edits(self) -> list[Edit]:
        return [*self.spec_edits, *self.proof_edits, *self.record_edits]

    def summary(self, root: Path) -> dict[str, object]:
        """The plan in the shape of OpenSpec's JSON."""
        always = {
            "change": self.change_id,
            "archivedAs": self.move.destination.rpartition("/")[2],
            "path": str(root / self.move.destination),
            "specsUpdated": bool(self.spec_edits),
        }
        if_any: dict[str, object] = {"totals": self.totals, "warnings": list(map(str, self.warnings))}
        return always | {key: value for key, value in if_any.items() if value}

    def diff(self) -> Iterator[str]:
        return diff_of(self.spec_edits)


def diff_of(edits: Iterable[Edit]) -> Iterator[str]:
    import difflib

    for edit in edits:
        old, new = (decode(edit.path, data).splitlines() if data else [] for data in (edit.before, edit.after))
        was, now = ("/dev/null" if data is None else edit.path for data in (edit.before, edit.after))
        yield from difflib.unified_diff(old, new, was, now, lineterm="")


class Dispute(Struct, frozen=True):
    """A requirement that both the main spec and the delta have changed, in ways that do not combine."""

    name: str
    base: str
    main: str
    delta: str
    """Empty if the delta removes it."""


class ClashError(OpenSpecError):
    def __init__(self, change_id: str, findings: list[Finding], disputes: list[Dispute]) -> None:
        fix = (
            f"Make the delta say what you want, then add: --overwrite {quote(disputes[0].name)}."
            " Or add --propose, to have an agent combine the two."
        )
        message = f"'{change_id}' clashes with the main specs, so nothing was changed"
        super().__init__("archive_spec_update_failed", message, fix, findings)
        self.disputes = disputes


def check_name(project: Project, name: str | None) -> str:
    """Return `name`, or refuse it unless it names a change that can be moved."""
    refuse_links_out(project, (CHANGES, ARCHIVE, SPECS))
    if not name:
        ids = project.change_ids()
        fix = f"Run: flow archive {quote(ids[0])}" if len(ids) == 1 else suggest("", ids)
        raise OpenSpecError("archive_change_name_required", "No change was named", fix)
    if "/" in name or "\\" in name or name in (".", ".."):
        raise OpenSpecError("archive_change_name_invalid", f"'{name}' is a path", "Give the change's name alone.")
    if os.path.islink(project.root / CHANGES / name):
        raise OpenSpecError("archive_change_symlink", f"{CHANGES}/{name} is a link", "Replace it with the folder.")
    if name not in project.change_ids():
        raise OpenSpecError(
            "archive_change_not_found", f"There is no change '{name}'", suggest(name, project.change_ids())
        )
    if nested := ChangeFolders(project.tree).nested(f"{CHANGES}/{name}"):
        fault = wrapper_fault(f"{CHANGES}/{name}", nested)
        raise OpenSpecError("archive_change_is_namespace_folder", f"'{name}' is not a change", "", [fault])
    return name


def plan_archive(project: Project, change_id: str, options: ArchiveOptions) -> ArchivePlan:
    """Work out the edits and the move, or raise `OpenSpecError` with every reason of the first kind that applies."""
    change_dir = f"{CHANGES}/{change_id}"
    plan = ArchivePlan(change_id, Move(change_dir, _destination(project, change_id)))
    refuse_links_out(project, map(main_path, spec_files(project.tree, f"{change_dir}/specs")))
    review = review_deltas(project.tree, change_dir)
    _refuse_unsound(change_id, review, options)
    if not options.validate:
        plan.consents.append(Consent("archive_confirmation_required", "Validation is turned off"))
    done, total = ChangeFolders(project.tree).progress(change_dir)
    if done < total:
        plan.consents.append(Consent("archive_tasks_incomplete", f"Only {done} of {total} tasks are ticked"))
    if options.skip_specs or not review.trials:
        # A record of nothing tells `flow reopen` that these deltas were never merged.
        has_deltas = spec_files(project.tree, f"{change_dir}/specs")
        plan.record_edits = [record_edit(project, change_id, [], {}, [])] if has_deltas else []
        return plan
    evidence = _with_choices(evidence_for(project, change_id, review.trials), review.trials, options.settled)
    review = review_deltas(project.tree, change_dir, evidence=evidence)
    _refuse_unmergeable(change_id, review, options)
    plan.spec_edits = _edits(project, review.trials)
    plan.proof_edits = _proof_edits(project, plan, review.trials)
    plan.record_edits = [record_edit(project, change_id, review.trials, evidence, plan.proof_edits)]
    plan.totals = {kind: sum(each.merge.counts[kind] for each in review.trials) for kind in map(str.lower, OPERATIONS)}
    plan.warnings = [*review.remarks, *(each for trial in review.trials for each in _blind_edits(trial, evidence))]
    plan.consents.append(Consent("archive_confirmation_required", "This updates the main specs"))
    return plan


def _proof_edits(project: Project, plan: ArchivePlan, trials: Sequence[DeltaTrial]) -> list[Edit]:
    """Where no lock is involved, as for OpenSpec's own changes, the graph is not even loaded."""
    folders = [plan.move.source, *(f"{SPECS}/{trial.capability}" for trial in trials)]
    if not any(has_lock(project.tree, folder) for folder in folders):
        return []
    from dodo_flow.ops.archive.kept_proofs import proof_edits

    return proof_edits(project, plan.move, trials)


def refuse_links_out(project: Project, paths: Iterable[str]) -> None:
    for path in paths:
        if not (project.root / path).resolve().is_relative_to(project.root):
            raise OpenSpecError(
                "archive_path_outside_root", f"{path} is a link out of the project", "Replace the link."
            )


def _destination(project: Project, change_id: str) -> str:
    path = f"{ARCHIVE}/{change_id if undated(change_id) != change_id else f'{date.today()}-{change_id}'}"
    if os.path.lexists(project.root / path):
        raise OpenSpecError("archive_target_exists", f"{path} already exists", "Rename the change, or that folder.")
    if (project.root / _OPENSPEC_LOCK).exists():
        raise OpenSpecError("archive_target_exists", "openspec is archiving", f"If it is not, delete {_OPENSPEC_LOCK}.")
    return path


def _refuse_unsound(change_id: str, review: DeltaReview, options: ArchiveOptions) -> None:
    """Refuse for the change's own faults. Without validation, those that would lose text still count."""
    excused = [refusal.finding for trial in review.trials for refusal in trial.merge.refusals]
    if not options.validate:
        excused += [each for trial in review.trials for each in trial.waivable]
        excused += [each for each in review.faults if each.locator or options.skip_specs]
    faults = [each for each in errors_in(review.faults) if each not in excused]
    # As in OpenSpec, a change with no delta at all can be archived, though it does not validate.
    if faults and not review.is_empty:
        raise OpenSpecError(
            "archive_validation_failed", f"'{change_id}' is not valid, so nothing was changed", "Mend these:", faults
        )


def _refuse_unmergeable(change_id: str, review: DeltaReview, options: ArchiveOptions) -> None:
    refusals = [(trial, refusal) for trial in review.trials for refusal in trial.merge.refusals]
    if clashes := [(trial, refusal) for trial, refusal in refusals if refusal.kind == "clash"]:
        findings = [_both_sides(refusal) if refusal.kind == "clash" else refusal.finding for _, refusal in refusals]
        raise ClashError(change_id, findings, [_dispute(*clash) for clash in clashes])
    invalid_results = [each for trial in review.trials for each in trial.waivable if each in review.obstacles]
    blocking = [refusal.finding for _, refusal in refusals if refusal.finding in review.faults]
    blocking += [each for each in review.obstacles if each not in invalid_results]
    if blocking:
        message = f"'{change_id}' cannot be merged, so nothing was changed"
        raise OpenSpecError("archive_spec_update_failed", message, "Mend these:", blocking)
    if invalid_results and options.validate:
        message = f"'{change_id}' would leave a main spec invalid, so nothing was changed"
        raise OpenSpecError("archive_spec_validation_failed", message, "Mend these:", invalid_results)


def _both_sides(refusal: Refusal) -> Finding:
    lines = []
    for clash in refusal.clashes:
        sides = {"it said": clash.base, "the main spec says": clash.main, "the delta says": clash.delta}
        for label, text in sides.items():
            if text or label != "it said":
                lines += [f"  For {clash.part}, {label}:", *(f"    | {line}" for line in lines_in(text or "(removed)"))]
    return replace(refusal.finding, remedy="\n  ".join(["Compare:", *lines]))


def _dispute(trial: DeltaTrial, refusal: Refusal) -> Dispute:
    blocks = (each.text for each in trial.delta.modified if trial.delta.former_name(each.name) == refusal.name)
    return Dispute(
        f"{trial.capability}/{refusal.name}", refusal.base, trial.spec.by_name[refusal.name].text, next(blocks, "")
    )


def _with_choices(
    evidence: dict[str, BaseEvidence], trials: Sequence[DeltaTrial], settled: Mapping[str, str | None]
) -> dict[str, BaseEvidence]:
    places = {
        f"{trial.capability}/{name}": (trial.capability, trial.delta.former_name(block.name))
        for trial in trials
        for block in (*trial.delta.modified, *trial.delta.removed)
        for name in (block.name, trial.delta.former_name(block.name))
    }
    for written, block in settled.items():
        if written not in places:
            raise UsageError(f"The change does not modify or remove '{written}'", suggest(written, places))
        capability, name = places[written]
        evidence[capability] = replace(evidence[capability], settled={**evidence[capability].settled, name: block})
    return evidence


def _edits(project: Project, trials: Sequence[DeltaTrial]) -> list[Edit]:
    edits: dict[str, Edit] = {}
    for trial in trials:
        if (after := trial.after()) == trial.before:
            continue
        # A spec may be a link to another file. Writing follows it; retiring would leave it dangling.
        file = (project.root / trial.target).resolve()
        path = file.relative_to(project.root).as_posix()
        if path in edits or (after is None and (project.root / trial.target).is_symlink()) or file.is_dir():
            raise OpenSpecError("archive_error", f"{trial.target} is not a file of its own", "Make it one.")
        edits[path] = Edit(path, trial.before, after)
    return list(edits.values())


def _blind_edits(trial: DeltaTrial, evidence: Mapping[str, BaseEvidence]) -> Iterator[Finding]:
    """A warning for each block that replaces lines of the main spec when no base could be found."""
    known = evidence[trial.capability]
    for block in trial.delta.modified:
        name = trial.delta.former_name(block.name)
        if name in trial.merge.replaced and name not in known.bases and name not in known.settled:
            kept = set(lines_in(trial.merge.replaced[name]))
            if lost := [line for line in lines_in(trial.spec.by_name[name].text)[1:] if line not in kept]:
                message = f"nothing records what '{name}' said when this was written, so it replaces these lines"
                yield Finding(
                    trial.path,
                    block.line,
                    f"{message} of the main spec",
                    "\n    | ".join(["Check that each should go:", *lost]),
                    "WARNING",
                )
