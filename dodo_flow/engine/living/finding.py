"""Having an agent look for the tests that prove main requirements. What it finds is only a claim, and is not run."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct

from dodo_flow.agents.call import Request
from dodo_flow.base.commands import as_checks, check_faults
from dodo_flow.base.files import protocol
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.spec import folded
from dodo_flow.documents.tasks.found_proof import proof_faults
from dodo_flow.documents.tasks.task import Task
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Product, Start
from dodo_flow.engine.living.capability_job import CapabilityJob, key_for
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.living.specs import MainRequirement
from dodo_flow.workspace.workspace import Workspace

FINDER = "proof-finder"


class Lead(Struct):
    """What the agent says of one requirement. With no `tests`, it found none."""

    requirement: str
    files: list[str] = []
    tests: list[str] = []
    checks: list[str] = []

    def as_task(self) -> Task:
        files, tests = (tuple(each.removeprefix("./") for each in paths) for paths in (self.files, self.tests))
        return Task(self.requirement, "check", proves=files, tests=tests, checks=tuple(as_checks([*self.checks])))

    def faults(self, tree: Tree) -> Iterator[str]:
        task = self.as_task()
        yield from proof_faults(task, tree)
        yield from (fault for _, fault, _ in check_faults(task.checks, tree.depth))
        if not self.checks:
            yield "It names no check."


class _Leads(Struct):
    proofs: list[Lead]


class FindingJob(CapabilityJob[dict[str, Lead]]):
    """Gives a lead for each requirement, by its target. `refuted` says why earlier leads did not hold."""

    role = FINDER

    def __init__(
        self,
        session: Session,
        requirements: Sequence[MainRequirement],
        start: Start,
        tests_key: str,
        refuted: Mapping[str, str],
    ) -> None:
        super().__init__(session, requirements, start)
        self._refuted = [f"{each.name}: {refuted[each.target]}" for each in requirements if each.target in refuted]
        self.key = key_for(self.role, tests_key, [each.block.text for each in requirements], self._refuted)

    def prompt(self) -> Prompt:
        prompt = self.prompt_on_requirements()
        prompt.add_list("The project's checks", map(str, as_checks(self.session.settings.checks)))
        prompt.add_list("Proofs that were tried, and did not hold", self._refuted)
        prompt.add("Your answer", protocol("found-proofs"))
        return prompt

    def ask(self, request: Request, workspace: Workspace) -> str:
        return msgspec.json.encode(self.session.calls.ask_for(request, workspace, _Leads)).decode()

    def finish(self, workspace: Workspace, product: Product) -> dict[str, Lead]:
        """At the last attempt a faulty lead is let through, to be refuted alone, so that the sound ones are kept."""
        said = {
            folded(each.requirement): each for each in msgspec.json.decode(product.attempt.reply, type=_Leads).proofs
        }
        leads = {each.target: said.pop(folded(each.name), Lead(each.name)) for each in self.requirements}
        faults = [f"there is no requirement '{each.requirement}'" for each in said.values()]
        found = (lead for lead in leads.values() if lead.tests)
        faults += [f"{lead.requirement}: {fault}" for lead in found for fault in lead.faults(self.change.tree)]
        is_repeated = bool(product.earlier) and product.earlier[-1].problems == faults
        if faults and not is_repeated and len(product.earlier) + 1 < self.session.settings.limits.attempts:
            raise RejectedError(*faults)
        return leads
