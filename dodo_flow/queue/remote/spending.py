"""Counting what a job has spent on another machine, so that `flow cost` has it."""

from dodo_flow.graph.project import Project
from dodo_flow.queue.outcomes import record_ref, tip_of
from dodo_flow.store.remote_spending import JobSpending, note_job


def count_job(project: Project, change: str, calls: int = 0, usd: float = 0) -> None:
    """The job is the one whose outcome is now on record for the change."""
    repository = project.require_repository()
    job = tip_of(repository, record_ref(repository, change))
    note_job(project.local, job, JobSpending(change, calls, usd))
