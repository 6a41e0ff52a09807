"""Judging a whole change. A verdict is a document job whose receipt also says pass or fail.

With no `out`, the agent answers in JSON. With one, it writes a report, and flow adds the evidence.
"""

import posixpath

from msgspec.structs import replace

from dodo_flow.agents.call import Request
from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import Finding, FlowError
from dodo_flow.base.files import protocol
from dodo_flow.base.layout import FEEDBACK
from dodo_flow.base.settings.workflow_language import ReviewDepth
from dodo_flow.documents.markdown.structure import section
from dodo_flow.documents.prose import check_verification, verification_status
from dodo_flow.engine.jobs.change_diff import change_diff
from dodo_flow.engine.jobs.documents import DocumentJob
from dodo_flow.engine.jobs.evidence import evidence, evidence_by_topic, with_evidence, without_evidence
from dodo_flow.engine.jobs.lane_turn import LaneWish
from dodo_flow.engine.jobs.outputs import Contents
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Product
from dodo_flow.engine.jobs.reviews import Review, ask_for_review, review_in
from dodo_flow.engine.landing import commits, receipts
from dodo_flow.engine.landing.checkout import Rewrite
from dodo_flow.engine.session import Session
from dodo_flow.graph import history
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import Target, follows_tasks, landed_code_hash
from dodo_flow.store.lock import Receipt, Verdict
from dodo_flow.store.notes import Judged
from dodo_flow.workspace.git import at_least
from dodo_flow.workspace.workspace import Workspace

_MOST_OTHER_FILES = 50
_VERDICTS: dict[str | None, Verdict] = {"passed": "pass", "gaps_found": "fail", "human_needed": "undecided"}


