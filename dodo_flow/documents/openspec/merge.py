"""Working out what a delta does to one main spec: which requirement becomes what, or why it cannot.

Operations run in OpenSpec's order: RENAMED, REMOVED, MODIFIED, ADDED. One that was carried out already is
accepted. `merge_text` turns the result into bytes.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct, field

from dodo_flow.base.errors import Finding, Level
from dodo_flow.documents.openspec.block import as_merged, divide, likeness, lines_in, notes_lost
from dodo_flow.documents.openspec.delta import Delta, Rename
from dodo_flow.documents.openspec.merge_block import Clash, likeliest_base, merge_blocks, same_requirement
from dodo_flow.documents.openspec.renames import PastRenames
from dodo_flow.documents.openspec.spec import Requirement, Scenario, Spec, folded, read_block

# Each guess at what a name meant reads every requirement.
_MAX_GUESSES = 25


class BaseEvidence(Struct, frozen=True):
    """What is known beyond the two files, by each requirement's name in the main spec.

    `bases` are texts that the delta was written against. `doubts` are where it seems to be out
    of date though no base says so, with the likely base or "". `settled` are blocks that a person has chosen
    as the result, where None stands for the delta's own.
    """

    bases: Mapping[str, Sequence[str]] = {}
    doubts: Mapping[str, str] = {}
    settled: Mapping[str, str | None] = {}


class Refusal(Struct, frozen=True):
    """`fault` is a mistake in the delta. `absent` and `taken` are names that another change might explain."""

    kind: Literal["fault", "absent", "taken", "clash"]
    name: str
    finding: Finding
    clashes: list[Clash] = []
    base: str = ""


class Merge(Struct):
    """`replaced` maps names in the main spec to their new text, which is "" for a removal."""

    replaced: dict[str, str] = {}
    appended: list[str] = []
    counts: Counter[str] = field(default_factory=Counter)
    refusals: list[Refusal] = []
    remarks: list[Finding] = []


def plan_merge(
    path: str, delta: Delta, spec: Spec, evidence: BaseEvidence, renames: PastRenames | None = None
) -> Merge:
    """What the delta at `path` would do to `spec`. For a capability with no main spec yet, `spec` is empty."""
    planner = _Planner(path, delta, spec, evidence, renames)
    for rename in delta.renamed:
        planner.rename(rename)
    for block in delta.removed:
        planner.remove(block)
    for block in delta.modified:
        planner.modify(block)
    for block in delta.added:
        planner.add(block)
    return planner.merge


class _Planner:
    def __init__(
        self, path: str, delta: Delta, spec: Spec, evidence: BaseEvidence, renames: PastRenames | None
    ) -> None:
        self.merge = Merge()
        self._path = path
        self._evidence = evidence
        self._renames = renames
        self._guesses = 0
        self._named = {block.name for block in (*delta.modified, *delta.removed)}
        self._removed = {block.name for block in delta.removed}
        # Each requirement that is left, as the main spec has it, under the name that it has by now.
        self._current = dict(spec.by_name)
        self._by_folded = dict(spec.by_folded)

    def rename(self, rename: Rename) -> None:
        old, new, line = rename.old, rename.new, rename.line
        if old not in self._current:
            if new not in self._current or self._twin(old) not in (None, new):
                self._refuse_absent("RENAMED", old, line)
        elif (taken := new if new in self._current else self._twin(new)) not in (None, old) or new == old:
            message = f"RENAMED gives '{old}' a name that '{taken}' already has"
            self._refuse("taken", new, line, message, "Choose another.")
        else:
            block = self._current[new] = self._current.pop(old)
            self._by_folded[folded(new)] = new
            self.merge.replaced[block.name] = _renamed(block.text, new)
            self.merge.counts["renamed"] += 1

    def remove(self, removal: Requirement) -> None:
        name, line = removal.name, removal.line
        if (block := self._current.pop(name, None)) is None:
            if self._twin(name) or self._renamed_since(name):
                self._refuse_absent("REMOVED", name, line)
            else:
                hint = _hint(self._meant(name)) or "Check the name."
                self._remark(line, f"REMOVED '{name}' is not in the main spec, so nothing is removed", hint)
            return
        if block.name not in self._evidence.settled and (base := self._moved_from(block, block.text)):
            message = f"REMOVED '{name}' has been edited in the main spec since this delta was written"
            self._refuse_clash(block, line, message, base, [Clash("the requirement", base, block.text, "")])
        self._replace(block, None, line)
        self.merge.counts["removed"] += 1

    def modify(self, written: Requirement) -> None:
        name, line = written.name, written.line
        if (block := self._current.get(name)) is None:
            self._refuse_absent("MODIFIED", name, line, written)
            return
        new = as_merged(written)
        if block.name in self._evidence.settled:
            chosen = self._evidence.settled[block.name]
            new = read_block(_renamed(chosen, name)) if chosen else new
        elif (likely := self._evidence.doubts.get(block.name)) is not None:
            message = f"'{name}' seems to have been written before the main spec last changed it"
            self._refuse_clash(block, line, message, likely, [Clash("the requirement", likely, block.text, new.text)])
            return
        else:
            if not same_requirement(block.text, new.text) and (base := self._moved_from(block, new.text)):
                merged = merge_blocks(base, block.text, new.text)
                if merged.clashes:
                    parts = " and ".join(clash.part for clash in merged.clashes)
                    message = f"'{name}' has changed in the main spec too, and the edits to {parts} clash"
                    self._refuse_clash(block, line, message, base, merged.clashes)
                    return
                new = read_block(merged.text)
                message = f"'{name}' has changed in the main spec since this delta was written"
                self._remark(line, message, "Both edits are kept.")
            self._check_scenarios(block, new, line)
        before = self.merge.replaced.get(block.name, block.text)
        self._replace(block, new, line)
        self.merge.counts["modified"] += self.merge.replaced.get(block.name, block.text) != before

    def add(self, written: Requirement) -> None:
        name, new = written.name, as_merged(written)
        existing = self._current.get(name)
        if existing and _is_already_added(new, existing):
            return
        if existing or self._twin(name):
            message = f"ADDED '{name}' is already in the main spec"
            message += ", with other text" if existing else f" as '{self._twin(name)}'"
            self._refuse("taken", name, written.line, message, "Put it under MODIFIED, or choose another name.")
            return
        self._current[name] = new
        self._by_folded[folded(name)] = name
        self.merge.appended.append(new.text)
        self.merge.counts["added"] += 1

    def _replace(self, old: Requirement, new: Requirement | None, line: int) -> None:
        notes = notes_lost(old, new)
        text = "\n\n".join([*([new.text] if new else []), *notes])
        if text != old.text:
            self.merge.replaced[old.name] = text
        if notes:
            first = next(each for each in lines_in(notes[0]) if each.strip("-*_ "))
            message = f"the note after '{old.name}' in the main spec stays there ({first[:60]})"
            self._remark(line, message, "Delete it there if it should go too.")

    def _moved_from(self, block: Requirement, written: str) -> str | None:
        """The text that the delta was written against, if main no longer has it."""
        bases = self._evidence.bases.get(block.name, ())
        return likeliest_base([base for base in bases if not same_requirement(base, block.text)], written)

    def _check_scenarios(self, old: Requirement, new: Requirement, line: int) -> None:
        """Refuse a MODIFIED block that leaves out a scenario, since the block replaces the whole requirement."""
        if not _unmatched(old.scenarios, new.scenarios):
            return
        dropped = _unmatched(_own_scenarios(old), new.scenarios)
        gained = {tuple(each.steps.split()): each for each in _unmatched(_own_scenarios(new), old.scenarios)}
        lost = []
        for scenario in dropped:
            if scenario.steps and (twin := gained.pop(tuple(scenario.steps.split()), None)):
                message = f"scenario '{scenario.name}' of '{new.name}' is renamed to '{twin.name}'"
                self._remark(line, message, "Its steps are the same.")
            else:
                lost.append(f"'{scenario.name}'")
        if lost:
            message = f"MODIFIED '{new.name}' would lose the main spec's {', '.join(lost)}"
            remedy = "Copy each scenario, with its steps, into the block: it replaces the whole requirement."
            self._refuse("fault", new.name, line, message, remedy, "ERROR")

    def _twin(self, name: str) -> str | None:
        twin = self._by_folded.get(folded(name))
        return twin if twin in self._current else None

    def _renamed_since(self, name: str) -> tuple[str, str] | None:
        """The name under which the requirement is still in force, and where it was renamed."""
        found = self._renames.successor(name, self._by_folded) if self._renames and not self._twin(name) else None
        if found is None or (new := self._by_folded[found[0]]) in self._removed or new not in self._current:
            return None
        return new, found[1]

    def _meant(self, name: str, block: Requirement | None = None) -> str | None:
        """The requirement that a name which is not there evidently stands for."""
        self._guesses += 1
        if self._guesses > _MAX_GUESSES:
            return None
        others = {other: each for other, each in self._current.items() if other not in self._named}
        return self._twin(name) or _by_spelling(name, others) or (block and _by_content(block, others)) or None

    def _refuse_absent(self, operation: str, name: str, line: int, block: Requirement | None = None) -> None:
        if renamed := self._renamed_since(name):
            message = f"{operation} '{name}' was renamed by {renamed[1]}, and is now '{renamed[0]}'"
            self._refuse("absent", name, line, message, "Use the new name, or take this entry out.")
            return
        meant = self._meant(name, block)
        remedy = _hint(meant) or ("If it is new, put it under ADDED." if block else "Check the name.")
        if meant and block:
            remedy += " To give it a new name, add a RENAMED entry."
        message = f"{operation} '{name}' is not in the main spec"
        self._refuse("absent", name, line, message, remedy, "ERROR" if meant else "INFO")

    def _refuse_clash(self, block: Requirement, line: int, message: str, base: str, clashes: list[Clash]) -> None:
        finding = Finding(self._path, line, message, "'flow archive -n' shows both, and the ways to settle it.", "INFO")
        self.merge.refusals.append(Refusal("clash", block.name, finding, clashes, base))

    def _refuse(
        self,
        kind: Literal["fault", "absent", "taken"],
        name: str,
        line: int,
        message: str,
        remedy: str,
        level: Level = "INFO",
    ) -> None:
        self.merge.refusals.append(Refusal(kind, name, Finding(self._path, line, message, remedy, level)))

    def _remark(self, line: int, message: str, remedy: str) -> None:
        self.merge.remarks.append(Finding(self._path, line, message, remedy, "INFO"))


def _hint(meant: str | None) -> str:
    return f"Did you mean '{meant}'?" if meant else ""


def _renamed(text: str, name: str) -> str:
    _, newline, rest = text.partition("\n")
    return f"### Requirement: {name}{newline}{rest}"


def _is_already_added(new: Requirement, existing: Requirement) -> bool:
    wanted = lines_in(new.text)[1:]
    return wanted == lines_in(existing.text)[1:] or (
        same_requirement(new.text, existing.text) and not notes_lost(new, existing)
    )


def _own_scenarios(block: Requirement) -> list[Scenario]:
    own, notes = divide(block)
    return (read_block(own) if notes else block).scenarios


def _unmatched(wanted: Sequence[Scenario], present: Collection[Scenario]) -> list[Scenario]:
    """The scenarios of `wanted` that `present` lacks by name, or has only as a heading with no steps."""
    with_steps = Counter(scenario.name for scenario in present if scenario.steps)
    bare = {scenario.name for scenario in present}
    missing = []
    for scenario in wanted:
        if scenario.steps:
            with_steps[scenario.name] -= 1
        if with_steps[scenario.name] < 0 or scenario.name not in bare:
            missing.append(scenario)
    return missing


def _by_spelling(name: str, others: Mapping[str, Requirement]) -> str | None:
    import difflib

    # Comparing is slow, and a slip leaves one end of a name as it was.
    start, end = name[:2].lower(), name[-3:].lower()
    by_folded = {folded(each): each for each in others if each[:2].lower() == start or each[-3:].lower() == end}
    close = difflib.get_close_matches(folded(name), by_folded, n=1, cutoff=0.8)
    return by_folded[close[0]] if close else None


def _by_content(block: Requirement, others: Mapping[str, Requirement]) -> str | None:
    """The requirement whose scenarios are all in `block`, or whose words are nearly the same."""
    titles = {heading.title for heading in block.headings}
    for name, other in others.items():
        if other.headings and all(heading.title in titles for heading in other.headings):
            return name
    alike = (
        (likeness(block.opening, each.opening), name) for name, each in others.items() if _may_be_alike(block, each)
    )
    score, name = max(alike, default=(0.0, ""))
    return name if score >= 0.7 else None


def _may_be_alike(first: Requirement, second: Requirement) -> bool:
    is_as_long = 0.7 < len(first.opening) / (len(second.opening) or 1) < 1.4
    return is_as_long and first.opening.lstrip()[:8] == second.opening.lstrip()[:8]
