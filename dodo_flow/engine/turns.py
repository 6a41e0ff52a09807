"""One run of an agent's program: admitted by the budget, confined, watched as it works, and recorded."""

import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from dodo_flow.agents import programs
from dodo_flow.agents.adapter import Adapter, Job
from dodo_flow.agents.call import Request, Turn, Usage
from dodo_flow.agents.choice import Agent
from dodo_flow.base.commands import seconds
from dodo_flow.base.errors import CancelledError
from dodo_flow.base.process import MAX_OUTPUT_BYTES, Finished, supervise
from dodo_flow.base.secrets import redact
from dodo_flow.base.settings import Settings
from dodo_flow.engine import budget
from dodo_flow.store.history import Call, History, Transcript
from dodo_flow.workspace import sandbox

_NOT_FOUND = 127
_TURNED_AWAY = ("rate_limit", "overload", "login")
_BUDGET_POLL_SECONDS = 0.25


class Place(Protocol):
    """What a call needs to know of its workspace."""

    @property
    def top(self) -> Path: ...

    @property
    def readable(self) -> Sequence[Path]: ...


class Message(Struct, kw_only=True):
    """What is said to which agent. `vet` may find fault with a turn before it is recorded."""

    request: Request
    place: Place
    agent: Agent
    prompt: str
    session: str | None
    deadline: float
    vet: Callable[[Turn], None]


