"""Where every main requirement stands, for `flow status` and plain `flow check`. It runs nothing.

A capability is judged again only when its spec, its lock or one of its tests has changed.
"""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from dodo_flow.base.errors import Finding, Level, UnreadableError
from dodo_flow.base.layout import SPECS, spec_files
from dodo_flow.graph.status.target_state import Status
from dodo_flow.ops.views.judging import Judging
from dodo_flow.store.proof_runs import Breaches, proof_notes

if TYPE_CHECKING:
    from dodo_flow.graph.living.specs import MainRequirement
    from dodo_flow.graph.project import Project


class RequirementStatus(Struct, array_like=True):
    target: str
    line: int
    status: Status
    reasons: list[str]
    next: str

    @classmethod
    def of(cls, requirement: "MainRequirement") -> "RequirementStatus":
        state = requirement.status, requirement.reasons, str(requirement.next)
        return cls(requirement.target, requirement.block.line, *state)

    def finding(self, capability: str, level: Level) -> Finding:
        message = f"{self.target} is {self.status}: {'; '.join(self.reasons)}"
        return Finding(f"{SPECS}/{capability}/spec.md", self.line, message, self.next, level)


class CapabilityStatus(Struct):
    name: str
    requirements: list[RequirementStatus] = []
    error: Finding | None = None
    """Why its proofs cannot be judged, as with a damaged lock."""

    def findings(self) -> list[Finding]:
        """What a check that runs nothing says. It only warns of proofs, and a requirement with none is no fault."""
        doubtful = (each for each in self.requirements if each.status in ("stale", "invalid"))
        return [self.error] if self.error else [each.finding(self.name, "WARNING") for each in doubtful]


class ProofTally(Struct):
    proven: int
    stale: int
    failing: int
    without_proof: int

    @classmethod
    def of(cls, statuses: Iterable[str]) -> "ProofTally":
        counts = Counter(statuses)
        return cls(counts["fresh"], counts["stale"], counts["invalid"], counts["missing"])

    def __str__(self) -> str:
        return f"{self.proven} proven, {self.stale} stale, {self.failing} invalid, {self.without_proof} without proof"


def survey_specs(root: Path) -> list[CapabilityStatus]:
    if not (root / SPECS).is_dir():
        return []
    with Judging(root, "proof", own=("",)) as judging:
        judge = partial(judging.of_project, shape=CapabilityStatus)
        has_failed = proof_notes(root).has(Breaches)
        found = [judge(name, work=partial(capability_status, name=name)) for name in spec_files(judging.tree, SPECS)]
    if has_failed:
        from dodo_flow.graph.living.specs import breaches

        failing = breaches(judging.project)
        for index, each in enumerate(found):
            if any(requirement.target in failing for requirement in each.requirements):
                found[index] = capability_status(judging.project, each.name, with_runs=True)
    return found


def capability_status(project: "Project", name: str, *, with_runs: bool = False) -> CapabilityStatus:
    from dodo_flow.graph.living.specs import LivingSpecs

    try:
        return CapabilityStatus(
            name, list(map(RequirementStatus.of, LivingSpecs(project, with_runs=with_runs).of(name)))
        )
    except UnreadableError as error:
        # A spec that cannot be read is the validator's to report.
        return CapabilityStatus(name, error=None if error.finding.path.endswith("/spec.md") else error.finding)
