"""The debugging loop: a failed check or verdict goes to whoever `on_fail` names, and the fix is one commit."""

from msgspec.structs import replace

from dodo_flow.base.errors import FlowError, WaitingError
from dodo_flow.base.layout import BUG_REPORTS, LESSONS
from dodo_flow.documents.lessons import BugReport, with_lesson, with_report
from dodo_flow.documents.task import is_test
from dodo_flow.engine import commits, receipts, recipe
from dodo_flow.engine.checks import failures, run_checks
from dodo_flow.engine.code import BlockedAnswer, CodeJob
from dodo_flow.engine.landing import Rewrite
from dodo_flow.engine.prompts import Prompt, protocol
from dodo_flow.engine.recipe import HeldError, Product, RejectedError, UsedUpError
from dodo_flow.engine.session import Session
from dodo_flow.graph.freshness import PLAN, Assessment
from dodo_flow.graph.targets import FIX_PREFIX, Target, commands_of
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Attempt
from dodo_flow.workspace.workspace import Workspace

_COMMAND_NOT_FOUND = "exited 127"


class MendJob(CodeJob):
    mode = "repair"

    def __init__(self, session: Session, assessment: Assessment, target: Target, faults: list[str]) -> None:
        super().__init__(session, assessment, target)
        self.faults = faults
        self.rounds = assessment.fix_rounds(target)
        self.role = target.on_fail.role if target.on_fail else ""
        self.key = assessment.fix_key(target)
        self.bound(
            [path for task in self.change.tasks if task.kind == "code" for path in task.writes],
            commands_of(self.change, target),
        )

    def build(self, *, forced: bool) -> None:
        self.rounds = 0 if forced else self.rounds
        if not self.role or not self.writes:
            raise self._left_as_it_is("It fails")
        if all(fault.partition("\n")[0].endswith(_COMMAND_NOT_FOUND) for fault in self.faults):
            raise self._left_as_it_is("A command was not found, which no agent can mend")
        if self.is_manual:
            then = self.assessment.command("build")
            if self.target.kind == "verdict":
                then = f'{self.assessment.command("revise", self.target.id)} "what you did"'
            raise self.left_to_a_person(f"Mend it in your checkout, then run: {then}")
        with self.session.workspace() as workspace:
            if self.target.kind != "verdict":
                self._refuse_unless_committed_code_fails(workspace)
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
        if self.target.kind == "verdict":
            prompt.add(
                "Tests", "This fix is reviewed again, so where a finding is about a test, you may correct that test."
            )
        prompt.add_instructions()
        prompt.add_list("The plan, to read as you need", self.input_paths())
        self.add_rules(prompt)
        prompt.add("Your report", protocol("bug-report"))
        return prompt

    def input_paths(self) -> list[str]:
        documents = (target for target in self.assessment.targets.values() if target.kind == "document")
        return [path for target in documents for pattern in target.outputs for path in self.change.tree.glob(pattern)]

    def hear_out(self, attempt: Attempt) -> None:
        super().hear_out(attempt)
        if answer := recipe.answer_in(attempt, BlockedAnswer):
            retry = self.assessment.command("build -B", self.target.id)
            needs = f" (it asks for {', '.join(answer.paths)})" if answer.paths else ""
            raise WaitingError(
                f"The {self.role} is blocked: {answer.reason}{needs}", f"Mend it yourself, or try again: {retry}"
            )

    def finish(self, workspace: Workspace, product: Product) -> None:
        if not product.differences:
            raise RejectedError("it changed no file")
        if self.target.kind != "verdict":
            self._refuse_altered_tests(product)
        product, message = self.through_hooks(workspace, product, f"fix what {self.target.id} found")
        self.prove(workspace, product.tree, product.start.head)
        name = FIX_PREFIX + self.target.id
        before = self.change.receipts.get(name, Receipt())
        patches, files = self.store_patch(product)
        receipt = Receipt(
            {PLAN: self.assessment.key(self.target, without=FIX_PREFIX)},
            patches=[*before.patches, *patches],
            files=sorted({*before.files, *files}),
            rounds=self.rounds + 1,
        )
        self.commit(
            workspace, product, message, receipts.in_lock(self.change, {name: receipt}) | self._reported(product, files)
        )
        self.session.emit("built", self.target.id, f"a fix, in {', '.join(files)}")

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

    def _refuse_unless_committed_code_fails(self, workspace: Workspace) -> None:
        """The agent sees HEAD, so it cannot mend what only the user's uncommitted work breaks."""
        commits.refuse_if_in_the_way(self.session, [])
        head = self.session.repository.head()
        workspace.load(head, head=head)
        if not failures(run_checks(self.session, self.target, workspace, self.checks)):
            raise self._left_as_it_is(
                "It fails on your checkout but passes on HEAD, so the cause is uncommitted work, or chance"
            )

    def _refuse_altered_tests(self, product: Product) -> None:
        existing = (self.session.repository.to_project(each.path) for each in product.differences if each.before)
        if altered := [path for path in existing if is_test(path, self.change.tasks)]:
            raise RejectedError(f"it altered existing tests: {', '.join(altered)}")

    def builds_on(self, rejected: Attempt) -> bool:
        return not rejected.problems[0].startswith("it altered existing tests")

    def _left_as_it_is(self, why: str) -> FlowError:
        return FlowError(why, "\n".join([f"Mend this, then run: {self.assessment.command('build')}", *self.faults]))
