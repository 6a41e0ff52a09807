"""`batch-inline`: every open task in one call and one commit, with a proof and a receipt for each."""

from typing import Any

from msgspec.structs import replace

from dodo_flow.base.errors import WaitingError
from dodo_flow.documents.tasks.task import Task
from dodo_flow.engine.jobs.tasks import TaskJob
from dodo_flow.engine.session import Session
from dodo_flow.graph.inputs import ANSWERS, FEEDBACK_NOTES
from dodo_flow.graph.status.freshness import Assessment
from dodo_flow.graph.targets import BATCH, Target


class BatchJob(TaskJob):
    """The members, merged into one task. The first of them answers for it: questions and delays are shown there."""

    first_order = "This task is a batch of several. Build every one of them."

    def __init__(self, session: Session, assessment: Assessment, members: list[Target]) -> None:
        if waiting := next((each for each in members if assessment[each.id].status == "waiting"), None):
            raise WaitingError(f"It is built together with {waiting.id}, which is waiting", assessment[waiting.id].next)
        after = (name for each in members for name in each.after if not assessment.targets[name].task)
        merged = replace(members[0], id=BATCH, task=_merged(assessment, members), after=tuple(dict.fromkeys(after)))
        super().__init__(session, assessment, merged, members)
        self.summary = "; ".join(f"{task.id} {task.title}" for task in self.members)


def _merged(assessment: Assessment, members: list[Target]) -> Task:
    tasks = [each.task for each in members if each.task]
    texts = []
    for target, task in zip(members, tasks, strict=True):
        inputs = assessment.inputs(target)
        said = (inputs[name].text for name in (FEEDBACK_NOTES, ANSWERS) if name in inputs)
        texts.append("\n\n".join([f"Task {task.id}: {task.text}", f"It writes: {', '.join(task.writes)}", *said]))

    def union(key: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(item for task in tasks for item in getattr(task, key)))

    return Task(
        id="batch",
        text="\n\n".join(texts),
        covers=union("covers") if all(task.covers for task in tasks) else (),
        reads=union("reads"),
        writes=union("writes"),
        tests=tuple(path for task in tasks if task.red for path in task.tests),
        checks=union("checks"),
    )
