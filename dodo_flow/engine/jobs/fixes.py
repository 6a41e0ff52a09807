"""The debugging loop: a failed check or verdict goes to whoever `on_fail` names, and the fix is one commit."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.advice import Advice
from dodo_flow.base.commands import Check
from dodo_flow.base.errors import FlowError
from dodo_flow.base.files import protocol
from dodo_flow.base.layout import BUG_REPORTS, LESSONS
from dodo_flow.documents.lessons import BugReport, with_lesson, with_report
from dodo_flow.documents.tasks.task import is_test
from dodo_flow.engine.jobs import recipe
from dodo_flow.engine.jobs.code import CodeJob
from dodo_flow.engine.jobs.lane_turn import LaneWish
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Product
from dodo_flow.engine.landing import commits, receipts
from dodo_flow.engine.landing.checkout import Rewrite
from dodo_flow.engine.proof.judge import Duties
from dodo_flow.engine.proof.landed import renewed_receipts
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.change_graph import PLAN, input_key
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import FIX_PREFIX, Target, commands_of
from dodo_flow.store.lock import Evidence, Receipt
from dodo_flow.store.notes import Flaky
from dodo_flow.workspace.workspace import Workspace


class Failed(Struct, frozen=True):
    """What a fix is to mend, and who is to mend it."""

    faults: list[str]
    role: str
    key: str
    rounds: int
    checks: Sequence[Check]
    is_of_checks: bool = False
    """The checks themselves failed, and not a verdict. The fix must then turn them from red to green."""
    reports: Sequence[str] = ()


class FixJob(CodeJob):
    mode = "repair"
    lane = LaneWish("building")

    def __init__(self, session: Session, assessment: Assessment, subject: Subject, failed: Failed) -> None:
        super().__init__(session, assessment, subject)
        self.role, self.key, self.needs_exact_setup = failed.role, failed.key, failed.is_of_checks
        self.summary = f"fix what {subject.id} found"
        self._failed = failed
        self._earlier_fixes = self.change.receipts.get(FIX_PREFIX + subject.id, Receipt())
        granted = self._earlier_fixes.writes
        writes = [path for task in self.change.tasks if task.kind == "code" for path in task.writes]
        self.set_duties([*writes, *granted], Duties(failed.checks, alterable=granted))

    @classmethod
    def of(cls, session: Session, assessment: Assessment, target: Target, faults: list[str]) -> "FixJob":
        role, checks = target.on_fail.role if target.on_fail else "", commands_of(assessment.change, target)
        key, rounds = assessment.fix_key(target), assessment.fix_rounds(target)
        failed = Failed(faults, role, key, rounds, checks, target.kind != "verdict", target.outputs)
        return cls(session, assessment, Subject.of(assessment, target), failed)

    def build(self, *, forced: bool) -> None:
        self._failed = replace(self._failed, rounds=0) if forced else self._failed
        if not self.role or not self.writes:
            raise self.left_as_it_is("It fails")
        if self.is_manual:
            raise self.left_to_a_person("Mend it in your checkout, then run: ", self.change.command("build"))
        if self.notes.get(Flaky, self.key):
            raise self.left_as_it_is("It both passes and fails on this very code, so no fix could be proven")
        if self._failed.is_of_checks:
            commits.refuse_if_in_the_way(self.session, [])
            # The agent sees HEAD, so it cannot mend what only the user's uncommitted work breaks.
            if not self._fails_on_head():
                cause = "so the cause is uncommitted work, or chance"
                raise self.left_as_it_is(f"It fails on your checkout but passes on HEAD, {cause}")
        recipe.run(self)

    def prompt(self) -> Prompt:
        prompt = self.new_prompt()
        prompt.quote("What failed", "\n\n".join(self._failed.faults))
        for path in self._failed.reports:
            prompt.quote(f"The report: {path}", self.change.tree.text(path) or "")
        prompt.add_instructions()
        prompt.add_list("The plan, to read as you need", self.input_paths())
        self.add_rules(prompt)
        prompt.add("Your report", protocol("bug-report"))
        return prompt

    def input_paths(self) -> list[str]:
        documents = (target for target in self.assessment.targets.values() if target.kind == "document")
        return [path for target in documents for pattern in target.outputs for path in self.change.tree.glob(pattern)]

    def finish(self, workspace: Workspace, product: Product) -> None:
        if not product.differences:
            if self._turns_out_flaky():
                return
            raise RejectedError("it changed no file")
        product = self.formatted(workspace, product)
        patch, before = self.patch_of(product), self._earlier_fixes
        patches, files = self.store_patch(product)
        if product.is_stored:
            self.refuse_if_reverted(Receipt(patches=patches))
        judgement = self.judged(workspace, product, patch)
        if self._turns_out_flaky():
            return
        self.reviewed(product, judgement)
        earlier, now = before.evidence or Evidence(), judgement.evidence
        evidence = Evidence(
            altered=sorted({*earlier.altered, *now.altered}), skipped=sorted({*earlier.skipped, *now.skipped})
        )
        receipt = replace(
            before,
            inputs={PLAN: input_key(self.subject.inputs, without=FIX_PREFIX)},
            evidence=None if evidence == Evidence() else evidence,
            patches=[*before.patches, *patches],
            files=sorted({*before.files, *files}),
            rounds=self._failed.rounds + 1,
        )
        entries = renewed_receipts(self.assessment, patch) | {FIX_PREFIX + self.subject.id: receipt}
        self.commit(
            workspace, product, self.message(), receipts.in_lock(self.change, entries) | self._reported(product, files)
        )
        self.session.emit("built", self.subject.id, f"a fix, in {', '.join(files)}")

    def left_as_it_is(self, why: str) -> FlowError:
        faults = "\n".join(["", *self._failed.faults])
        return FlowError(why, Advice("Mend this, then run: ", self.change.command("build"), faults))

    def _fails_on_head(self) -> bool:
        head = self.session.repository.head()
        with self.session.workspace() as workspace:
            return any(each.failed for each in self.trials(workspace, head).on(head, self.duties.checks))

    def _turns_out_flaky(self) -> bool:
        """A fix is red and then green like any other patch: the checks must still fail without it."""
        if not self._failed.is_of_checks or self._fails_on_head():
            return False
        self.notes.put(Flaky(), self.key)
        self.session.emit(
            "note", self.subject.id, "it now passes with no fix, so it is flaky, and nothing is committed"
        )
        return True

    def _reported(self, product: Product, files: list[str]) -> dict[str, Rewrite]:
        """The bug report and its lesson. Where the agent leaves a part out, flow says what it saw itself."""
        said = recipe.answer_in(product.attempt, BugReport) or BugReport(
            root_cause=product.attempt.reply.strip()[-500:]
        )
        tests = [path for path in files if is_test(path, self.change.tasks)]
        report = replace(
            said,
            symptom=said.symptom or "; ".join(fault.partition("\n")[0] for fault in self._failed.faults),
            fix=said.fix or f"Changed {', '.join(files)}.",
            regression_test=said.regression_test or ", ".join(tests) or "The checks that failed.",
        )
        today = receipts.now()[:10]
        origin = f"{self.change.id}, {self.subject.id}, {today}"
        return {
            self.change.path(BUG_REPORTS): lambda data: with_report(data, f"{self.subject.id}, {today}", report),
            LESSONS: lambda data: with_lesson(data, report, origin=origin, files=files),
        }
