"""One request, seen through to an answer: waiting, falling back, reminding and resuming, for every agent."""

import random
import threading
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial

from dodo_flow.agents.call import AgentFailedError, Request, Turn
from dodo_flow.agents.choice import Agent
from dodo_flow.agents.programs import ADAPTERS
from dodo_flow.agents.replies import UnusableReplyError
from dodo_flow.base.commands import seconds
from dodo_flow.base.errors import CancelledError, LimitError, UsageError
from dodo_flow.base.settings.shape import Settings
from dodo_flow.calls.allowance import Allowance
from dodo_flow.calls.launch import Place
from dodo_flow.calls.recall import Recall
from dodo_flow.calls.turns import Message, Turns

MAX_REMINDERS = 2
_FIRST_PAUSE_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 120.0
_WAIT_POLL_SECONDS = 1.0
_REFUSALS = {"rate_limit": "is rate limited", "overload": "is overloaded or out of reach"}


class Pauses:
    """When each agent may be called again. Parallel targets share it, so only one has to find out."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}
        self._refusals: dict[str, int] = {}
        self._limited: set[str] = set()

    def until(self, agent: Agent) -> float:
        return self._until.get(agent.name, 0)

    def awaits_reset(self, agent: Agent) -> bool:
        """Whether a usage limit caused the pause. That ends by itself, which a dead server may never do."""
        return agent.name in self._limited

    def begin(self, agent: Agent, turn: Turn) -> None:
        (self._limited.add if turn.outcome == "rate_limit" else self._limited.discard)(agent.name)
        refusals = self._refusals.get(agent.name, 0)
        self._refusals[agent.name] = refusals + 1
        backoff = min(_FIRST_PAUSE_SECONDS * 2 ** min(refusals, 10), _LONGEST_PAUSE_SECONDS)
        # Without the jitter, parallel targets would all come back at the same instant.
        pause = max(turn.retry_after or 0, backoff) + random.uniform(0, backoff / 4)
        self._until[agent.name] = max(self.until(agent), time.time() + pause)

    def end(self, agent: Agent) -> None:
        self._refusals.pop(agent.name, None)


class Conversation:
    def __init__(
        self,
        request: Request,
        place: Place,
        agents: list[Agent],
        *,
        turns: Turns,
        recall: Recall,
        pauses: Pauses,
        settings: Settings,
        allowance: Allowance | None,
        cancel: threading.Event,
        note: Callable[[str], None],
        check_reply: Callable[[str], object],
    ) -> None:
        self._request = request
        self._place = place
        self._agents = agents
        self._turns = turns
        self._recall = recall
        self._pauses = pauses
        self._limits = limits = settings.limits
        self._allowance = allowance
        # Nobody is there to start an unattended run again, so it outwaits a usage limit.
        self._patience = seconds(settings.run.wait) if allowance else 0
        self._cancel = cancel
        self._note = note
        self._check_reply = check_reply
        self._deadline = time.time() + seconds(limits.timeout)
        self._reminders = 0

    def answer(self) -> str:
        while True:
            agent = self._next_agent()
            session, prompt = self._recall.opening(agent)
            message = Message(
                request=self._request,
                place=self._place,
                agent=agent,
                prompt=prompt,
                session=session,
                deadline=self._deadline,
                vet=partial(self._vet, agent),
            )
            turn = self._turns.take(message)
            self._deadline = message.deadline
            if turn.outcome not in _REFUSALS:
                self._pauses.end(agent)
            if turn.outcome == "done":
                return turn.text
            self._recover(agent, turn, resumed=session is not None)

    def _vet(self, agent: Agent, turn: Turn) -> None:
        if turn.outcome != "done":
            return
        if ADAPTERS[agent.use].converses and not (turn.text.strip() or turn.used_tools):
            turn.outcome, turn.detail = "unfinished", "its turn was empty"
            return
        try:
            self._check_reply(turn.text)
        except UnusableReplyError as error:
            turn.outcome, turn.detail = "unusable", str(error)

    def _recover(self, agent: Agent, turn: Turn, *, resumed: bool) -> None:
        """Prepare for another turn, or raise if none would help."""
        adapter, label = ADAPTERS[agent.use], _label(agent)
        detail = " ".join(turn.detail.split()).rstrip(".")
        match turn.outcome:
            case "login":
                raise UsageError(f"The login of {label} was refused ({detail})", adapter.login_fix)
            case "timeout":
                fix = "Raise limits.timeout in flow.yaml, or build again to go on."
                raise LimitError(f"{label} did not finish within {self._limits.timeout}", fix)
            case "rate_limit" | "overload":
                self._pauses.begin(agent, turn)
                self._note(f"{label} {_REFUSALS[turn.outcome]} ({detail})")
            case "budget":
                # Its share is spent. Whether the change has more is for the next admission to say.
                pass
            case "overflow" | "crash" if resumed and (turn.outcome == "overflow" or not turn.worked):
                self._note(f"{label} cannot resume its conversation, and starts a new one")
                self._recall.forget_conversation()
            case "crash" if adapter.converses and not turn.worked:
                raise UsageError(
                    f"{label} could not start work ({detail})", "Check its `model` and `options` in flow.yaml."
                )
            case "overflow" | "silence" if len(self._agents) > 1:
                self._agents.remove(agent)
                self._deadline = time.time() + seconds(self._limits.timeout)
                self._note(f"{label} gave up ({detail}); {_label(self._agents[0])} takes over")
            case "unfinished" | "unusable" | "silence" if adapter.converses and self._reminders < MAX_REMINDERS:
                self._reminders += 1
                self._note(f"reminding {label}: {detail}")
            case "overflow":
                fix = "Split the work, give it fewer inputs, or choose a model with a larger context."
                raise AgentFailedError(f"The work does not fit the context of {label} ({detail})", fix)
            case _:
                raise AgentFailedError(f"{label} failed: {detail}", "See `flow log --last`.")

    def _next_agent(self) -> Agent:
        """The first agent that is not paused, after a wait if they all are."""
        now = time.time()
        agent = min(self._agents, key=lambda agent: max(self._pauses.until(agent), now))
        resumes = self._pauses.until(agent)
        if resumes > now:
            clock = f"{datetime.fromtimestamp(min(resumes, now + 1e8)):%a %d %b %H:%M:%S}"
            if self._pauses.awaits_reset(agent) and resumes - now <= self._patience:
                self._patience -= resumes - now
                self._deadline += resumes - now
            if resumes >= self._deadline:
                limit = "run.wait" if self._allowance and self._pauses.awaits_reset(agent) else "limits.timeout"
                message = f"{_label(agent)} takes no calls until {clock}, which is past {limit}"
                raise LimitError(message, "Build again then, or give it a `fallback` in flow.yaml.")
            self._note(f"waiting until {clock} for {_label(agent)}")
            self._wait_until(resumes)
        elif agent is not self._agents[0]:
            self._note(f"{_label(agent)} stands in for {_label(self._agents[0])}")
        return agent

    def _wait_until(self, then: float) -> None:
        """By the clock, since the machine may sleep. A run that is told to wind down waits no longer."""
        while (left := then - time.time()) > 0:
            if self._cancel.wait(min(left, _WAIT_POLL_SECONDS)):
                raise CancelledError
            if self._allowance:
                self._allowance.require_open()


def _label(agent: Agent) -> str:
    return agent.use if agent.name in (agent.use, "default") and agent.use != "command" else f"agent '{agent.name}'"
