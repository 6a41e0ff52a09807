"""The proven main requirements that new work is held to: for the judge, and for the agent beforehand."""

import re
from collections.abc import Iterable, Sequence

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check
from dodo_flow.documents.openspec.spec import folded
from dodo_flow.engine.proof.landed import Proven
from dodo_flow.engine.proof.patch import named
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.living.proven import ProvenRequirement, proven_requirements
from dodo_flow.graph.living.specs import SPEC_PREFIX, LivingSpecs, MainRequirement
from dodo_flow.graph.project import Project
from dodo_flow.runners.results import TestCase
from dodo_flow.store.proof_lock import RequirementProof

_MOST_TOLD = 30
_MOST_FILES = 6
_LONGEST_STATEMENT = 300


class HeldRequirement(Proven):
    requirement: MainRequirement
    proof: RequirementProof
    is_released: bool
    """The change modifies, removes or renames it, or its text was edited, so its behaviour and tests may change."""

    @property
    def label(self) -> str:
        return self.requirement.target

    @property
    def checks(self) -> Sequence[Check]:
        return self.proof.checks

    @property
    def tests(self) -> list[TestCase]:
        return list(map(named, self.proof.tests))


def held_requirements(change: Change, paths: Iterable[str] | None = None) -> list[HeldRequirement]:
    """Those that have code or tests in `paths`, or else all. A capability with no proof is not read."""
    found = proven_requirements(change.project)
    if paths is not None:
        wanted = set(paths)
        found = [each for each in found if not wanted.isdisjoint(each.paths)]
    replaced = _replaced_by(change) if found else set()
    return [HeldRequirement(each.requirement, each.proof, _is_released(each, replaced)) for each in found]


def requirement_named_in(project: Project, text: str) -> HeldRequirement | None:
    """The proven requirement whose target the text holds. Where one name starts another, the longer is meant."""
    if SPEC_PREFIX not in (words := folded(text)):
        return None
    specs = LivingSpecs(project, with_runs=False)
    found = (each for each in specs.all() if not each.is_reworded and folded(each.target) in words)
    longest = max(found, key=lambda each: len(each.target), default=None)
    return HeldRequirement(longest, longest.proof, is_released=False) if longest and longest.proof else None


def briefing(change: Change, writes: Sequence[str], inputs: Iterable[Source]) -> str:
    """A line for each requirement that work on `writes` must keep. A plan may come to touch any file."""
    found = proven_requirements(change.project) if writes else []
    if not any(pattern.startswith(f"{change.dir}/") for pattern in writes):
        reached = {path for path in {path for each in found for path in each.paths} if patterns.matches(path, writes)}
        found = [each for each in found if not reached.isdisjoint(each.paths)]
    replaced = _replaced_by(change) if found else set()
    lines = [_line(each) for each in found if not _is_released(each, replaced)]
    if len(lines) <= _MOST_TOLD:
        return "\n".join(lines)
    asked = _words(" ".join(source.text for source in inputs))
    nearest = sorted(lines, key=lambda line: -len(asked & _words(line)))[:_MOST_TOLD]
    return "\n".join([*sorted(nearest), f"And {len(lines) - _MOST_TOLD} more."])


def _is_released(proven: ProvenRequirement, replaced: set[str]) -> bool:
    each = proven.requirement
    return each.is_reworded or (bool(replaced) and folded(f"{each.capability}/{each.name}") in replaced)


def _replaced_by(change: Change) -> set[str]:
    return {
        folded(f"{capability}/{name}")
        for capability, (_, delta) in change.deltas.items()
        for name in (*(each.name for each in (*delta.modified, *delta.removed)), *(each.old for each in delta.renamed))
    }


def _line(proven: ProvenRequirement) -> str:
    tests = list(dict.fromkeys(named(test).file for test in proven.proof.tests))
    files = dict.fromkeys([*proven.code_files[:_MOST_FILES], *tests[:_MOST_FILES]])
    return f"{proven.requirement.target} ({', '.join(files)}): {proven.statement[:_LONGEST_STATEMENT]}"


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{4,}", text.casefold()))
