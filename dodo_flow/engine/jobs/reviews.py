"""Asking for a verdict on code. A reviewer writes nothing, and is asked once about any one patch."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.agents.call import Request
from dodo_flow.base.files import protocol
from dodo_flow.base.layout import FEEDBACK
from dodo_flow.engine.jobs.lane_turn import LaneWish
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Job, Product, Start
from dodo_flow.engine.session import Session
from dodo_flow.workspace.workspace import Workspace

_SERIOUS = re.compile(r"\W*(CRITICAL|IMPORTANT)\b", re.IGNORECASE)


class Review(Struct):
    verdict: Literal["pass", "fail"]
    # Text is asked for, but a finding in another shape is no reason to pay for the review again.
    findings: list[Annotated[Any, Meta(extra_json_schema={"type": "string"})]] = []

    @property
    def passes(self) -> bool:
        """A serious finding fails the review, whatever the verdict says."""
        return self.verdict == "pass" and not any(_SERIOUS.match(part) for each in self._parts for part in each)

    @property
    def lines(self) -> list[str]:
        return [": ".join(each) for each in self._parts]

    @property
    def _parts(self) -> list[list[str]]:
        return [list(map(str, each.values() if isinstance(each, dict) else [each])) for each in self.findings]


def ask_for_review(session: Session, request: Request, workspace: Workspace) -> str:
    return msgspec.json.encode(session.calls.ask_for(request, workspace, Review)).decode()


def review_in(product: Product) -> Review:
    return msgspec.json.decode(product.attempt.reply, type=Review)


class PatchReview(Job[Review]):
    """The review of one patch, before it lands. `doubts` has, by the name of a protocol, what to look at hardest."""

    mode = "create"
    lane = LaneWish("reviewing")

    def __init__(self, reviewed: Job[None], role: str, product: Product, doubts: Mapping[str, Sequence[str]]) -> None:
        super().__init__(reviewed.session, reviewed.assessment, reviewed.subject)
        self.role = role
        self._reviewed = reviewed
        self._product = product
        self._doubts = doubts
        self._patch = self.session.repository.patch(product.start.tree, product.tree)
        # Named by the patch as the agent made it, which stays the same when other tasks land first.
        self.key = xxh3_128_hexdigest(f"review {reviewed.key} {product.attempt.patch}".encode())

    def start(self, workspace: Workspace) -> Start:
        return Start(self._product.tree, self._product.start.head)

    def prompt(self) -> Prompt:
        prompt = self.new_prompt()
        prompt.add("The job", "Review this one patch. It is applied in the workspace, and its checks pass.")
        for name, subjects in self._doubts.items():
            prompt.add_list(f"To decide: {name}", subjects, lead=protocol(f"review-{name}"))
        self._reviewed.describe(prompt)
        prompt.quote("What people asked for", self.change.tree.text(self.change.path(FEEDBACK)) or "")
        failed = [each for each in self._product.earlier if each.rejected_as == "failed review"]
        prompt.add_list(
            "The last review", failed[-1].problems if failed else [], lead=protocol("second-verdict") * bool(failed)
        )
        prompt.quote_diff("The patch", self._patch)
        prompt.add("The patch", "" if self._patch else "None. The builder holds that the code is right as it is.")
        prompt.add("Your answer", protocol("verdict"))
        return prompt

    def ask(self, request: Request, workspace: Workspace) -> str:
        return ask_for_review(self.session, request, workspace)

    def finish(self, workspace: Workspace, product: Product) -> Review:
        return review_in(product)
