"""One delta tried against its main spec: its faults, what stands in the way, and the result."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import Finding, errors_in
from dodo_flow.base.files import decode
from dodo_flow.base.layout import METADATA, SPECS
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.block import lines_in
from dodo_flow.documents.openspec.delta import Delta, read_delta
from dodo_flow.documents.openspec.delta_losses import check_unread, extra_sections, purpose_in, stray_headers
from dodo_flow.documents.openspec.delta_rules import check_blocks, check_operations
from dodo_flow.documents.openspec.merge import BaseEvidence, Merge, plan_merge
from dodo_flow.documents.openspec.merge_text import leftovers, merged_bytes, new_spec
from dodo_flow.documents.openspec.renames import PastRenames
from dodo_flow.documents.openspec.spec import Spec, entries, name_in, purpose_of, read_spec
from dodo_flow.documents.openspec.spec_rules import spec_errors, structure_errors


class DeltaTrial(Struct):
    """`before` is None for a new capability, and `spec` is then the empty spec that it starts from.

    The `obstacles` leave out the merge's own refusals. Of the `faults` and `obstacles`, those in `waivable`
    lose no text, so `--no-validate` passes over them.
    """

    capability: str
    path: str
    delta: Delta
    before: bytes | None
    spec: Spec
    merge: Merge
    faults: list[Finding] = []
    obstacles: list[Finding] = []
    remarks: list[Finding] = []
    waivable: list[Finding] = []
    retires: bool = False

    @property
    def target(self) -> str:
        return main_path(self.capability)

    def after(self) -> bytes | None:
        """The main spec once the delta is merged; None if there is to be none."""
        if self.retires:
            return None
        sections = _sections_to_carry(self)
        if not (self.merge.replaced or self.merge.appended or sections):
            return self.before
        data = self.spec.outline.text.encode() if self.before is None else self.before
        return merged_bytes(data, self.spec, self.merge, sections)


def main_path(capability: str) -> str:
    return f"{SPECS}/{capability}/spec.md"


def try_merge(
    tree: Tree, path: str, capability: str, evidence: BaseEvidence, *, retire: bool, strict: bool
) -> DeltaTrial:
    delta = read_delta(tree.text(path) or "")
    target = main_path(capability)
    text = tree.text(target)
    change_id = path.removesuffix(f"/specs/{capability}/spec.md").rpartition("/")[2]
    spec = read_spec(new_spec(capability, change_id, purpose_in(delta)) if text is None else text)
    delta = delta.spelled_as_in(spec)
    merge = plan_merge(path, delta, spec, evidence, PastRenames(tree, capability))
    trial = DeltaTrial(capability, path, delta, tree.read(target), spec, merge)
    trial.waivable += check_blocks(path, delta, strict=strict)
    for finding in (*trial.waivable, *check_operations(path, delta), *check_unread(path, delta, spec)):
        (trial.remarks if finding.level == "INFO" else trial.faults).append(finding)
    trial.remarks += [*trial.merge.remarks, *_unused_purpose(trial)]
    strays = [heading.line for heading in stray_headers(delta)][:1]
    trial.obstacles += [replace(each, level="ERROR") for each in trial.faults if each.line in strays]
    if text is not None:
        trial.obstacles += structure_errors(target, text)
    if not (errors_in(trial.faults) or trial.obstacles or trial.merge.refusals):
        _check_result(trial, retire)
    return trial


def _check_result(trial: DeltaTrial, retire: bool) -> None:
    """Add the merged spec's errors to the trial. The merged text is made only when its validity is in doubt."""
    spec, merge = trial.spec, trial.merge
    new_texts = [*merge.replaced.values(), *merge.appended]
    existing = spec_errors(trial.target, spec.outline.text)
    is_plain = not any("\n# " in text or "\n### " in text for text in new_texts)
    is_closed = all(fence.closed for fence in spec.outline.fences[-1:])
    count = len(spec.requirements) + merge.counts["added"] - merge.counts["removed"]
    if count and is_plain and is_closed and not existing and not extra_sections(trial.delta):
        return
    result = decode(trial.target, trial.after() or spec.outline.text.encode())
    if not entries(read_spec(result).outline) and not count:
        _check_retirement(trial, retire)
        return
    lines = {finding.message: finding.line for finding in existing}
    for error in spec_errors(trial.target, result):
        if error.message in lines:
            error = replace(error, line=lines[error.message])
        else:
            error = Finding(trial.path, _line_about(trial.delta, error), f"once merged, {error.message}", error.remedy)
        trial.obstacles.append(error)
        if is_closed:
            trial.waivable.append(error)


def _check_retirement(trial: DeltaTrial, retire: bool) -> None:
    line = trial.delta.removed[0].line if trial.delta.removed else 1
    rest = leftovers(decode(trial.target, merged_bytes(trial.spec.outline.text.encode(), trial.spec, trial.merge)))
    if retire and not rest and (trial.before is None or trial.merge.counts["removed"]):
        trial.retires = True
        return
    message = f"'{trial.capability}' would be left with no requirement"
    remedy = f"To delete its spec, set 'retire_capabilities: true' in {METADATA}."
    if rest:
        message += f", but holds other text ({' / '.join(rest[:3])[:120]})"
        remedy = f"Move or delete that text first. {'' if retire else remedy}".rstrip()
    trial.obstacles.append(Finding(trial.path, line, message, remedy))
    trial.waivable.append(trial.obstacles[-1])


def _line_about(delta: Delta, error: Finding) -> int:
    named = (each.line for each in delta.outline.headings if f"'{name_in(each) or each.title}'" in error.message)
    return next(named, 1)


def _unused_purpose(trial: DeltaTrial) -> Iterator[Finding]:
    purpose = purpose_in(trial.delta)
    if purpose and trial.before is not None and purpose.split() != purpose_of(trial.spec.outline).split():
        line = trial.delta.outline.headings[trial.delta.outline.find("Purpose") or 0].line
        message = "a delta's Purpose is used only for a new capability, so this one is left out of the main spec"
        yield Finding(trial.path, line, message, f"To change it, edit {trial.target}.", "INFO")


def _sections_to_carry(trial: DeltaTrial) -> list[str]:
    text = trial.delta.outline.text
    sections = [text[each.heading.start : each.end].rstrip() for each in extra_sections(trial.delta)]
    present = "\n".join(lines_in(trial.spec.outline.text)) if sections else ""
    return [section for section in sections if "\n".join(lines_in(section)) not in present]
