"""Waiting for a change. An owner says when to look, and only git says that it is complete. No command is sent."""

import threading
import time
from collections.abc import Iterator
from typing import Any

from dodo_flow.base import process
from dodo_flow.base.errors import FlowError, suggest
from dodo_flow.graph.project import Project
from dodo_flow.ops.client.connection import Client
from dodo_flow.ops.client.messages import Envelope, RefusedError, Row, State, envelope_of
from dodo_flow.queue.outcomes import branch_of, changes_in, is_merged, outcome_in_git, tip_of
from dodo_flow.queue.state import COMPLETED, PARKED, Outcome
from dodo_flow.workspace.code_host import CodeHost

_REMOTE_SECONDS = 30


def proof_of_completion(project: Project, change: str, base: str) -> str | None:
    """The base's tip if the change is archived there, or else its branch's, if archived on that and pushed."""
    repository = project.require_repository()
    if is_merged(repository, change, base):
        return tip_of(repository, base)
    branch = f"refs/heads/{branch_of(project, change)}"
    if not (tip := tip_of(repository, branch)) or change not in changes_in(repository, tip)[1]:
        return None
    remote, environment = CodeHost(repository).remote, process.child_environment()
    argv = ["git", "ls-remote", "--", remote, branch]
    listed = process.supervise(
        argv, cwd=project.root, env=environment, timeout=_REMOTE_SECONDS, cancel=threading.Event()
    )
    if listed.exit_code or listed.overrun:
        raise FlowError(f"The remote '{remote}' cannot be asked for {branch}", listed.stderr.strip())
    return tip if tip in listed.stdout.split() else None


def wait(project: Project, client: Client, change: str, timeout: float | None = None) -> Envelope:
    watch = _Watch(project, client, change)
    # One deadline covers an owner that is silent and a remote that is slow alike.
    thread = threading.Thread(target=watch.run, daemon=True)
    started = time.monotonic()
    thread.start()
    thread.join(timeout and min(timeout, threading.TIMEOUT_MAX))
    if isinstance(watch.result, Exception):
        raise watch.result
    elapsed = f"{time.monotonic() - started:.1f} s"
    return watch.result or watch.told("timeout", f"After {elapsed}, still waiting for {watch.stage}.")


class _Watch:
    def __init__(self, project: Project, client: Client, change: str) -> None:
        self.result: Envelope | Exception | None = None
        self.stage = "the owner to answer"
        self._project = project
        self._client = client
        self._change = change
        self._state: State | None = None
        self._row: Row | None = None

    def run(self) -> None:
        try:
            self.result = self._until_released()
        except RefusedError as error:
            self.result = envelope_of(error)
        except FlowError as error:
            self.result = self.told("evidence_error", str(error))
        except Exception as error:
            self.result = error

    def told(self, outcome: Outcome, message: str, **facts: Any) -> Envelope:
        instance = self._state.instance if self._state else None
        return Envelope(
            outcome=outcome, message=message, instance=instance, changes=[self._change], change=self._row, **facts
        )

    def _until_released(self) -> Envelope:
        try:
            for row in self._rows():
                self._row = row or self._row
                if row is None or row.phase in COMPLETED:
                    return self._completed() or self._unproven(row)
                if row.phase in PARKED:
                    return self._completed() or self._parked(row)
                self.stage = f"'{self._change}', which is {row.phase}"
        except RefusedError as error:
            if error.envelope.outcome != "owner_not_running":
                raise
        return self._completed() or self._without_an_owner()

    def _rows(self) -> Iterator[Row | None]:
        """Yield the change's row at each update, or None where the owner neither knows the change nor is about to."""
        with self._client.updates() as updates:
            for update in updates:
                if update.state:
                    self._state = update.state
                    row = update.state.change(self._change)
                    if row or self._change not in self._project.reread().change_ids():
                        yield row
                elif update.change and update.change.id == self._change:
                    yield update.change
                elif update.gone == self._change:
                    yield None

    @property
    def _base(self) -> str:
        return self._state.base_ref if self._state else "HEAD"

    def _completed(self) -> Envelope | None:
        self.stage = "git to prove completion"
        commit = proof_of_completion(self._project, self._change, self._base)
        return self.told("completed", f"'{self._change}' is complete.", commit=commit) if commit else None

    def _unproven(self, row: Row | None) -> Envelope:
        if row:
            return self.told("evidence_error", f"'{self._change}' is said to be {row.phase}, but git does not show it.")
        known = self._project.reread().change_ids()
        return self.told("change_not_found", f"There is no change '{self._change}'. {suggest(self._change, known)}")

    def _parked(self, row: Row) -> Envelope:
        lines = [f"'{row.id}' is parked as {row.phase}: {row.reason}"]
        lines += [str(row.blocker)] if row.blocker else []
        return self.told("change_rejected" if row.phase == "rejected" else "change_requires_action", "\n".join(lines))

    def _without_an_owner(self) -> Envelope:
        found = outcome_in_git(self._project, self._change, self._base)
        if found is None and self._change not in self._project.reread().change_ids():
            return self._unproven(None)
        if found and found.phase in PARKED | COMPLETED:
            self._row = Row(id=self._change, phase=found.phase, reason=found.reason, blocker=found.blocker)
            return self._parked(self._row) if found.phase in PARKED else self._unproven(self._row)
        message = f"'{self._change}' is not complete, and no owner is running. Run: flow run {self._change}"
        return self.told("owner_not_running", message)
