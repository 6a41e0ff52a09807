"""Jobs on Dask. It places them and replaces lost workers; what they make comes back through git."""

import contextlib
import threading
import uuid
from pathlib import Path
from typing import Any

import msgspec

from dodo_flow.base import extras, mutex
from dodo_flow.base.errors import CancelledError, FlowError, UsageError
from dodo_flow.base.events import Event, Listener
from dodo_flow.base.secrets import redact
from dodo_flow.base.user_folders import cache_folder
from dodo_flow.graph.project import Project
from dodo_flow.queue import outcomes
from dodo_flow.queue.ledger import Amount, Ledger
from dodo_flow.queue.options import RunOptions
from dodo_flow.queue.outcomes import RunOutcome
from dodo_flow.queue.remote.spending import count_job
from dodo_flow.queue.worktree import Worktree
from dodo_flow.queue.worktree_build import passed_on, run_flow
from dodo_flow.workspace.code_host import CodeHost
from dodo_flow.workspace.git import GitProgram

_POLL_SECONDS = 0.2
_CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, project: Project, options: RunOptions, ledger: Ledger, listener: Listener) -> None:
        extras.require("dask")
        from distributed import Client

        self._repository = project.require_repository()
        self._host = CodeHost(self._repository)
        url = self._repository.git.line("remote", "get-url", self._host.remote)
        self._url = str(path.resolve()) if (path := self._repository.top / url).exists() else url
        self._project = project
        self._listener = listener
        self._options = options
        self._ledger = ledger
        self._topic = f"flow-{uuid.uuid4().hex}"
        try:
            self._client: Any = Client(options.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"No Dask scheduler answers at {options.scheduler} ({error})", "Check the address."
            ) from None
        self._client.subscribe_topic(self._topic, lambda told: listener(msgspec.json.decode(told[1], type=Event)))

    def close(self) -> None:
        self._client.close()

    def build(self, worktree: Worktree, cancel: threading.Event) -> tuple[Amount, RunOutcome]:
        """Run the change's job, and return what it spent and how it ended. A silent job keeps its whole share."""
        repository, change = self._repository, worktree.change
        self._host.push(worktree.tip, worktree.branch)
        share = self._ledger.lend()
        arguments = ["dodo_flow", "run", "--job", "--jobs=1", f"--calls={share.calls}", f"--usd={share.usd}", "--json"]
        arguments += [f"--end={self._options.ending}"] if self._options.ending else []
        arguments += [*passed_on(self._options), *(["--retry"] if self._options.retry else []), "--", change]
        future = self._client.submit(
            work, self._url, worktree.branch, repository.prefix, arguments, self._topic, key=f"{change}-{uuid.uuid4()}"
        )
        if not self._client.nthreads():
            self._listener(
                Event("note", change, "job", f"it waits for a worker, as {self._options.scheduler} has none")
            )
        while not future.done():
            if cancel.wait(_POLL_SECONDS):
                future.cancel()
                raise CancelledError
        try:
            complaint = future.result()
        except Exception as error:
            complaint = f"{type(error).__name__}: {error}"
        worktree.take_up(self._host.remote, worktree.tip)
        if complaint or (outcome := outcomes.recorded(repository, change, worktree.tip)) is None:
            raise FlowError("Its job failed", redact(complaint))
        self._ledger.take_back(share, spent := Amount(outcome.calls, outcome.usd))
        count_job(self._project, change, spent.calls, spent.usd)
        return spent, outcome


def work(url: str, branch: str, prefix: str, arguments: list[str], topic: str) -> str:
    """Run a job on a worker. Return what went wrong, or "" if the job got as far as pushing its outcome.

    The clone stays in the worker's cache, so a job that is run again on that machine repeats no finished call.
    """
    from distributed import get_worker

    worker: Any = get_worker()
    task, cancel = worker.state.tasks[worker.get_current_task()], threading.Event()

    def watch() -> None:
        # Dask cannot interrupt a task. It only marks one that nobody waits for, as when the owner is killed.
        while not cancel.wait(_POLL_SECONDS):
            if task.state == "cancelled":
                cancel.set()

    threading.Thread(target=watch, daemon=True).start()
    clone = cache_folder(Path(url, branch)) / "clone"
    try:
        with mutex.held(clone.with_suffix(".lock")):
            _update(clone, url, branch)
            done = run_flow(
                arguments, clone / prefix, cancel, lambda event: worker.log_event(topic, msgspec.json.encode(event))
            )
    except FlowError as error:
        return str(error)
    finally:
        cancel.set()
    return done.stderr.strip() if done.exit_code else ""


def _update(clone: Path, url: str, branch: str) -> None:
    clone.mkdir(exist_ok=True, mode=0o700)
    git = GitProgram(clone)
    git("init", "--quiet")
    with contextlib.suppress(FlowError):
        git("remote", "add", "--", "origin", url)
    git("fetch", "--quiet", "--no-tags", "origin", f"refs/heads/{branch}")
    git("checkout", "--quiet", "--force", "--detach", "FETCH_HEAD")