class VerdictJob(DocumentJob):
    def __init__(self, session: Session, assessment: Assessment, target: Target) -> None:
        super().__init__(session, assessment, target)
        self.lane = LaneWish("reviewing")
        self._review: Review | None = None
        self._judged_tree = self._tree_in_hand = ""
        self._code_key = ""
        self._trail: dict[str, Rewrite] = {}

    def build(self, *, forced: bool) -> None:
        if self._ends_the_change:
            commits.refuse_if_in_the_way(self.session, [])
        # Taken before the call, so that an edit during the call does not pass for judged.
        self._code_key = self.assessment.code_key if self._judges_code else ""
        self._judged_tree = "" if forced else self._last_judged_tree()
        super().build(forced=forced)

    def next_step_by_hand(self) -> Advice:
        if self.target.outputs:
            return super().next_step_by_hand()
        return Advice("Mend what you find. When it passes, run: ", self.change.command("accept", self.target.id))

    def prompt(self) -> Prompt:
        prompt = self.new_prompt()
        if self._judged_tree:
            prompt.add("Only the difference", protocol("review-again"))
        elif not self.change.is_whole_project:
            prompt.add("The job", protocol(f"review-{self._depth}"))
        how = "Bring this up to date, and change" if self._judged_tree else "Write this afresh, and"
        prompt.add_list(f"{how} no other file", self.boundary)
        if self.outputs.has_hand_edits:
            prompt.add_list("Hand edits", self.outputs.own_lines(), lead=protocol("hand-edits"))
        prompt.add_instructions()
        prompt.add_template(self.target, with_skeleton=not self._judged_tree)
        if self._judged_tree:
            prompt.add_list("Its inputs, to read as you need", self.input_paths())
            prompt.add_changes(self.assessment, self.target)
        else:
            prompt.add_context(self.target)
            prompt.add_inputs()
        prompt.quote("What people asked for", self.change.tree.text(self.change.path(FEEDBACK)) or "")
        self._add_evidence(prompt)
        if (last := self.assessment.receipt(self.target)) and last.verdict == "fail":
            reports = (without_evidence(Source(data).text) for data in self.outputs.contents.values())
            gaps = [section(text, "Gaps") or text for text in reports]
            prompt.add_list("The last verdict", gaps or last.findings, lead=protocol("second-verdict"))
        if follows_tasks(self.change, self.target):
            self._add_diff(prompt)
        prompt.add("Your answer", "" if self.target.outputs else protocol("verdict"))
        return prompt

    def ask(self, request: Request, workspace: Workspace) -> str:
        return (
            super().ask(request, workspace) if self.target.outputs else ask_for_review(self.session, request, workspace)
        )

    def finish(self, workspace: Workspace, product: Product) -> None:
        self._review = None if self.target.outputs else review_in(product)
        self._tree_in_hand = product.start.tree
        super().finish(workspace, product)

    def as_given(self, path: str) -> bytes | None:
        """Whoever brings a report up to date would pay to read evidence that is out of date."""
        if self._judged_tree and path in self.outputs.contents:
            return with_evidence(self.outputs.contents[path], "flow fills this in.")
        return super().as_given(path)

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
            receipt = replace(receipt, verdict="pass" if self._review.passes else "fail", findings=self._review.lines)
        else:
            status = next((verification_status(Source(data).text) for data in version.values()), None)
            findings = [] if status == "passed" else [f"{name} says: {status}" for name in receipt.outputs]
            receipt = replace(receipt, verdict=_VERDICTS.get(status, "fail"), findings=findings)
        return replace(receipt, failed_on=self._code_key if receipt.verdict == "fail" else "")

    def overrule(self, person: str) -> None:
        """A person passes it, with the report as it stands."""
        if absent := self.assessment.absent_outputs(self.target):
            raise FlowError(f"{absent[0]} is absent or empty", self.change.command("build"))
        version = self.completed(self.outputs.contents)
        earlier = self.assessment.receipt(self.target) or Receipt()
        decision = {"question": f"Pass {self.target.id}?", "answer": "accepted", "evidence": earlier.findings}
        self._trail = receipts.append_decision(self.change, person, "decided", self.target, **decision)
        self.land(
            version,
            replace(self.receipt_for(version), verdict="pass", findings=earlier.findings, by=person, at=receipts.now()),
        )

    def write(self, rewrites: dict[str, Rewrite], receipt: Receipt) -> None:
        rewrites = rewrites | self._trail
        self.notes.put(Judged(self._tree_in_hand, receipt.inputs, receipt.code, evidence(self.assessment, self.target)))
        for finding in receipt.findings if receipt.verdict == "pass" and not receipt.by else ():
            self.session.emit("note", self.target.id, f"the reviewer remarks: {finding}")
        if self._ends_the_change and receipt.verdict == "pass":
            message = commits.message_for(self.session, self.target, f"record {self.target.id}")
            commits.commit(self.session, self.target, message, rewrites, whole=commits.plan_files(self.assessment))
        else:
            super().write(rewrites, receipt)

    def summary(self, receipt: Receipt) -> str:
        return {"pass": "passed", "fail": "failed"}.get(receipt.verdict or "", "it needs a person")

    @property
    def _depth(self) -> ReviewDepth:
        return self.change.metadata.review or self.session.settings.review

    @property
    def _judges_code(self) -> bool:
        """A report outside the change's folder would itself count as an edit to the code."""
        return follows_tasks(self.change, self.target) and not self.assessment.shared_output(self.target)

    @property
    def _ends_the_change(self) -> bool:
        return self.target.id == self.change.workflow.last and follows_tasks(self.change, self.target)

    def _last_judged_tree(self) -> str:
        """The code as the standing verdict saw it, if this machine still has that and the report is whole."""
        judged, last = self.notes.get(Judged), self.assessment.receipt(self.target)
        if not judged or not judged.tree or not last or (judged.inputs, judged.code) != (last.inputs, last.code):
            return ""
        is_whole = self.state.status != "invalid" and not self.assessment.absent_outputs(self.target)
        is_kept = (
            self.session.repository.git("cat-file", "--batch-check", stdin=judged.tree.encode()).split()[1] == b"tree"
        )
        return judged.tree if is_whole and is_kept and self._judges_code else ""

    def _add_evidence(self, prompt: Prompt) -> None:
        if self._judged_tree and (judged := self.notes.get(Judged)):
            changes = history.diff("evidence", judged.evidence, evidence(self.assessment, self.target))
            prompt.quote("What has changed in what flow has proven", changes)
        else:
            for title, text in evidence_by_topic(self.assessment, self.target).items():
                prompt.quote(title, text, name=title)

    def _add_diff(self, prompt: Prompt) -> None:
        repository, tree = self.session.repository, self.starting_point().tree
        diff = change_diff(self.change, repository, tree)
        prompt.add_list(
            "Files that the change touched", [] if self._judged_tree else diff.own, name="The list of files"
        )
        prompt.add_list("Other files that have changed since it began", diff.others[:_MOST_OTHER_FILES])
        if diff.own and (self._depth == "detailed" or self._judged_tree):
            paths = at_least([posixpath.normpath(repository.prefix + path) for path in diff.own])
            text = repository.git("diff-tree", "-r", "--patch", self._judged_tree or diff.base, tree, "--", *paths)
            what = "What has changed in its files since" if self._judged_tree else "Its diff"
            prompt.quote_diff(f"{what}, with any edits that people made", text, name="The diff")
