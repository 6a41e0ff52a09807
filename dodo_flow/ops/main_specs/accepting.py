"""A person's word that a main requirement's tests prove it, as both now stand."""

from threading import Event

from dodo_flow.base.advice import FlowCommand
from dodo_flow.base.errors import FlowError
from dodo_flow.engine.landing.checkout import rewrite_files, writing
from dodo_flow.engine.proof.main_requirements import run_proofs
from dodo_flow.graph.change import WHOLE_PROJECT
from dodo_flow.graph.living.recording import in_locks, renewed
from dodo_flow.graph.living.specs import LivingSpecs
from dodo_flow.graph.project import Project
from dodo_flow.ops import person
from dodo_flow.store import proof_lock


def accept_requirement(project: Project, target: str, cancel: Event) -> str:
    """Stamp it afresh, provided that its checks pass. Returns a sentence on what was done."""
    person.refuse_agents("accept")
    with writing(project, WHOLE_PROJECT):
        specs = LivingSpecs(project.reread())
        requirement = specs.named(target)
        if requirement.status == "fresh":
            return f"{requirement.target} is proven, so there is nothing to accept."
        if (proof := renewed(specs, requirement, "accepted", person.name(project))) is None:
            lack = "None of its tests is left" if requirement.proof else "It has no proof"
            raise FlowError(f"{lack}, so {requirement.target} cannot be accepted", "Run: flow build proof")
        was_stale = requirement.is_reworded or requirement.altered
        run_proofs(specs.project, [requirement], cancel)
        if breach := requirement.breach:
            message = f"{requirement.target} does not hold: {'; '.join(breach.reasons)}"
            raise FlowError(message, f"Mend that first. For the output, run: {FlowCommand('why', requirement.target)}")
        if not was_stale:
            return f"The checks of {requirement.target} pass now, so there is nothing to accept."
        rewrite_files(specs.project, in_locks({(requirement.capability, requirement.name): proof}))
    lock = proof_lock.path_of(requirement.capability)
    return f"{requirement.target} is accepted as it stands, and its checks pass. Commit {lock} with your edit."
