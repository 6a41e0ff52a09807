"""A change's deltas against the main specs: whether they are valid, and whether they can be archived.

`validate`, `status` and `archive` all ask here, so they cannot disagree.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import Finding, UnreadableError, UsageError, errors_in, in_file_order
from dodo_flow.base.layout import CHANGES, METADATA, change_ids, spec_files
from dodo_flow.base.lazy_pattern import lazy_pattern
from dodo_flow.base.text import as_seen
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.bases import likely_bases
from dodo_flow.documents.openspec.delta import read_delta, readable_delta
from dodo_flow.documents.openspec.merge import BaseEvidence, Refusal
from dodo_flow.documents.openspec.merge_trial import DeltaTrial, try_merge
from dodo_flow.documents.openspec.spec import name_in
from dodo_flow.documents.openspec.yaml_files import Metadata, read_metadata, read_schema

_FLAGS = lazy_pattern(rb"^\s*['\"]?(?:skip_specs|retire_capabilities)\b", re.MULTILINE)
_SKIPS = lazy_pattern(rb"skip_specs(?!['\"]?\s*:\s*false\b)")


class DeltaReview(Struct):
    """`faults` decide validity, `obstacles` stop even a valid change's archive, and `remarks` do neither."""

    faults: list[Finding] = []
    obstacles: list[Finding] = []
    remarks: list[Finding] = []
    trials: list[DeltaTrial] = []
    is_empty: bool = False

    def told_obstacles(self) -> list[Finding]:
        """The obstacles as INFO findings, for someone who is not archiving yet."""
        return [replace(each, message=f"cannot be archived: {each.message}", level="INFO") for each in self.obstacles]


def check_deltas(tree: Tree, change_dir: str, *, strict: bool) -> list[Finding]:
    """The findings on the deltas. With `strict`, deltas need SHALL or MUST, and names that fit the main specs."""
    review = review_deltas(tree, change_dir, strict=True) if strict else plain_review(tree, change_dir)
    return in_file_order([*review.faults, *review.told_obstacles(), *review.remarks])


@lru_cache(maxsize=1)
def plain_review(tree: Tree, change_dir: str) -> DeltaReview:
    """`review_deltas` with no options, remembered because both a change's status and its obstacles ask for it."""
    return review_deltas(tree, change_dir)


def review_deltas(
    tree: Tree, change_dir: str, *, strict: bool = False, evidence: Mapping[str, BaseEvidence] | None = None
) -> DeltaReview:
    """Try each delta against its main spec. `evidence`, by capability, replaces the bases that the change records."""
    review = DeltaReview()
    metadata = _flags(tree, change_dir, review)
    files = [path for path in tree.files(f"{change_dir}/specs") if "/." not in path[len(change_dir) :]]
    deltas = spec_files(tree, f"{change_dir}/specs")
    misplaced = list(_misplaced(tree, change_dir, [path for path in files if path not in deltas.values()]))
    review.faults += errors_in(misplaced)
    review.remarks += [finding for finding in misplaced if finding.level != "ERROR"]
    if evidence is None:
        evidence = _recorded(tree, change_dir, review)
    for capability, path in deltas.items():
        known = evidence.get(capability) or BaseEvidence()
        try:
            trial = try_merge(tree, path, capability, known, retire=metadata.retire_capabilities, strict=strict)
        except UnreadableError as error:
            review.faults.append(error.finding)
        else:
            _judge(tree, change_dir, trial, review, strict)
    if metadata.skip_specs and files:
        remedy = "Take out one or the other."
        review.faults.append(
            Finding(files[0], 1, f"this file is here, but {METADATA} sets skip_specs", remedy, locator="file")
        )
    elif metadata.skip_specs:
        message = "skip_specs is set, so no delta is needed"
        review.remarks.append(Finding(f"{change_dir}/{METADATA}", 1, message, "Nothing to do.", "INFO", "file"))
    elif (
        not any(trial.delta.size for trial in review.trials)
        and not errors_in(misplaced)
        and len(review.trials) == len(deltas)
    ):
        review.is_empty = not deltas and not review.faults
        remedy = f"Write specs/<capability>/spec.md or set 'skip_specs: true' in {METADATA}."
        review.faults.append(Finding(f"{change_dir}/specs", 1, "the change has no delta", remedy, locator="file"))
    return review


