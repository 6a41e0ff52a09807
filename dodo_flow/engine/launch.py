"""Starts an agent's program in its workspace and sandbox, and says how that run ended."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from xxhash import xxh3_64_hexdigest

from dodo_flow.agents import programs
from dodo_flow.agents.adapter import Adapter, Job
from dodo_flow.agents.call import Request
from dodo_flow.base import patterns
from dodo_flow.base.commands import seconds
from dodo_flow.base.process import MAX_OUTPUT_BYTES, Finished, supervise
from dodo_flow.base.settings import Limits, Settings
from dodo_flow.workspace import sandbox


class Place(Protocol):
    """What a call needs to know of its workspace."""

    @property
    def top(self) -> Path: ...

    @property
    def readable(self) -> Sequence[Path]: ...


def launch(
    adapter: Adapter,
    prompt: str,
    place: Place,
    *,
    settings: Settings,
    timeout: float,
    cancel: threading.Event,
    listen: Callable[[str], bool],
) -> Finished:
    """Run the program to its end, after which `adapter.turn` has an outcome."""
    job, request = adapter.job, adapter.job.request
    own = adapter.environment() | job.agent.env
    argv, env = sandbox.confine(
        [*programs.command_of(job.agent, request.cwd), *adapter.arguments()],
        request.env | own,
        settings=settings,
        top=place.top,
        cwd=request.cwd,
        readable=[*place.readable, job.scratch, *_named_files(job)],
        logins=adapter.logins(),
        network=True,
        writable=bool(request.outputs),
        variables=[*own, *adapter.login_variables],
        home=job.home,
    )
    rewritten = (path for path in adapter.rewrites if not patterns.matches(path, request.outputs))
    with _put_back([request.cwd / path for path in rewritten]):
        finished = supervise(
            adapter.outside_sandbox(argv),
            cwd=request.cwd,
            env=env,
            stdin=adapter.phrase(prompt),
            cancel=cancel,
            timeout=timeout,
            silence=seconds(settings.limits.silence) if adapter.converses else None,
            listen=listen,
            in_bulk=not adapter.converses,
        )
    _settle_outcome(adapter, finished, settings.limits)
    return finished


def _named_files(job: Job) -> list[Path]:
    """Those that the agent's command names, such as a script outside the project."""
    return [Path(argument) for argument in job.agent.run[1:] if os.path.isabs(argument) and os.path.isfile(argument)]


def private_home(homes: Path, request: Request, session: str | None) -> Path:
    """One for each conversation, so that a writer can leave no settings behind for its reviewer."""
    home = homes / xxh3_64_hexdigest(f"{request.change}\n{request.target}\n{request.role}".encode())
    if session is None:
        shutil.rmtree(home, ignore_errors=True)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


@contextmanager
def _put_back(files: list[Path]) -> Iterator[None]:
    """Undo the program's own housekeeping, which would count as the agent leaving its boundary."""
    before = {file.resolve(): file.read_bytes() for file in files if file.is_file() and not file.is_symlink()}
    yield
    for file, content in before.items():
        # This runs outside the sandbox, so it follows no link that the agent made.
        if file.resolve() == file and file.is_file():
            file.write_bytes(content)


def _settle_outcome(adapter: Adapter, finished: Finished, limits: Limits) -> None:
    turn = adapter.turn
    if finished.overrun is None:
        adapter.conclude(finished)
    elif finished.overrun == "output":
        turn.outcome, turn.detail = "crash", f"it printed over {MAX_OUTPUT_BYTES >> 20} MiB"
    elif turn.outcome is not None:
        # It had said how the turn ended, and only failed to exit.
        return
    elif finished.overrun == "stopped":
        turn.outcome, turn.detail = "budget", "it spent its share of limits.usd or limits.tokens"
    elif finished.overrun == "silence":
        turn.outcome, turn.detail = "silence", f"it printed nothing for {limits.silence}"
    else:
        turn.outcome, turn.detail = "timeout", f"it ran for {limits.timeout}"
