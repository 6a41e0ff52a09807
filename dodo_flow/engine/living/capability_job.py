"""What the jobs on main requirements share: one call for a capability, which reads the checkout and writes nothing."""

from collections.abc import Sequence
from typing import TypeVar

import msgspec
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Job, Start
from dodo_flow.engine.session import Session
from dodo_flow.graph.living.specs import SPEC_PREFIX, MainRequirement
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.workspace.workspace import Workspace

Answer = TypeVar("Answer")

AFRESH = FlowCommand("build -B", "proof")


def key_for(*parts: object) -> str:
    return xxh3_128_hexdigest(msgspec.json.encode(parts))


class CapabilityJob(Job[Answer]):
    mode = "create"

    def __init__(self, session: Session, requirements: Sequence[MainRequirement], start: Start) -> None:
        subject = Subject(SPEC_PREFIX + requirements[0].capability, {}, Advice("To try again: ", AFRESH))
        super().__init__(session, session.assess(), subject)
        self.requirements = requirements
        self._start = start

    def start(self, workspace: Workspace) -> Start:
        return self._start

    def prompt_on_requirements(self) -> Prompt:
        prompt = self.new_prompt()
        prompt.add_instructions()
        for each in self.requirements:
            prompt.quote(f"Requirement: {each.name}", each.block.text)
        return prompt
