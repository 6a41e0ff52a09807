"""What jobs on other machines have spent. Their calls are in their own histories, and only the sums come back."""

from msgspec import Struct

from dodo_flow.store.local import LocalFolder


class JobSpending(Struct):
    change: str
    calls: int
    usd: float


def note_job(local: LocalFolder, job: str, spent: JobSpending) -> None:
    """Count the job once. One that ran here is first noted as spending nothing, since the history has its calls."""
    notes = local.notes("@project", "@jobs")
    if notes.get(JobSpending, job) is None:
        notes.put(spent, job)


def job_spendings(local: LocalFolder, change: str | None = None) -> list[JobSpending]:
    noted = local.notes("@project", "@jobs").all(JobSpending)
    return [each for each in noted if each.calls and change in (None, each.change)]
