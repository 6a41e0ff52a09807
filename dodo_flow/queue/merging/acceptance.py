"""The last verdict on a change, by a reviewer who had no part in it. It is asked once about any one plan and patch."""

from typing import Literal

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.agents.call import Request
from dodo_flow.base.files import protocol
from dodo_flow.engine.jobs import recipe
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Job, Product, Start
from dodo_flow.engine.jobs.reviews import Review
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.change_graph import input_key
from dodo_flow.queue.merging import integration_checks
from dodo_flow.store.notes import Attempts
from dodo_flow.workspace.workspace import Workspace

TARGET = "acceptance"


class AcceptanceVerdict(Review):
    """The reviewer's answer. For `blocked`, `owner` is who must act, and `clears` what would let the change through."""

    verdict: Literal["pass", "fail", "blocked"]  # type: ignore[assignment]
    owner: str = ""
    clears: str = ""


class Accept(Struct, tag=True):
    """A request for acceptance. The answer is an `AcceptanceVerdict`, as JSON."""

    base: str


class AcceptanceJob(Job[AcceptanceVerdict]):
    # Every verdict on code is this role's, so it goes to the same agent. Only the prompt is the acceptance's own.
    role = "code-reviewer"
    mode = "create"

    def __init__(self, session: Session, base: str) -> None:
        assessment = session.assess()
        super().__init__(session, assessment, integration_checks.subject_named(assessment, TARGET))
        self._base = base
        patch = integration_checks.own_patch_id(session.repository, base)
        placement = integration_checks.placement_id(session.repository, base)
        self.key = xxh3_128_hexdigest(f"{input_key(self.subject.inputs)} {patch} {placement}".encode())

    def decision(self) -> AcceptanceVerdict:
        decision = recipe.run(self)
        if decision.verdict == "blocked":
            # What stands in the way is outside the files, so only asking again can tell whether it has gone.
            self.notes.forget(Attempts)
        return decision

    def start(self, workspace: Workspace) -> Start:
        head = self.session.repository.head()
        return Start(head, head)

    def prompt(self) -> Prompt:
        prompt = self.new_prompt("acceptance-reviewer")
        self.describe(prompt)
        prompt.add_list("Checks that pass", (f"`{each.run}`" for each in integration_checks.all_of(self.assessment)))
        prompt.add_list("Files that its tasks touched", self.change.landed_files)
        patch = integration_checks.own_patch(self.session.repository, self._base)
        prompt.quote_diff("What merging it would add", patch)
        prompt.add("What merging it would add", "" if patch else "No code. Any that it has is on the base already.")
        prompt.add("Your answer", protocol("acceptance"))
        return prompt

    def ask(self, request: Request, workspace: Workspace) -> str:
        return msgspec.json.encode(self.session.calls.ask_for(request, workspace, AcceptanceVerdict)).decode()

    def finish(self, workspace: Workspace, product: Product) -> AcceptanceVerdict:
        return msgspec.json.decode(product.attempt.reply, type=AcceptanceVerdict)