def _judge(tree: Tree, change_dir: str, trial: DeltaTrial, review: DeltaReview, strict: bool) -> None:
    faults, obstacles = list(trial.faults), list(trial.obstacles)
    for refusal in trial.merge.refusals:
        if provider := _provider(tree, change_dir, trial.capability, refusal):
            obstacles.append(replace(refusal.finding, remedy=f"Archive '{provider}' first, which brings it."))
        elif refusal.finding.level == "ERROR" or (strict and refusal.kind != "clash"):
            faults.append(replace(refusal.finding, level="ERROR"))
        else:
            obstacles.append(refusal.finding)
    review.trials.append(trial)
    review.faults += faults
    review.obstacles += obstacles
    review.remarks += trial.remarks


def _provider(tree: Tree, change_dir: str, capability: str, refusal: Refusal) -> str | None:
    """Another active change that would give the main spec the requirement that is absent."""
    for other in change_ids(tree) if refusal.kind == "absent" else []:
        folder = f"{CHANGES}/{other}/specs"
        path = f"{folder}/{capability}/spec.md"
        # Each change's files are listed anyway, while trying this path in each would cost a look at the disk.
        with suppress(UnreadableError):
            if path in tree.files(folder) and folder != f"{change_dir}/specs":
                delta = readable_delta(tree, path)
                brought = [*(block.name for block in delta.added), *(each.new for each in delta.renamed)]
                if as_seen(refusal.name) in map(as_seen, brought):
                    return other
    return None


def _flags(tree: Tree, change_dir: str, review: DeltaReview) -> Metadata:
    """The change's metadata, if a sound file sets a flag, and else the defaults. OpenSpec judges no other file."""
    path = f"{change_dir}/{METADATA}"
    metadata = Metadata()
    try:
        if not _FLAGS.search((data := tree.read(path) or b"").removeprefix(BOM_UTF8)):
            return metadata
        metadata = read_metadata(tree, change_dir)
        read_schema(tree, metadata.schema)
        faults = metadata.faults
    except UnreadableError as error:
        data, faults = b"skip_specs", [error.finding]
    except UsageError as error:
        faults = error.findings or [Finding(path, 1, error.message, error.fix)]
    if not faults:
        return metadata
    if _SKIPS.search(data):
        review.faults += [replace(fault, locator=METADATA) for fault in faults]
    else:
        review.remarks += [replace(fault, level="INFO", locator=METADATA) for fault in faults]
    return Metadata()


def _recorded(tree: Tree, change_dir: str, review: DeltaReview) -> dict[str, BaseEvidence]:
    try:
        return {capability: BaseEvidence(bases) for capability, bases in likely_bases(tree, change_dir).items()}
    except UnreadableError as error:
        review.faults.append(error.finding)
        return {}


def _misplaced(tree: Tree, change_dir: str, paths: list[str]) -> Iterator[Finding]:
    """Findings for the files under `specs/` that are no capability's `spec.md`, and so are never merged."""
    for path in paths:
        folder, _, name = path.removeprefix(f"{change_dir}/specs/").rpartition("/")
        stem, _, suffix = name.rpartition(".")
        if suffix.lower() not in ("md", "markdown"):
            continue
        try:
            delta = read_delta(tree.text(path) or "")
        except UnreadableError as error:
            yield error.finding
            continue
        headings = delta.outline.headings
        has_requirements = any(name_in(each) or each.title.lower().startswith("scenario:") for each in headings)
        if name == "spec.md" or delta.has_sections or has_requirements:
            capability = folder or ("<capability>" if stem == "spec" else stem)
            remedy = f"Move them to specs/{capability}/spec.md, under '## ADDED Requirements' if they are new."
            yield Finding(path, 1, f"the requirements in {name} would never be merged", remedy)
        else:
            message = f"{name} is no delta, so it is left out of the main specs"
            yield Finding(path, 1, message, "It stays in the change's folder.", "INFO")
