"""The debugging loop: a failed check or verdict goes to whoever `on_fail` names, and the fix is one commit."""

from xxhash import xxh3_128_hexdigest

from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError, WaitingError
from dodo_flow.engine import commits, receipts, recipe
from dodo_flow.engine.checks import failures, run_checks
from dodo_flow.engine.code import CodeJob, blocked_answer
from dodo_flow.engine.prompts import Prompt
from dodo_flow.engine.recipe import Product, RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.freshness import PLAN, Assessment
from dodo_flow.graph.targets import FIX_PREFIX, Target, commands_of
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Attempt
from dodo_flow.workspace.workspace import Workspace

_USUAL_TESTS = (
    "**/test",
    "**/tests",
    "**/__tests__",
    "**/test_*",
    "**/*_test.*",
    "**/*.test.*",
    "**/*.spec.*",
    "**/conftest.py",
)
_COMMAND_NOT_FOUND = "exited 127"


class MendJob(CodeJob):
    mode = "repair"

    def __init__(
        self, session: Session, assessment: Assessment, target: Target, faults: list[str], key: str
    ) -> None:
        super().__init__(session, assessment, target)
        self.faults = faults
        self.rounds = assessment.fix_rounds(target)
        self.role = target.on_fail.role if target.on_fail else ""
        self.key = xxh3_128_hexdigest(f"fix {key}".encode())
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
            recipe.run(self, workspace)

    def prompt(self) -> Prompt:
        prompt = Prompt(
            self.session.calls.role_prompt(self.role, self.change.tree), self.assessment, self.target
        )
        prompt.quote("What failed", "\n\n".join(self.faults))
        for path in self.target.outputs:
            prompt.quote(f"The report: {path}", self.change.tree.text(path) or "")
        if self.target.kind == "verdict":
            prompt.add(
                "Tests",
                "This fix is reviewed again, so where a finding is about a test, you may correct that test.",
            )
        prompt.add("About the project", self.change.project.config.context)
        prompt.add_list("The plan, to read as you need", self.input_paths())
        self.add_rules(prompt)
        return prompt

    def input_paths(self) -> list[str]:
        documents = (target for target in self.assessment.targets.values() if target.kind == "document")
        return [
            path
            for target in documents
            for pattern in target.outputs
            for path in self.change.tree.glob(pattern)
        ]

    def hear_out(self, attempt: Attempt) -> None:
        if answer := blocked_answer(attempt):
            retry = self.assessment.command("build -B", self.target.id)
            needs = f" (it asks for {', '.join(answer.paths)})" if answer.paths else ""
            raise WaitingError(
                f"The {self.role} is blocked: {answer.reason}{needs}",
                f"Mend it yourself, or try again: {retry}",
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
        self.commit(workspace, product, message, receipts.in_lock(self.change, {name: receipt}))
        self.session.emit("built", self.target.id, f"a fix, in {', '.join(files)}")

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
        tests = [*_USUAL_TESTS, *(path for task in self.change.tasks for path in task.tests)]
        existing = (
            self.session.repository.to_project(each.path) for each in product.differences if each.before
        )
        if altered := [path for path in existing if patterns.matches(path, tests)]:
            raise RejectedError(f"it altered existing tests: {', '.join(altered)}")

    def builds_on(self, rejected: Attempt) -> bool:
        return not rejected.problems[0].startswith("it altered existing tests")

    def _left_as_it_is(self, why: str) -> FlowError:
        return FlowError(
            why, "\n".join([f"Mend this, then run: {self.assessment.command('build')}", *self.faults])
        )
