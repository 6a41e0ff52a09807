"""The engine's one way to call an agent. Every call is chosen, counted and recorded through here."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from dodo_flow.agents import programs, replies, roles, stamps
from dodo_flow.agents.call import Request, Usage
from dodo_flow.agents.choice import Agent, Choice, choose
from dodo_flow.base.events import Event, Listener
from dodo_flow.base.settings.agents import Profile
from dodo_flow.base.settings.shape import Settings
from dodo_flow.base.tree import Tree
from dodo_flow.calls.allowance import Allowance
from dodo_flow.calls.conversation import Conversation, Pauses
from dodo_flow.calls.lanes import Exchange, speaker
from dodo_flow.calls.launch import Place
from dodo_flow.calls.recall import Recall
from dodo_flow.calls.turns import Turns, usage_of
from dodo_flow.store.history import History

T = TypeVar("T")


class Calls:
    """The calls of one run on one change. Any number of threads may ask at once.

    Asking raises AgentFailedError when another attempt might help, and LimitError, UsageError or
    CancelledError when none would.
    """

    def __init__(
        self,
        settings: Settings,
        folder: Path,
        change: str,
        *,
        choice: Choice,
        cancel: threading.Event,
        emit: Listener,
        watching: bool = False,
        allowance: Path | None = None,
        root: Path = Path(),
        profile_of: Callable[[str], Profile | None] = lambda _: None,
    ) -> None:
        self._root = root
        self._profile_of = profile_of
        self._settings = settings
        self._change = change
        self._choice = choice
        self._cancel = cancel
        self._emit = emit
        self._history = History(folder)
        self._allowance = Allowance(allowance) if allowance else None
        self._turns = Turns(settings, self._history, cancel, watching, self._allowance, emit)
        self._pauses = Pauses()
        self._has_revised = False

    @property
    def made(self) -> int:
        return sum(call.counted for call in self._turns.calls)

    @property
    def usd(self) -> float | None:
        """What this run spent, or None if the cost of any call is unknown."""
        costs = [call.usd for call in self._turns.calls]
        return None if None in costs else sum(filter(None, costs))

    def is_manual(self, target: str, role: str) -> bool:
        return self._choose(target, role)[0].use == "manual"

    def can_resume(self, target: str, role: str) -> bool:
        kind = programs.ADAPTERS.get(self._choose(target, role)[0].use)
        return kind is not None and kind.converses

    def caches_preamble(self, target: str, role: str) -> bool:
        kind = programs.ADAPTERS.get(self._choose(target, role)[0].use)
        return kind is not None and kind.caches_preamble

    def exchange_for(self, request: Request) -> Exchange | None:
        """The conversation in which `request` has just been answered, if it is one that can go on."""
        calls = [each for each in self._turns.calls if (each.target, each.request) == (request.target, request.digest)]
        if not calls or not (session := calls[-1].session) or not programs.ADAPTERS[calls[-1].program].converses:
            return None
        usage = sum((usage_of(each) for each in calls if each.session == session), Usage())
        agents = self._choose(request.target, request.role, request.attempt)
        return Exchange(next(speaker(each) for each in agents if each.name == calls[-1].agent), session, usage)

    def agent_stamp(self, target: str, role: str) -> str:
        """A hash of whatever would be run, which differs once a person has repaired or replaced the agent."""
        settings = self._settings
        attempts = range(1, settings.limits.attempts + 1)
        agents = {each.name: each for n in attempts for each in self._choose(target, role, n)}
        return stamps.stamp_of(list(agents.values()), settings.confinement, self._root)

    def role_prompt(self, role: str, tree: Tree) -> str:
        return roles.role_prompt(self._settings, tree, role)

    def record_saved(self, target: str, reason: str) -> None:
        """A fresh target is a saving only beside a revised one: no tool would redo it on the way forward."""
        if reason != "fresh" or self._has_revised:
            self._history.record_saved(self._change, target, reason)

    def ask(self, request: Request, workspace: Place) -> str:
        """The agent's last words. What it wrote is in the workspace."""
        return self._converse(request, workspace, check_reply=str)

    def ask_for(self, request: Request, workspace: Place, shape: type[T]) -> T:
        request = structs.replace(request, schema=replies.schema_of(shape))
        text = self._converse(request, workspace, lambda text: replies.parse(text, shape))
        return replies.parse(text, shape)

    def _choose(self, target: str, role: str, attempt: int = 1) -> list[Agent]:
        return choose(self._settings, self._choice, target, role, attempt, profile=self._profile_of(target))

    def _converse(self, request: Request, workspace: Place, check_reply: Callable[[str], object]) -> str:
        def note(message: str) -> None:
            self._emit(Event("note", self._change, request.target, message))

        if request.mode == "revise":
            self._has_revised = True
        return Conversation(
            request,
            workspace,
            self._installed_agents(request, note),
            turns=self._turns,
            recall=Recall(self._history, request),
            pauses=self._pauses,
            settings=self._settings,
            allowance=self._allowance,
            cancel=self._cancel,
            note=note,
            check_reply=check_reply,
        ).answer()

    def _installed_agents(self, request: Request, note: Callable[[str], None]) -> list[Agent]:
        agents = self._choose(request.target, request.role, request.attempt)
        if self._settings.confinement.use in ("podman", "docker"):
            # The programs are in the image, where only starting one tells.
            return agents
        installed = [agent for agent in agents if programs.is_installed(agent, request.cwd, request.env)]
        if not installed:
            raise programs.not_installed(agents[0])
        if installed[0] is not agents[0]:
            note(f"'{agents[0].name}' is not installed, so '{installed[0].name}' stands in")
        return installed
