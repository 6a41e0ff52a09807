"""Building one task: test first, proven by its checks, reviewed, and landed as one commit."""

from itertools import takewhile

from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.events import EventKind
from dodo_flow.documents.task import is_protected
from dodo_flow.engine import commits, deviations, receipts, recipe
from dodo_flow.engine.checks import check_checkout, failures, run_checks
from dodo_flow.engine.code import BlockedAnswer, CodeJob
from dodo_flow.engine.landing import Rewrite, rewrite_files
from dodo_flow.engine.prompts import Prompt, protocol
from dodo_flow.engine.recipe import HeldError, Product, RejectedError
from dodo_flow.engine.reviews import PatchReview
from dodo_flow.engine.session import Session
from dodo_flow.graph.fingerprints import stamps
from dodo_flow.graph.freshness import Assessment
from dodo_flow.graph.inputs import ANSWERS, TASK_ENTRY, changed_inputs
from dodo_flow.graph.modes import execution_mode
from dodo_flow.graph.targets import Target
from dodo_flow.store.lock import Proof, Receipt
from dodo_flow.store.notes import Attempt, Blocked, Built
from dodo_flow.workspace import index
from dodo_flow.workspace.workspace import Workspace


class TaskJob(CodeJob):
    first_order = "Build this task."

    def __init__(self, session: Session, assessment: Assessment, target: Target) -> None:
        super().__init__(session, assessment, target)
        assert target.task is not None
        self.task = target.task
        self.previous = assessment.receipt(target)
        self.role = target.role
        self.mode = "revise" if self.previous else "create"
        self.key = assessment.work_key(target)
        self.bound(self.task.writes, self.task.checks)
        self.summary = f"{self.task.id} {self.task.title}" + (" (revised)" if self.previous else "")

    def build(self, *, forced: bool) -> None:
        if self.task.ticked and not self.previous and not forced and self._honour_tick():
            return
        with self.session.workspace() as workspace:
            if not forced and self._restore(workspace):
                return
            if self.is_manual and not recipe.has_work_in_hand(self):
                done = self.assessment.command("accept", self.target.id)
                raise self.left_to_a_person(f"Make the change in your checkout, then have it checked: {done}")
            recipe.run(self, workspace)

    def prove_persons_work(self) -> list[str]:
        """Record the task as done if its checks pass on the checkout. Otherwise return the failures."""
        run = check_checkout(self.session, self.assessment, self.target)
        if not (failed := failures(run)):
            receipt = self._receipt("checks, done by hand", [], [])
            rewrite_files(self.session.project, receipts.as_done(self.change, self.target, receipt))
            self.session.emit("built", self.target.id, f"done by hand, and its checks pass{self.left_to_commit()}")
        return failed

    def left_to_commit(self) -> str:
        """The end of a sentence on a person's own code, which flow never commits though it does the receipt."""
        repository = self.session.repository
        paths = sorted(filter(self.may_write, map(repository.to_project, repository.uncommitted())))
        return f". Commit {', '.join(paths[:10])}{' and the rest' * (len(paths) > 10)} yourself" if paths else ""

    def prompt(self) -> Prompt:
        prompt = self.new_prompt()
        prompt.add("The job", protocol("revise") if self.previous else self.first_order)
        prompt.add_instructions()
        prompt.add_inputs()
        if self.previous:
            prompt.add_changes()
        prompt.add_list("Read first", self.task.reads)
        prompt.add_context()
        self.add_rules(prompt)
        prompt.add("If you must deviate", protocol("deviations") if self.target.spec.deviations else "")
        return prompt

    def input_paths(self) -> list[str]:
        documents = [self.target.spec.checklist, self.target.spec.source]
        return list(dict.fromkeys([*(self.change.path(each) for each in documents if each), *super().input_paths()]))

    def hear_out(self, attempt: Attempt) -> None:
        super().hear_out(attempt)
        may_need_leave = self.target.spec.deviations and ANSWERS not in self.assessment.inputs(self.answers_for)
        if may_need_leave and (unasked := deviations.structural(attempt)):
            self.hold_for_answer(f"May it make this change? {' '.join(unasked)}", ["yes", "no"])
        if answer := recipe.answer_in(attempt, BlockedAnswer):
            allowed = (path for path in answer.paths if not path.startswith("/") and not patterns.leaves_project(path))
            wanted = [path for path in allowed if not is_protected(path) and not patterns.matches(path, self.boundary)]
            blocked = Blocked(answer.reason, wanted, attempt.patch, self.assessment.key(self.answers_for))
            self.change.notes(self.answers_for.id).put(
                blocked, self.assessment.key(self.answers_for, without=TASK_ENTRY)
            )
            raise HeldError

    def head_start(self) -> list[Attempt]:
        """The patch that an agent left when it asked for wider paths, now that it has them."""
        blocked = self.assessment.blocked(self.answers_for)
        granted = blocked and blocked.paths and all(patterns.matches(path, self.boundary) for path in blocked.paths)
        return [Attempt(blocked.patch, "")] if blocked and granted else []

    def finish(self, workspace: Workspace, product: Product) -> None:
        if not product.differences and not self.previous:
            raise RejectedError("it changed no file")
        product, message = self.through_hooks(workspace, product, self.summary)
        self.prove(workspace, product.tree, product.start.head)
        proof: Proof = "red, then green" if self._saw_red(workspace, product) else "checks"
        self._review(workspace, product)
        receipt = self._receipt(proof, *self.store_patch(product))
        logged = deviations.logged([*product.earlier, product.attempt] if self.target.spec.deviations else [])
        self._land(workspace, product, message, replace(receipt, findings=[*receipt.findings, *logged]))
        self.announce("built", "its checks pass" if proof == "checks" else proof)

    def recorded(self, receipt: Receipt) -> dict[str, Rewrite]:
        return receipts.as_done(self.change, self.target, receipt)

    def announce(self, kind: EventKind, detail: str) -> None:
        self.session.emit(kind, self.target.id, f"{self.task.title} ({detail})")

    def _honour_tick(self) -> bool:
        if failed := self.prove_persons_work():
            rewrite_files(self.session.project, receipts.in_checklist(self.change, {self.task.id: False}))
            self.session.emit("note", self.target.id, f"it was ticked, but {failed[0].splitlines()[0]}")
        return not failed

    def _saw_red(self, workspace: Workspace, product: Product) -> bool:
        repository = self.session.repository
        tests = {
            each.path: each.after
            for each in product.differences
            if patterns.matches(repository.to_project(each.path), self.task.tests)
        }
        if self.previous or not self.task.red or len(tests) in (0, len(product.differences)):
            return False
        workspace.load(index.tree_with(repository, product.start.tree, tests), head=product.start.head, provision=False)
        if not failures(run_checks(self.session, self.target, workspace, self.checks)):
            raise RejectedError("the checks pass with the tests alone, so the tests do not prove the code")
        return True

    def _review(self, workspace: Workspace, product: Product) -> None:
        if self.target.spec.reviewer and execution_mode(self.change, self.session.asked_mode).mode == "sdd":
            review = PatchReview(self, self.target.spec.reviewer, product)
            # A person who reviews does so once, on the whole change.
            if not review.is_manual and not (verdict := recipe.run(review, workspace)).passes:
                raise RejectedError(*(f"the reviewer found: {each}" for each in verdict.lines or ["it gave no reason"]))

    def _restore(self, workspace: Workspace) -> bool:
        """Go back, or forward again, to an earlier result by its patches. Any trouble leaves it to the agent."""
        inputs = self.assessment.inputs(self.target)
        results = receipts.results_for(self.change, self.target, stamps(inputs))
        built = (each.receipt for each in results.all(Built) if not changed_inputs(each.receipt.inputs, inputs))
        if (receipt := next(built, None)) is None or (self.previous and self.previous.lost):
            return False
        start = self.start(workspace)
        if (
            tree := self._retraced(start.tree, self.previous.patches if self.previous else [], receipt.patches)
        ) is None:
            return False
        product = Product(start, tree, self.session.repository.differences(start.tree, tree), Attempt("", ""), [])
        # A first patch may be a whole batch's, and other tasks' code is not this one's to take back or bring.
        shares_first = self.previous and self.previous.patches[:1] == receipt.patches[:1]
        paths = (self.session.repository.to_project(each.path) for each in product.differences)
        if not shares_first and not all(map(self.may_write, paths)):
            return False
        try:
            product, message = self.through_hooks(
                workspace, product, self.summary.removesuffix(" (revised)") + " (restored)"
            )
            self.prove(workspace, product.tree, start.head)
            self._land(workspace, product, message, receipt)
        except RejectedError:
            return False
        self.announce("restored", "these inputs were built before")
        return True

    def _retraced(self, tree: str, applied: list[str], wanted: list[str]) -> str | None:
        shared = len(list(takewhile(bool, map(str.__eq__, applied, wanted))))
        steps = [*((key, True) for key in reversed(applied[shared:])), *((key, False) for key in wanted[shared:])]
        for key, reverse in steps:
            patch = self.session.project.local.content.get(key)
            if patch is None or not (following := index.patched(self.session.repository, tree, patch, reverse=reverse)):
                return None
            tree = following
        return tree

    def _receipt(self, proof: Proof, patches: list[str], files: list[str]) -> Receipt:
        before = self.previous or Receipt()
        return Receipt(
            receipts.kept(self.change, self.assessment.inputs(self.target)),
            proof=before.proof if before.proof == "red, then green" and proof == "checks" else proof,
            patches=[*before.patches, *patches],
            files=sorted({*before.files, *files}),
            findings=before.findings,
        )

    def _land(self, workspace: Workspace, product: Product, message: str, receipt: Receipt) -> None:
        receipts.remember(self.change, self.target, self.previous)
        self.commit(workspace, product, message, self.recorded(receipt))
        receipts.remember(self.change, self.target, receipt)


def record_without_code(session: Session, assessment: Assessment, target: Target, proof: Proof) -> None:
    """Commit the receipt and the tick of a `check` task that passed, or of a `manual` one that a person attests."""
    assert target.task is not None
    receipt = Receipt(receipts.kept(assessment.change, assessment.inputs(target)), proof=proof)
    if proof == "attested":
        receipt = replace(receipt, by=session.committer, at=receipts.now())
    message = commits.message_for(session, target, f"{target.task.id} {target.task.title}")
    commits.commit(session, target, message, receipts.as_done(assessment.change, target, receipt))
    session.emit("built", target.id, f"{target.task.title} ({proof})")
