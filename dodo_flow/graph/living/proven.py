"""The main requirements that have a proof, for a process that asks again and again.

A build asks before each call and each judgement, and few capabilities change in between. So each capability is
remembered with hashes of what was read to judge it, and is judged again only if the files would now answer otherwise.
"""

from functools import cached_property
from pathlib import Path

from dodo_flow.base.layout import SPECS, spec_files
from dodo_flow.base.memo import remembered
from dodo_flow.graph.living import stamps
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.graph.project import Project
from dodo_flow.store.proof_lock import RequirementProof
from dodo_flow.store.recorded_tree import RecordedTree
from dodo_flow.store.recording import Answers, Question


class ProvenRequirement:
    def __init__(self, specs: LivingSpecs, requirement: MainRequirement, proof: RequirementProof) -> None:
        self.requirement = requirement
        self.proof = proof
        self.code_files = specs.code_files(requirement)
        self.paths = specs.paths_of(requirement)

    @cached_property
    def statement(self) -> str:
        """What the requirement says, on one line and without its scenarios."""
        return " ".join(stamps.wording(self.requirement.block).text.partition("\n#")[0].split())


def proven_requirements(project: Project) -> list[ProvenRequirement]:
    """None is `invalid`, since runs of checks are not looked at. A capability with no proof is not read."""
    asked: set[Question] = set()
    tree, known = RecordedTree(project.tree, asked.add), _known_in(project.root)
    found = []
    for capability in spec_files(project.tree, SPECS):
        answers, requirements = known.get(capability, (None, []))
        if answers is None or not tree.still_gives(answers):
            asked.clear()
            specs = LivingSpecs(project.seen_through(tree), with_runs=False)
            judged = specs.of(capability) if specs.proofs(capability) else []
            requirements = [ProvenRequirement(specs, each, each.proof) for each in judged if each.proof]
            if not specs.moves.has_asked_git:
                known[capability] = tree.answers_to(asked), requirements
        found += requirements
    return found


@remembered
def _known_in(_root: Path) -> dict[str, tuple[Answers, list[ProvenRequirement]]]:
    return {}
