"""Starts an agent's program in its workspace and sandbox, and says how that run ended."""

import os
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Protocol

from xxhash import xxh3_64_hexdigest

from dodo_flow.agents import programs
from dodo_flow.agents.adapter import Adapter, Invocation
from dodo_flow.agents.call import Request
from dodo_flow.base import patterns
from dodo_flow.base.commands import seconds
from dodo_flow.base.process import MAX_OUTPUT_BYTES, Finished, supervise
from dodo_flow.base.settings.shape import Limits, Settings
from dodo_flow.calls.logins import lent
from dodo_flow.calls.overlay import laid_over
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.sandbox import sandbox
from dodo_flow.workspace.sandbox.view import Mount


class Place(Protocol):
    """What a call needs to know of its workspace."""

    @property
    def top(self) -> Path: ...

    @property
    def readable(self) -> Sequence[Path]: ...

    @property
    def repository(self) -> Repository: ...


def launch(
    adapter: Adapter,
    prompt: str,
    *,
    settings: Settings,
    timeout: float,
    cancel: threading.Event,
    listen: Callable[[str], bool],
) -> Finished:
    """Run the program to its end, after which `adapter.turn` has an outcome."""
    job, request = adapter.job, adapter.job.request
    own = adapter.environment() | job.agent.env
    own_files = [Mount(source, place) for place, source in adapter.home_files().items()]
    own_files += _blanked(adapter) if job.sandboxed else []
    argv, env = sandbox.confine(
        [*programs.command_of(job.agent, request.cwd), *adapter.arguments()],
        {name: value for name, value in (request.env | own).items() if name not in adapter.misleading_variables()},
        settings=settings,
        top=job.site.top,
        cwd=request.cwd,
        readable=[*job.site.readable, job.scratch, *_named_files(job)],
        own_files=own_files,
        network=True,
        writable=bool(request.outputs),
        variables=[*own, *adapter.login_variables],
        home=job.home,
    )
    # The program's own housekeeping is undone, since it would count as the agent leaving its boundary.
    rewritten: dict[Path, bytes | Path] = {
        file: file for name in adapter.rewrites if (file := request.cwd / name).is_file()
    }

    def is_output(file: Path) -> bool:
        return patterns.matches(os.path.relpath(file, request.cwd), request.outputs)

    with laid_over(rewritten | adapter.workspace_files(), is_output), _login(adapter, cancel) as let_the_next_start:
        is_starting = True

        def hear(line: str) -> bool:
            nonlocal is_starting
            may_go_on = listen(line)
            if is_starting and adapter.turn.worked:
                is_starting = False
                let_the_next_start()
            return may_go_on

        finished = supervise(
            adapter.outside_sandbox(argv),
            cwd=request.cwd,
            env=env,
            stdin=adapter.phrase(prompt),
            cancel=cancel,
            timeout=timeout,
            silence=seconds(settings.limits.silence) if adapter.converses else None,
            listen=hear,
            in_bulk=not adapter.converses,
        )
    _settle_outcome(adapter, finished, settings.limits)
    return finished


def _login(adapter: Adapter, cancel: threading.Event) -> AbstractContextManager[Callable[[], None]]:
    home, usual = adapter.job.home, adapter.login_file
    if home and usual and (file := adapter.job.site.in_home(usual)).is_file():
        return lent(file, home.resolve() / usual, cancel)
    return nullcontext(lambda: None)


def _blanked(adapter: Adapter) -> list[Mount]:
    """An empty file or folder over each that is hidden, of those that the sandbox would show."""
    job = adapter.job
    file, folder = job.scratch / "empty-file", job.scratch / "empty-folder"
    file.touch()
    folder.mkdir()
    hidden = {path.resolve() for path in adapter.hidden_paths() if path.exists()}
    outermost = (path for path in hidden if hidden.isdisjoint(path.parents))
    shown = (path for path in outermost if any(map(path.is_relative_to, (job.site.top, *job.site.readable))))
    return [Mount(folder if path.is_dir() else file, path) for path in shown]


def _named_files(job: Invocation) -> list[Path]:
    """Those that the agent's command names, such as a script outside the project."""
    return [Path(argument) for argument in job.agent.run[1:] if os.path.isabs(argument) and os.path.isfile(argument)]


def private_home(homes: Path, request: Request, session: str | None) -> Path:
    """One for each conversation, so that a writer can leave no settings behind for its reviewer."""
    whose = (request.lane, str(request.cwd)) if request.lane else (request.target, request.role)
    home = homes / xxh3_64_hexdigest(os.fsencode("\n".join((request.change, *whose))))
    if session is None:
        shutil.rmtree(home, ignore_errors=True)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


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