class Turns:
    def __init__(self, settings: Settings, history: History, cancel: threading.Event, watching: bool) -> None:
        self._settings = settings
        self._history = history
        self._cancel = cancel
        self._watching = watching
        self._sandboxed = settings.confinement.use != "none"
        self.calls: list[Call] = []
        """Those of this run."""

    def take(self, message: Message) -> Turn:
        sandbox.require(self._settings.confinement)
        prompt = redact(message.prompt, message.agent.env)
        call = self._admit(message, prompt)
        self.calls.append(call)
        lines: list[str] = []
        finished = None
        with tempfile.TemporaryDirectory(prefix="flow-") as scratch:
            job = Job(
                request=message.request,
                agent=message.agent,
                scratch=Path(scratch),
                session=message.session,
                usd=call.held_usd or None,
                sandboxed=self._sandboxed,
            )
            adapter = programs.ADAPTERS[job.agent.use](job)
            try:
                finished = self._run(adapter, message, call, prompt, lines)
                self._judge(adapter, finished)
                message.vet(adapter.turn)
            finally:
                self._record(adapter, call, Transcript(prompt, events="\n".join(lines)), finished)
        if self._sandboxed and finished.exit_code == _NOT_FOUND and not lines and not call.counted:
            raise programs.not_in_sandbox(job.agent, adapter.turn.detail)
        return adapter.turn

    def _admit(self, message: Message, prompt: str) -> Call:
        request, agent = message.request, message.agent
        kind = programs.ADAPTERS[agent.use]
        priced = kind.reports_cost or (kind.converses and bool(self._settings.prices))
        while not self._cancel.is_set():
            call = Call(
                change=request.change,
                target=request.target,
                role=request.role,
                attempt=request.attempt,
                agent=agent.name,
                program=agent.use,
                model=agent.model,
                folder=str(request.cwd),
                watching=self._watching,
                started=time.time(),
                deadline=message.deadline,
                pid=os.getpid(),
            )
            if self._history.start(
                call, prompt, partial(budget.admit, call, limits=self._settings.limits, priced=priced)
            ):
                return call
            self._cancel.wait(_BUDGET_POLL_SECONDS)
            # The wait for other calls to settle their cost is not this agent's time.
            message.deadline += time.time() - call.started
        raise CancelledError

    def _run(self, adapter: Adapter, message: Message, call: Call, prompt: str, lines: list[str]) -> Finished:
        def listen(line: str) -> bool:
            lines.append(line)
            adapter.hear(line)
            if adapter.turn.session != call.session:
                # Written at once, so that the conversation can be resumed even after a `kill -9`.
                call.session = adapter.turn.session
                self._history.update(call)
            return not adapter.wants_to_stop and not self._overspends(adapter, call)

        argv, env = self._command(adapter, message.place)
        return supervise(
            argv,
            cwd=message.request.cwd,
            env=env,
            stdin=prompt,
            cancel=self._cancel,
            timeout=message.deadline - time.time(),
            silence=seconds(self._settings.limits.silence) if adapter.converses else None,
            listen=listen if adapter.converses else None,
        )

    def _command(self, adapter: Adapter, place: Place) -> tuple[list[str], dict[str, str]]:
        job, request = adapter.job, adapter.job.request
        own = adapter.environment() | job.agent.env
        argv, env = sandbox.confine(
            [*programs.command_of(job.agent, request.cwd), *adapter.arguments()],
            request.env | own,
            settings=self._settings,
            top=place.top,
            cwd=request.cwd,
            readable=[*place.readable, job.scratch, *(Path.home() / file for file in adapter.login_files)],
            network=True,
            writable=bool(request.outputs),
            variables=[*own, *adapter.login_variables],
            home=self._private_home(job) if self._sandboxed else None,
        )
        return adapter.outside_sandbox(argv), env

    def _private_home(self, job: Job) -> Path:
        """One for each conversation, so that a writer can leave no settings behind for its reviewer."""
        request = job.request
        name = xxh3_64_hexdigest(f"{request.change}\n{request.target}\n{request.role}".encode())
        home = self._history.conversations / name
        if job.session is None:
            shutil.rmtree(home, ignore_errors=True)
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return home

    def _overspends(self, adapter: Adapter, call: Call) -> bool:
        if adapter.keeps_to_budget or adapter.turn.outcome or not call.held_usd:
            return False
        return (self._cost(adapter, adapter.turn.usage, adapter.turn.usd) or 0) > call.held_usd

    def _judge(self, adapter: Adapter, finished: Finished) -> None:
        turn = adapter.turn
        if finished.overrun is None:
            adapter.conclude(finished)
        elif finished.overrun == "output":
            turn.outcome, turn.detail = "crash", f"it printed over {MAX_OUTPUT_BYTES >> 20} MiB"
        elif turn.outcome is not None:
            # It had said how the turn ended, and only failed to exit.
            return
        elif finished.overrun == "stopped":
            turn.outcome, turn.detail = "budget", "it spent its share of limits.usd"
        elif finished.overrun == "silence":
            turn.outcome, turn.detail = "silence", f"it printed nothing for {self._settings.limits.silence}"
        else:
            turn.outcome, turn.detail = "timeout", f"it ran for {self._settings.limits.timeout}"

    def _record(
        self, adapter: Adapter, call: Call, transcript: Transcript, finished: Finished | None
    ) -> None:
        turn, secrets = adapter.turn, adapter.job.agent.env
        turn.text, turn.detail = redact(turn.text, secrets), redact(turn.detail, secrets)
        call.outcome, call.detail = turn.outcome or "interrupted", turn.detail
        call.seconds = time.time() - call.started
        call.model = call.model or turn.model
        usage, usd = self._own_share(adapter, call)
        call.usd = self._cost(adapter, usage, usd)
        if usage:
            call.input_tokens, call.output_tokens, call.cached_tokens = (
                usage.input,
                usage.output,
                usage.cached,
            )
        worked = bool(usage or turn.used_tools or turn.text or call.usd)
        lost = call.outcome == "crash" and adapter.job.session is not None and not turn.model
        absent = self._sandboxed and finished is not None and finished.exit_code == _NOT_FOUND
        if not worked and (call.outcome in _TURNED_AWAY or lost or absent):
            call.counted, call.usd = False, 0.0
        elif usage and call.outcome in ("done", "unfinished", "unusable"):
            # It ran to its end, so if its cost is unknown, that is for want of a price.
            call.assumed_usd = 0
        transcript.output = turn.text or (
            redact(finished.stdout, secrets) if finished and not adapter.converses else ""
        )
        transcript.events = redact(transcript.events, secrets)
        transcript.stderr = redact(finished.stderr, secrets) if finished else ""
        self._history.update(call, transcript)

    def _own_share(self, adapter: Adapter, call: Call) -> tuple[Usage, float | None]:
        return adapter.turn.usage, adapter.turn.usd

    def _cost(self, adapter: Adapter, usage: Usage, reported: float | None) -> float | None:
        """A program that knows no price for a model reports $0."""
        if reported:
            return reported
        price = budget.price_for(self._settings.prices, adapter.job.agent.model, adapter.turn.model)
        return budget.cost(usage, price) if price and usage else None
