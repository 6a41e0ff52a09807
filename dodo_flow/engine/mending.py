"""The debugging loop: a failed check or verdict goes to whoever `on_fail` names, and the fix is one commit."""

from msgspec.structs import replace

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import BUG_REPORTS, LESSONS
from dodo_flow.documents.lessons import BugReport, with_lesson, with_report
from dodo_flow.documents.task import is_test
from dodo_flow.engine import commits, receipts, recipe
from dodo_flow.engine.code import CodeJob
from dodo_flow.engine.landing import Rewrite
from dodo_flow.engine.prompts import Prompt, protocol
from dodo_flow.engine.proof.judge import Duties
from dodo_flow.engine.proof.landed import renewed_receipts
from dodo_flow.engine.proof.trials import Trials
from dodo_flow.engine.recipe import HeldError, Product, UsedUpError
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.freshness import PLAN, Assessment
from dodo_flow.graph.targets import FIX_PREFIX, Target, commands_of
from dodo_flow.store.lock import Evidence, Receipt
from dodo_flow.store.notes import Flaky
from dodo_flow.workspace.workspace import Workspace


class MendJob(CodeJob):
    mode = "repair"

    def __init__(self, session: Session, assessment: Assessment, target: Target, faults: list[str]) -> None:
        super().__init__(session, assessment, target)
        self.faults = faults
        self.rounds = assessment.fix_rounds(target)
        self.role = target.on_fail.role if target.on_fail else ""
        self.key = assessment.fix_key(target)
        self._earlier_fixes = self.change.receipts.get(FIX_PREFIX + target.id, Receipt())
        granted = self._earlier_fixes.writes
        writes = [path for task in self.change.tasks if task.kind == "code" for path in task.writes]
        self.set_duties([*writes, *granted], Duties(commands_of(self.change, target), alterable=granted))

    def build(self, *, forced: bool) -> None:
        self.rounds = 0 if forced else self.rounds
        if not self.role or not self.writes:
            raise self.left_as_it_is("It fails")
        if self.is_manual:
            raise self.left_to_a_person(f"Mend it in your checkout, then run: {self.assessment.command('build')}")
        if self.notes.get(Flaky, self.key):
            raise self.left_as_it_is("It both passes and fails on this very code, so no fix could be proven")
        with self.session.workspace() as workspace:
            if self._mends_checks:
                commits.refuse_if_in_the_way(self.session, [])
                # The agent sees HEAD, so it cannot mend what only the user's uncommitted work breaks.
                if not self._fails_on_head(workspace):
                    cause = "so the cause is uncommitted work, or chance"
                    raise self.left_as_it_is(f"It fails on your checkout but passes on HEAD, {cause}")
            try:
                recipe.run(self, workspace)
            except UsedUpError:
                if self.session.assess()[self.target.id].question:
                    raise HeldError from None
                raise

    def prompt(self) -> Prompt:
        prompt = self.new_prompt()
        prompt.quote("What failed", "\n\n".join(self.faults))
        for path in self.target.outputs:
            prompt.quote(f"The report: {path}", self.change.tree.text(path) or "")
        prompt.add_instructions()
        prompt.add_list("The plan, to read as you need", self.input_paths())
        self.add_rules(prompt)
        prompt.add("Your report", protocol("bug-report"))
        return prompt

    def input_paths(self) -> list[str]:
        documents = (target for target in self.assessment.targets.values() if target.kind == "document")
        return [path for target in documents for pattern in target.outputs for path in self.change.tree.glob(pattern)]

    def trials(self, workspace: Workspace, head: str) -> Trials:
        """A fix must pass on the kind of set-up on which the closing checks failed."""
        return Trials(self.session, self.target, workspace, head, exact_setup=self._mends_checks)

    def finish(self, workspace: Workspace, product: Product) -> None:
        if not product.differences:
            if self._turns_out_flaky(workspace):
                return
            raise RejectedError("it changed no file")
        product, message = self.through_hooks(workspace, product, f"fix what {self.target.id} found")
        patch, before = self.patch_of(product), self._earlier_fixes
        patches, files = self.store_patch(product)
        if product.is_stored:
            self.refuse_if_reverted(replace(self.target, task=None), Receipt(patches=patches))
        judgement = self.judged(workspace, product, patch)
        if self._turns_out_flaky(workspace):
            return
        self.reviewed(workspace, product, judgement)
        earlier, now = before.evidence or Evidence(), judgement.evidence
        evidence = Evidence(
            altered=sorted({*earlier.altered, *now.altered}), skipped=sorted({*earlier.skipped, *now.skipped})
        )
        receipt = replace(
            before,
            inputs={PLAN: self.assessment.key(self.target, without=FIX_PREFIX)},
            evidence=None if evidence == Evidence() else evidence,
            patches=[*before.patches, *patches],
            files=sorted({*before.files, *files}),
            rounds=self.rounds + 1,
        )
        entries = renewed_receipts(self.assessment, patch) | {FIX_PREFIX + self.target.id: receipt}
        self.commit(
            workspace, product, message, receipts.in_lock(self.change, entries) | self._reported(product, files)
        )
        self.session.emit("built", self.target.id, f"a fix, in {', '.join(files)}")

    def left_as_it_is(self, why: str) -> FlowError:
        return FlowError(why, "\n".join([f"Mend this, then run: {self.assessment.command('build')}", *self.faults]))

    @property
    def _mends_checks(self) -> bool:
        return self.target.kind != "verdict"

    def _fails_on_head(self, workspace: Workspace) -> bool:
        head = self.session.repository.head()
        return any(each.failed for each in self.trials(workspace, head).on(head, self.duties.checks))

    def _turns_out_flaky(self, workspace: Workspace) -> bool:
        """A fix is red and then green like any other patch: the checks must still fail without it."""
        if not self._mends_checks or self._fails_on_head(workspace):
            return False
        self.notes.put(Flaky(), self.key)
        self.session.emit("note", self.target.id, "it now passes with no fix, so it is flaky, and nothing is committed")
        return True

    def _reported(self, product: Product, files: list[str]) -> dict[str, Rewrite]:
        """The bug report and its lesson. Where the agent leaves a part out, flow says what it saw itself."""
        said = recipe.answer_in(product.attempt, BugReport) or BugReport(
            root_cause=product.attempt.reply.strip()[-500:]
        )
        tests = [path for path in files if is_test(path, self.change.tasks)]
        report = replace(
            said,
            symptom=said.symptom or "; ".join(fault.partition("\n")[0] for fault in self.faults),
            fix=said.fix or f"Changed {', '.join(files)}.",
            regression_test=said.regression_test or ", ".join(tests) or "The checks that failed.",
        )
        today = receipts.now()[:10]
        origin = f"{self.change.id}, {self.target.id}, {today}"
        return {
            self.change.path(BUG_REPORTS): lambda data: with_report(data, f"{self.target.id}, {today}", report),
            LESSONS: lambda data: with_lesson(data, report, origin=origin, files=files),
        }
