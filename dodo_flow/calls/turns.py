"""The accounts of each run of an agent: admitted by the budget, metered as it works, and recorded."""

import os
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct

from dodo_flow.agents import permissions, programs
from dodo_flow.agents.adapter import Adapter, Invocation
from dodo_flow.agents.call import Request, Turn, Usage
from dodo_flow.agents.choice import Agent
from dodo_flow.agents.site import Site
from dodo_flow.base.errors import CancelledError, UsageError
from dodo_flow.base.events import Event, Listener
from dodo_flow.base.process import Finished
from dodo_flow.base.secrets import learn, redact
from dodo_flow.base.settings.shape import Settings
from dodo_flow.calls import budget
from dodo_flow.calls.allowance import Allowance
from dodo_flow.calls.launch import Place, launch, private_home
from dodo_flow.calls.narration import Narrator
from dodo_flow.store.history import Call, History, Transcript
from dodo_flow.workspace.sandbox import sandbox

_TURNED_AWAY = ("rate_limit", "overload", "login")
_BUDGET_POLL_SECONDS = 0.25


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
    def __init__(
        self,
        settings: Settings,
        history: History,
        cancel: threading.Event,
        watching: bool,
        allowance: Allowance | None,
        emit: Listener,
    ) -> None:
        self._emit = emit
        self._narrator = Narrator()
        self._allowance = allowance
        self._settings = settings
        self._history = history
        self._cancel = cancel
        self._watching = watching
        self.calls: list[Call] = []
        """Those of this run."""

    def take(self, message: Message) -> Turn:
        if self._allowance is None:
            return self._take(message)
        asked = time.time()
        with self._allowance.slot(self._cancel):
            # The wait for a slot is not this agent's time.
            message.deadline += time.time() - asked
            return self._take(message)

    def _take(self, message: Message) -> Turn:
        kind = programs.ADAPTERS[message.agent.use]
        kind.require_libraries()
        sandbox.require(self._settings.confinement)
        learn(message.agent.env.items())
        prompt = redact(message.prompt, message.agent.env)
        call = self._admit(message, prompt, kind)
        self.calls.append(call)
        events: list[str] = []
        finished = None
        narration = self._narrator.following(partial(self._tell, call), message.agent.env)
        with tempfile.TemporaryDirectory(prefix="flow-") as scratch, narration as narrate:
            adapter = kind(self._job(message, call, Path(scratch)))
            try:
                finished = launch(
                    adapter,
                    prompt,
                    settings=self._settings,
                    timeout=message.deadline - time.time(),
                    cancel=self._cancel,
                    listen=partial(self._listen, adapter, call, events, narrate),
                )
                message.vet(adapter.turn)
            except UsageError:
                # The program was not started.
                adapter.turn.outcome, call.counted, call.assumed_usd = "crash", False, 0
                raise
            finally:
                self._settle(adapter, call, finished)
                self._history.update(call, _transcript(adapter, prompt, events, finished))
        if _never_started(adapter, finished):
            raise programs.not_in_sandbox(message.agent, call.detail)
        return adapter.turn

    def _admit(self, message: Message, prompt: str, kind: type[Adapter]) -> Call:
        request, agent = message.request, message.agent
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
                request=request.digest,
                watching=self._watching,
                started=time.time(),
                deadline=message.deadline,
                pid=os.getpid(),
            )
            if self._history.start(call, prompt, partial(self._fits, call, kind)):
                return call
            self._cancel.wait(_BUDGET_POLL_SECONDS)
            # The wait for other calls to settle their cost is not this agent's time.
            message.deadline += time.time() - call.started
        raise CancelledError

    def _fits(self, call: Call, kind: type[Adapter], others: list[Call]) -> bool:
        limits = self._settings.limits
        tokens: budget.Metering = "as it works" if kind.reports_steps else "at its end" if kind.converses else "never"
        usd: budget.Metering = tokens if kind.reports_cost or self._settings.prices else "never"
        fits = budget.admit(call, others, limits, usd) and budget.admit_tokens(call, others, limits, tokens)
        return fits and (self._allowance is None or self._allowance.admit(call, self._history, usd))

    def _job(self, message: Message, call: Call, scratch: Path) -> Invocation:
        before = self._history.calls(call.change) if message.session else []
        earlier = [each for each in before if each.session == message.session]
        is_confined = self._settings.confinement.use != "none"
        place = message.place
        checkout, readable = place.repository.checkout.top, tuple(place.readable)
        env = message.request.env | message.agent.env
        return Invocation(
            site=Site(checkout=checkout, top=place.top, root=message.request.cwd, readable=readable, env=env),
            commands=permissions.commands_for(message.request, self._settings),
            request=message.request,
            agent=message.agent,
            scratch=scratch,
            session=message.session,
            earlier_usage=sum(map(usage_of, earlier), Usage()),
            earlier_usd=sum(each.usd or 0 for each in earlier),
            usd=call.held_usd or None,
            home=private_home(self._history.conversations, message.request, message.session) if is_confined else None,
        )

    def _tell(self, call: Call, words: str) -> None:
        self._emit(Event("output", call.change, call.target, words))

    def _listen(
        self, adapter: Adapter, call: Call, events: list[str], narrate: Callable[[str], None], line: str
    ) -> bool:
        narrate(adapter.hear(line))
        if not adapter.converses:
            return True
        if adapter.is_worth_keeping(line):
            events.append(line)
        has_used_more = _note_usage(call, adapter.turn.usage)
        if has_used_more or adapter.turn.session != call.session:
            # Written at once, for the calls beside this one, and so that both outlive a `kill -9`.
            call.session = adapter.turn.session
            self._history.update(call)
        if adapter.turn.outcome is not None or adapter.wants_to_stop:
            return not adapter.wants_to_stop
        if call.held_usd and not adapter.keeps_to_budget and (self._cost(adapter) or 0) > call.held_usd:
            return False
        return not has_used_more or self._has_tokens_left(call)

    def _has_tokens_left(self, call: Call) -> bool:
        return budget.tokens_left(call, self._history.active_calls(call.change), self._settings.limits) > 0

    def _settle(self, adapter: Adapter, call: Call, finished: Finished | None) -> None:
        turn, secrets = adapter.turn, adapter.job.agent.env
        turn.text, turn.detail = redact(turn.text, secrets), redact(turn.detail, secrets)
        call.outcome, call.detail = turn.outcome or "interrupted", turn.detail
        call.seconds = time.time() - call.started
        call.model = call.model or turn.model
        call.usd = self._cost(adapter)
        _note_usage(call, turn.usage)
        could_not_begin = call.outcome == "crash" and adapter.converses
        if not turn.worked and (call.outcome in _TURNED_AWAY or could_not_begin or _never_started(adapter, finished)):
            call.counted, call.usd = False, 0.0
        elif not turn.worked and call.outcome == "overflow":
            call.usd = 0.0
        elif call.outcome in budget.RAN_TO_ITS_END:
            # If its cost is unknown, that is for want of a price, and no guess can stand in for one.
            call.assumed_usd = 0

    def _cost(self, adapter: Adapter) -> float | None:
        turn = adapter.turn
        # A program that knows no price for a model reports $0.
        if turn.usd:
            return turn.usd
        agent = adapter.job.agent
        price = budget.price_for(self._settings.prices, agent.model, turn.model, agent.name)
        return budget.cost(turn.usage, price) if price and turn.usage else None


def usage_of(call: Call) -> Usage:
    return Usage(call.input_tokens or 0, call.output_tokens or 0, call.cached_tokens or 0)


def _note_usage(call: Call, usage: Usage) -> bool:
    """Whether it is news."""
    if not usage or usage == usage_of(call):
        return False
    call.input_tokens, call.output_tokens, call.cached_tokens = (usage.input, usage.output, usage.cached)
    return True


def _never_started(adapter: Adapter, finished: Finished | None) -> bool:
    return adapter.job.sandboxed and finished is not None and sandbox.could_not_start(finished)


def _transcript(adapter: Adapter, prompt: str, events: list[str], finished: Finished | None) -> Transcript:
    secrets = adapter.job.agent.env
    stderr = finished.stderr if finished else ""
    return Transcript(prompt, adapter.turn.text, redact("\n".join(events), secrets), redact(stderr, secrets))
