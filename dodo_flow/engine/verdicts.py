"""Judging a whole change. A verdict is a document job whose receipt also says pass or fail.

With no `out`, the agent answers in JSON. With one, it writes a report, and flow adds the evidence.
"""

from msgspec.structs import replace

from dodo_flow.agents.call import Request
from dodo_flow.base.errors import Finding, FlowError
from dodo_flow.base.layout import FEEDBACK
from dodo_flow.documents.prose import check_verification, verification_status
from dodo_flow.engine import commits, receipts
from dodo_flow.engine.documents import DocumentJob
from dodo_flow.engine.evidence import evidence, with_evidence
from dodo_flow.engine.landing import Rewrite
from dodo_flow.engine.outputs import Contents
from dodo_flow.engine.prompts import Prompt, protocol
from dodo_flow.engine.recipe import Product
from dodo_flow.engine.reviews import Review, ask_for_review, review_in
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.targets import FIX_PREFIX, follows_tasks, landed_code_hash
from dodo_flow.store.lock import Receipt, Verdict
from dodo_flow.workspace.workspace import Workspace

_VERDICTS: dict[str | None, Verdict] = {"passed": "pass", "gaps_found": "fail", "human_needed": "undecided"}


class VerdictJob(DocumentJob):
    _review: Review | None = None

    def build(self, *, forced: bool) -> None:
        if self._ends_the_change:
            commits.refuse_if_in_the_way(self.session, [])
        super().build(forced=forced)

    def next_step_by_hand(self) -> str:
        if self.target.outputs:
            return super().next_step_by_hand()
        return f"Mend what you find. When it passes, run: {self.assessment.command('accept', self.target.id)}"

    def prompt(self) -> Prompt:
        prompt = self.new_prompt()
        prompt.add(
            "The job", "" if self.change.is_whole_project else protocol(f"review-{self.session.settings.review}")
        )
        prompt.add_list("Write this afresh, and no other file", self.boundary)
        prompt.add("Hand edits", protocol("hand-edits") if self.outputs.has_hand_edits else "")
        prompt.add_instructions()
        prompt.add_template(with_skeleton=True)
        prompt.add_context()
        prompt.add_inputs()
        prompt.quote("What people asked for", self.change.tree.text(self.change.path(FEEDBACK)) or "")
        prompt.quote("What flow has proven", evidence(self.assessment, self.target))
        if follows_tasks(self.change, self.target):
            self._add_patches(prompt)
        prompt.add("Your answer", "" if self.target.outputs else protocol("verdict"))
        return prompt

    def ask(self, request: Request, workspace: Workspace) -> str:
        return (
            super().ask(request, workspace) if self.target.outputs else ask_for_review(self.session, request, workspace)
        )

    def finish(self, workspace: Workspace, product: Product) -> None:
        self._review = None if self.target.outputs else review_in(product)
        super().finish(workspace, product)

    def completed(self, version: Contents) -> Contents:
        table = evidence(self.assessment, self.target)
        return {path: with_evidence(data, table) for path, data in version.items()}

    def faults_in_persons_work(self) -> list[Finding]:
        """A report with no status is no verdict, and must not be recorded as one that failed."""
        reports = self.outputs.contents.items()
        unclear = (each for path, data in reports for each in check_verification(path, Source(data).text, strict=True))
        return [*super().faults_in_persons_work(), *unclear]

    def receipt_for(self, version: Contents) -> Receipt:
        receipt = replace(super().receipt_for(version), code=landed_code_hash(self.change))
        if self._review:
            return replace(receipt, verdict="pass" if self._review.passes else "fail", findings=self._review.lines)
        status = next((verification_status(Source(data).text) for data in version.values()), None)
        findings = [] if status == "passed" else [f"{name} says: {status}" for name in receipt.outputs]
        return replace(receipt, verdict=_VERDICTS.get(status, "fail"), findings=findings)

    def overrule(self, person: str) -> None:
        """A person passes it, with the report as it stands."""
        if absent := self.assessment.absent_outputs(self.target):
            raise FlowError(f"{absent[0]} is absent or empty", f"Run: {self.assessment.command('build')}")
        version = self.completed(self.outputs.contents)
        earlier = self.assessment.receipt(self.target) or Receipt()
        self.land(
            version,
            replace(self.receipt_for(version), verdict="pass", findings=earlier.findings, by=person, at=receipts.now()),
        )

    def write(self, rewrites: dict[str, Rewrite], receipt: Receipt) -> None:
        if self._ends_the_change and receipt.verdict == "pass":
            message = commits.message_for(self.session, self.target, f"record {self.target.id}")
            commits.commit(self.session, self.target, message, rewrites, whole=commits.plan_files(self.assessment))
        else:
            super().write(rewrites, receipt)

    def summary(self, receipt: Receipt) -> str:
        return {"pass": "passed", "fail": "failed"}.get(receipt.verdict or "", "it needs a person")

    @property
    def _ends_the_change(self) -> bool:
        return self.target.id == self.change.workflow.last and follows_tasks(self.change, self.target)

    def _add_patches(self, prompt: Prompt) -> None:
        """Patches are kept on the machine that made them. Elsewhere, the files have to speak for themselves."""
        keys = [
            *self.assessment.task_keys.values(),
            *(key for key in self.change.receipts if key.startswith(FIX_PREFIX)),
        ]
        landed = [self.change.receipts[key] for key in keys]
        prompt.add_list("Files that the change touched", sorted({path for receipt in landed for path in receipt.files}))
        if not self.target.outputs and self.session.settings.review == "detailed":
            # The tasks of a batch share one patch.
            distinct = dict.fromkeys(key for receipt in landed for key in receipt.patches)
            patches = map(self.session.project.local.content.get, distinct)
            prompt.quote("Its patches, task by task", b"".join(filter(None, patches)).decode(errors="replace"))
