"""A person's word on the commands that an agent found as proof of main requirements."""

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import FlowError
from dodo_flow.engine.landing.checkout import writing
from dodo_flow.engine.living.needs import PROOF_WORK, Needs, Searched
from dodo_flow.graph.living.specs import MainRequirement
from dodo_flow.graph.project import Project
from dodo_flow.ops import person


class FoundProof(Struct):
    requirement: MainRequirement
    searched: Searched


def awaiting_approval(project: Project) -> list[FoundProof]:
    needs = Needs(project)
    return [FoundProof(each, said) for each in needs.having("approval") if (said := needs.searched(each))]


def approve_found(project: Project, shown: list[FoundProof]) -> None:
    """Approve exactly what was shown. If a search has replaced any of it since, nothing is approved."""
    person.refuse_agents("approve")
    with writing(project, PROOF_WORK):
        record_approval(Needs(project.reread()), shown)


def record_approval(needs: Needs, shown: list[FoundProof]) -> None:
    """The caller is the writer."""
    if any(needs.searched(each.requirement) != each.searched for each in shown):
        raise FlowError("The commands changed after they were shown", "Run again: flow approve proof")
    for each in shown:
        needs.note(each.requirement, replace(each.searched, approved_by=person.name(needs.project)))
