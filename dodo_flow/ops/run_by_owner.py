"""`flow run CHANGE` while another run owns the repository: that owner is given the change."""

from collections.abc import Iterator, Sequence

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.project import Project
from dodo_flow.ops.client.connection import Client
from dodo_flow.ops.client.messages import RefusedError, Row
from dodo_flow.ops.client.waiting import wait
from dodo_flow.queue.episode import forget_used_up_attempts
from dodo_flow.queue.options import RunOptions
from dodo_flow.queue.state import ADMITTED
from dodo_flow.queue.worktree import Worktree
from dodo_flow.workspace.code_host import CodeHost


def willing_owner(project: Project, options: RunOptions) -> Client | None:
    """The owner that is running, unless these options ask for something that it was not started with."""
    if options != RunOptions(ending=options.ending, retry=options.retry, fetch=options.fetch):
        return None
    try:
        state = (client := Client.of(project.root)).state()
    except RefusedError:
        return None
    is_alike = state.root == str(project.root) and state.ending == options.ending_in(project)
    return client if is_alike else None


def run_by(client: Client, project: Project, changes: Sequence[str], options: RunOptions) -> Iterator[Row]:
    """Start the changes there, and yield each one's row once it is completed or parked."""
    state = client.state()
    for name in changes:
        if not (row := state.change(name)) or row.phase not in ADMITTED:
            _prepare(Worktree(project, name), project, options)
    client.control("mark", changes)
    client.control("start")
    for name in changes:
        told = wait(project, client, name)
        if told.change is None or told.outcome not in ("completed", "change_rejected", "change_requires_action"):
            raise FlowError(told.message)
        yield told.change


def _prepare(worktree: Worktree, project: Project, options: RunOptions) -> None:
    """Do what `--fetch` and `--retry` ask, since the owner keeps its own options."""
    repository = project.require_repository()
    if options.fetch:
        worktree.take_up(CodeHost(repository).remote, repository.head())
    if options.retry and worktree.exists:
        forget_used_up_attempts(worktree.project(), worktree.change)
