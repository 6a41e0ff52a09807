"""`flow run CHANGE` while another run owns the repository: that owner is given the change."""

import contextlib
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
    resting = {row.id: row for row in state.changes if row.phase not in ADMITTED | {"merged"}}
    if wanted := [
        name for name in changes if name in resting or (name in project.change_ids() and not state.change(name))
    ]:
        for name in wanted:
            _prepare(Worktree(project, name), project, options)
        _start_only(client, wanted, others=[name for name, row in resting.items() if row.marked and name not in wanted])
    for name in changes:
        told = wait(project, client, name)
        if told.outcome not in ("completed", "change_rejected", "change_requires_action"):
            raise FlowError(told.message)
        yield told.change or Row(id=name, phase="merged")


def _start_only(client: Client, changes: list[str], others: list[str]) -> None:
    """Start these, and none of the others that are marked, since a start takes every marked change."""
    with contextlib.ExitStack() as stack:
        if others:
            client.control("unmark", others)
            stack.callback(client.control, "mark", others)
        client.control("mark", changes)
        client.control("start")


def _prepare(worktree: Worktree, project: Project, options: RunOptions) -> None:
    """Do what `--fetch` and `--retry` ask, since the owner keeps its own options."""
    repository = project.require_repository()
    if options.fetch:
        worktree.take_up(CodeHost(repository).remote, repository.head())
    if options.retry and worktree.exists:
        forget_used_up_attempts(worktree.project(), worktree.change)
