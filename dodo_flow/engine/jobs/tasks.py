"""Building one task: test first, proven by its checks, reviewed, and landed as one commit."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from msgspec.structs import replace

from dodo_flow.base import patterns
from dodo_flow.base.events import EventKind
from dodo_flow.base.files import protocol
from dodo_flow.documents.tasks.task import Task
from dodo_flow.engine.checks import check_snapshot, failures
from dodo_flow.engine.jobs import deviations, recipe
from dodo_flow.engine.jobs.code import CodeJob
from dodo_flow.engine.jobs.lane_turn import LaneWish
from dodo_flow.engine.jobs.persons_work import PersonsWork
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import Product
from dodo_flow.engine.landing import commits, receipts
from dodo_flow.engine.landing.checkout import rewrite_files
from dodo_flow.engine.landing.messages import with_trailers
from dodo_flow.engine.proof.judge import Duties, Judgement
from dodo_flow.engine.proof.landed import landed_tasks, renewed_receipts, restamped
from dodo_flow.engine.proof.patch import Patch, whole
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.inputs import ANSWERS
from dodo_flow.graph.lane_order import concerns
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.proof_wording import demand
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import Target
from dodo_flow.store.lock import Evidence, Proof, Receipt
from dodo_flow.store.notes import Attempt
from dodo_flow.workspace import index
from dodo_flow.workspace.workspace import Workspace

_MOST_LANDED = 12
_DETAILS: dict[Proof | None, str] = {"checks": "its checks pass"}
_UNREVIEWED = "no test went from failing to passing for the new text, and no reviewer is set up to say that it is met"


class TaskJob(CodeJob):
    """`members` are the tasks that `target` stands for, where it is a batch."""

    first_order = "Build this task."
    commit_type = "feat"

    def __init__(
        self, session: Session, assessment: Assessment, target: Target, members: Sequence[Target] = ()
    ) -> None:
        self.first = members[0] if members else target
        super().__init__(session, assessment, Subject.of(assessment, target, shown_at=self.first))
        self.target = target
        self._is_always_reviewed = False
        assert target.task is not None
        self.members = {each.task: each for each in members or [target] if each.task}
        self.task = target.task
        self.previous = assessment.receipt(target)
        self.role = target.role
        self.lane = LaneWish("building", concerns(self.task))
        self.mode = "revise" if self.previous else "create"
        self.key = assessment.work_key(target)
        self.set_duties(self.task.writes, Duties(self.task.checks, list(self.members)))
        self.summary = f"{self.task.id} {self.task.title}"

    @property
    def entry(self) -> str:
        return self.assessment.key(self.first)

    def build(self, *, forced: bool, always_reviewed: bool) -> None:
        self._is_always_reviewed = always_reviewed
        if self.task.ticked and not self.previous and not forced and self._honour_tick():
            return
        with self.workspace() as workspace:
            if not forced and self._restore(workspace):
                return
            if self.is_manual and not recipe.has_work_in_hand(self):
                proven, vouched = (self.change.command(verb, self.shown_at) for verb in ("next", "accept"))
                raise self.left_to_a_person(
                    *("To have the work proven, do it in the workspace that this gives you: ", proven),
                    *("\nOr do it in your checkout and vouch for it, and flow only runs its checks: ", vouched),
                )
            recipe.run(self)

    def prove_persons_work(self) -> list[str]:
        """Record the task as done if its checks pass on the checkout. Otherwise return the failures."""
        tree, code_key = index.snapshot(self.session.repository)
        trials = check_snapshot(self.session, self.assessment, self.target, tree, code_key, with_reports=True)
        if not (failed := failures(trials)):
            work = PersonsWork(self.assessment, self.target, self.session.repository, tree)
            receipt = self._receipt(self.target, "checks, done by hand", [], work.files())
            receipt = replace(receipt, evidence=work.evidence(trials))
            if self.previous:
                receipt = replace(receipt, proof="accepted", by=self.session.committer)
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
        self.describe(prompt)
        # Programs make an agent read a file before it edits it, so to quote such a file would be to pay twice.
        edited = [path for path in self.task.reads if self.may_write(path)]
        prompt.quote_files(self.task.reads, self.session.repository.head(), only_named=edited)
        prompt.add_list("How flow will prove it", (f"Task {task.id}: {demand(task)}" for task in self.members))
        prompt.add("If no test has to change", protocol("unchanged-revision") if self.previous else "")
        self.add_rules(prompt)
        prompt.add("If you must deviate", protocol("deviations") if self.target.spec.deviations else "", shared=True)
        return prompt

    def describe(self, prompt: Prompt) -> None:
        super().describe(prompt)
        if self.previous:
            prompt.add_changes(self.assessment, self.target)
        prompt.add_context(self.target)
        prompt.add_list("Other tasks that have landed, and the files in which you will find their work", self._landed())

    def input_paths(self) -> list[str]:
        spec = self.target.spec
        lists = self.change.checklist_files if spec.checklist else []
        return list(
            dict.fromkeys([*lists, *([self.change.path(spec.source)] if spec.source else []), *super().input_paths()])
        )

    def handle_obstacles(self, attempt: Attempt) -> None:
        may_need_leave = self.target.spec.deviations and ANSWERS not in self.assessment.inputs(self.first)
        if may_need_leave and (unasked := deviations.structural(attempt)):
            self.hold_for_answer(f"May it make this change? {' '.join(unasked)}", ["yes", "no"])
        super().handle_obstacles(attempt)

    def saved_attempts(self) -> list[Attempt]:
        """Also a patch that waited for a person, who has since changed the task's contract entry."""
        held = self.assessment.withheld(self.first)
        has_work = held and held.entry != self.entry and self.session.project.local.content.get(held.patch)
        return [Attempt(held.patch, "")] if held and has_work else super().saved_attempts()

    def message(self, earned: Mapping[str, Receipt] | None = None, *, is_restored: bool = False) -> str:
        remark = " (restored)" if is_restored else " (revised)" if self.previous else ""
        message = commits.message_for(self.session, self.subject, self.summary, self.commit_type, remark)
        proofs = {name: receipt.proof for name, receipt in (earned or {}).items()}
        trailers = (each for task, member in self.members.items() for each in _trailers(task, proofs.get(member.id)))
        return with_trailers(message, trailers)

    def finish(self, workspace: Workspace, product: Product) -> None:
        self._refuse_idle_tasks(product)
        product = self.formatted(workspace, product)
        patch = self.patch_of(product)
        judgement = self.judged(workspace, product, patch)
        if self.previous and not patch.files and self.assessment[self.target.id].status == "fresh":
            # -B on a task whose text and code both stay as they were. What was shown of those still holds.
            judgement.shown[self.task.id].proof = self.previous.proof
        is_reviewed = self.reviewed(product, judgement, always=self._is_always_reviewed)
        stored = self.store_patch(product)
        logged = deviations.logged([*product.earlier, product.attempt] if self.target.spec.deviations else [])
        earned = {}
        for task, member in self.members.items():
            proof, person = judgement.shown[task.id].proof or "reviewed", ""
            if judgement.shown[task.id].proof is None and not is_reviewed:
                proof, person = "accepted", self.require_acceptance(product.attempt.patch, _UNREVIEWED)
            receipt = self._receipt(member, proof, *stored)
            evidence = self._evidence(task.id, judgement, patch)
            earned[member.id] = replace(receipt, evidence=evidence, by=person, findings=[*receipt.findings, *logged])
        self._land(workspace, product, self.message(earned), earned, renewed_receipts(self.session.assess(), patch))
        for task, member in self.members.items():
            self._announce("built", member, _DETAILS.get(earned[member.id].proof, earned[member.id].proof or ""))
            if earned[member.id].proof == "passed before and after":
                warning = f"warning: the checks of task {task.id} passed without its patch too, so they cannot fail"
                self.session.emit("note", member.id, warning)

    def _landed(self) -> list[str]:
        """Those that this task comes after, and the latest of the rest."""
        others = [each for each in landed_tasks(self.assessment) if each.task not in self.members]
        latest = {each.task.id for each in others[-_MOST_LANDED:]}
        shown = (each for each in others if each.task.id in latest or each.task.id in self.task.after)
        return [f"{each.task.id} {each.task.title[:120]}: {', '.join(each.files[:10])}" for each in shown]

    def _announce(self, kind: EventKind, member: Target, detail: str) -> None:
        assert member.task is not None
        self.session.emit(kind, member.id, f"{member.task.title} ({detail}{', in a batch' * (member != self.target)})")

    def _refuse_idle_tasks(self, product: Product) -> None:
        changed = [self.session.repository.to_project(each.path) for each in product.differences]
        if not changed and not self.previous:
            raise RejectedError("it changed no file")
        for task in self.members if len(self.members) > 1 else ():
            if not any(patterns.matches(path, task.writes) for path in changed):
                raise RejectedError(f"it changed no file of task {task.id}\nBuild every task of the batch.")

    def _evidence(self, task_id: str, judgement: Judgement, patch: Patch) -> Evidence | None:
        shown, earlier = judgement.shown[task_id], (self.previous and self.previous.evidence) or Evidence()
        own = (*shown.witnesses, *filter(patch.creates, shown.written))
        passed = (whole(test) for test in own if test.ending == "passed" and test.file)
        tests = restamped(earlier.tests, patch) | {test.id: patch.stamp(test) for test in passed}
        altered = list(dict.fromkeys([*earlier.altered, *judgement.evidence.altered]))
        evidence = replace(judgement.evidence, runner=shown.runner, tests=tests, altered=altered)
        return None if evidence == Evidence() else evidence

    def _honour_tick(self) -> bool:
        if failed := self.prove_persons_work():
            rewrite_files(self.session.project, receipts.in_checklist(self.change, {self.task.id: False}))
            self.session.emit("note", self.target.id, f"it was ticked, but {failed[0].splitlines()[0]}")
        return not failed

    def _restore(self, workspace: Workspace) -> bool:
        """Go back, or forward again, to an earlier result by its patches. Any trouble leaves it to the agent."""
        earlier = {member.id: self.assessment.earlier_results(member) for member in self.members.values()}
        found = {name: results[0].receipt for name, results in earlier.items() if results}
        if len(found) < len(earlier) or (self.previous and self.previous.lost):
            return False
        receipt, start = found[self.first.id], self.start(workspace)
        tree = self._retraced(start.tree, self.previous.patches if self.previous else [], receipt.patches)
        if tree is None or any(each.patches != receipt.patches for each in found.values()):
            return False
        product = Product(start, tree, self.session.repository.differences(start.tree, tree), Attempt("", ""), [])
        # A first patch may be a whole batch's, and other tasks' code is not this one's to take back or bring.
        shares_first = self.previous and self.previous.patches[:1] == receipt.patches[:1]
        paths = (self.session.repository.to_project(each.path) for each in product.differences)
        if not shares_first and not all(map(self.may_write, paths)):
            return False
        if product.differences:
            self.refuse_if_reverted(receipt, self.first)
        try:
            product, message = self.formatted(workspace, product), self.message(found, is_restored=True)
            self.require_passing_checks(workspace, product.tree, start.head)
            self._land(
                workspace, product, message, found, renewed_receipts(self.session.assess(), self.patch_of(product))
            )
        except RejectedError:
            return False
        for member in self.members.values():
            self._announce("restored", member, "these inputs were built before")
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

    def _receipt(self, member: Target, proof: Proof, patches: list[str], files: list[str]) -> Receipt:
        before = self.previous or Receipt()
        return Receipt(
            receipts.stamp_and_store(self.change, self.assessment.inputs(member)),
            proof=proof,
            patches=[*before.patches, *patches],
            files=sorted({*before.files, *files}),
            findings=before.findings,
        )

    def _land(
        self,
        workspace: Workspace,
        product: Product,
        message: str,
        earned: Mapping[str, Receipt],
        renewed: Mapping[str, Receipt],
    ) -> None:
        receipts.save_result(self.change, self.target, self.previous)
        ticks = receipts.in_checklist(self.change, {task.id: True for task in self.members})
        self.commit(workspace, product, message, receipts.in_lock(self.change, {**renewed, **earned}) | ticks)
        for member in self.members.values():
            receipts.save_result(self.change, member, earned[member.id])


def _trailers(task: Task, proof: Proof | None) -> Iterator[tuple[str, str]]:
    yield "Task", f"{task.id} {task.title}"
    yield from (("Covers", name) for name in task.covers)
    yield from (("Check", check.run) for check in task.checks)
    if proof:
        yield "Proof", proof


def record_without_code(session: Session, assessment: Assessment, target: Target, proof: Proof) -> None:
    """Commit the receipt and the tick of a `check` task that passed, or of a `manual` one that a person attests."""
    assert target.task is not None
    receipt = Receipt(receipts.stamp_and_store(assessment.change, assessment.inputs(target)), proof=proof)
    if proof == "attested":
        receipt = replace(receipt, by=session.committer, at=receipts.now())
    message = commits.message_for(session, target, f"{target.task.id} {target.task.title}")
    message = with_trailers(message, _trailers(target.task, proof))
    commits.commit(session, target, message, receipts.as_done(assessment.change, target, receipt))
    session.emit("built", target.id, f"{target.task.title} ({proof})")
