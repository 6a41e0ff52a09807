"""Tasks that prove code which exists: by tests that exist too, or by tests that the task writes."""

from msgspec.structs import replace

from dodo_flow.base.advice import Advice
from dodo_flow.base.errors import FlowError
from dodo_flow.engine.jobs.recipe import Product
from dodo_flow.engine.jobs.tasks import TaskJob
from dodo_flow.engine.landing import commits, receipts
from dodo_flow.engine.living.knock_out import KnockOut
from dodo_flow.engine.proof.judge import Judgement
from dodo_flow.engine.proof.patch import Patch, named
from dodo_flow.engine.proof.red_green import Showing
from dodo_flow.engine.proof.trials import Trials
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.graph.targets import Target
from dodo_flow.store.lock import Receipt
from dodo_flow.workspace.workspace import Workspace


def prove_found_tests(session: Session, assessment: Assessment, target: Target) -> None:
    """For a `check` task. A proof that does not hold is the plan's fault, so no agent is sent to the code."""
    change, task, head = assessment.change, target.task, session.repository.head()
    assert task is not None
    with session.workspace() as workspace:
        trials = Trials(session, Subject.of(assessment, target), workspace, head)
        try:
            evidence = KnockOut(task, session.repository, head, trials).evidence()
        except RejectedError as rejection:
            raise _unproven(assessment, target, rejection) from None
    receipt = Receipt(
        receipts.stamp_and_store(change, assessment.inputs(target)),
        proof="knocked out",
        evidence=evidence,
        files=sorted({*task.proves, *(named(test).file for test in evidence.tests)}),
    )
    message = commits.message_for(session, target, f"{task.id} {task.title}")
    commits.commit(session, target, message, receipts.as_done(change, target, receipt))
    session.emit("built", target.id, f"{task.title} ({receipt.proof})")


def _unproven(assessment: Assessment, target: Target, rejection: RejectedError) -> FlowError:
    why, _, output = "\n".join(rejection.problems).partition("\n")
    change, source = assessment.change, assessment.change.path(target.spec.source or "")
    advice = Advice("Correct its entry, then run: ", change.command("build"))
    if plan := next((each.id for each in assessment.targets.values() if source in each.outputs), None):
        revise = change.command(f"revise {plan}", f"{target.id} does not hold: {why}")
        advice = Advice(f"Correct its entry in {source}, or run: ", revise)
    return FlowError(f"The proof does not hold, as {why}", Advice(advice, f"\n{output}".rstrip()))


class TestWritingJob(TaskJob):
    """A `code` task that writes only tests. Those pass on HEAD, so knocking the code out stands for the red run."""

    __test__ = False
    first_order = "Write this task's tests. The code exists, and stays as it is."

    def judged(self, workspace: Workspace, product: Product, patch: Patch) -> Judgement:
        judgement = super().judged(workspace, product, patch)
        shown = judgement.shown[self.task.id]
        written = tuple(test.id for test in shown.written if test.ending == "passed")
        task = replace(self.task, tests=written or self.task.tests)
        trials = self.trials(workspace, product.start.head)
        evidence = KnockOut(task, self.session.repository, patch.tree, trials).evidence()
        witnesses = list(map(named, evidence.tests))
        judgement.shown[task.id] = Showing("knocked out", evidence.runner, witnesses, shown.written)
        return judgement

    def store_patch(self, product: Product) -> tuple[list[str], list[str]]:
        patches, files = super().store_patch(product)
        return patches, [*files, *self.task.proves]
