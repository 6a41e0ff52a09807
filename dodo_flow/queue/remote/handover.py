"""A job's outcome going to and from a remote. Receipts are in its branch, so nothing else has to travel."""

from dodo_flow.engine.shipping.branches import root_suffix
from dodo_flow.queue.outcomes import RECORDS, record_ref
from dodo_flow.workspace.code_host import CodeHost
from dodo_flow.workspace.git import Repository


def push_outcome(repository: Repository, change: str) -> None:
    """Push the change's outcome by force: the ref is flow's own, and each outcome replaces the last."""
    ref = record_ref(repository, change)
    repository.git("push", "--quiet", "--", CodeHost(repository).remote, f"+{ref}:{ref}", terminal=True)


def handed_over(repository: Repository) -> set[str]:
    """The changes of which a job has pushed an outcome."""
    listed = repository.git("ls-remote", "--", CodeHost(repository).remote, f"{RECORDS}/*", terminal=True).decode()
    names, suffix = (row.partition(f"{RECORDS}/")[2] for row in listed.splitlines()), root_suffix(repository)
    return {name.removesuffix(suffix) for name in names if name.endswith(suffix)}
