"""The main specs, for the page and the report: each requirement with its status and its proof. No check is run."""

from msgspec import Struct

from dodo_flow.base.errors import UnreadableError
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.graph.project import Project


class RequirementDetail(Struct):
    name: str
    status: str
    reasons: list[str]
    proof: str = ""
    tests: list[str] = []
    code: list[str] = []
    changes: list[str] = []
    """The folders in the archive of the changes that made it, oldest first."""


class CapabilityDetail(Struct):
    name: str
    requirements: list[RequirementDetail]
    proven: int = 0
    error: str = ""
    """Why its lock cannot be read."""


def capability_details(project: Project) -> list[CapabilityDetail]:
    """A damaged lock spoils only its own capability."""
    specs = LivingSpecs(project)
    return [_capability(specs, name) for name in specs.capabilities]


def _capability(specs: LivingSpecs, name: str) -> CapabilityDetail:
    try:
        requirements = [_requirement(specs, each) for each in specs.of(name)]
    except UnreadableError as error:
        return CapabilityDetail(name, [], error=str(error))
    return CapabilityDetail(name, requirements, sum(each.status == "fresh" for each in requirements))


def _requirement(specs: LivingSpecs, requirement: MainRequirement) -> RequirementDetail:
    name, status, reasons = requirement.name, requirement.status, requirement.reasons
    if (proof := requirement.proof) is None:
        return RequirementDetail(name, status, reasons)
    code = specs.code_files(requirement)
    return RequirementDetail(name, status, reasons, proof.how, list(proof.tests), code, proof.changes)
