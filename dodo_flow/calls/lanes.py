"""Lanes: conversations that go on from one piece of work to the next, in one workspace.

A fresh conversation pays to take in the same code and plan again. A long one pays for its whole history with every
request, though at the cache's price. A lane goes on while the next piece would cost less than its pieces have on
average. It is only ever a saving: losing one costs a cold start.
"""

import time
from collections.abc import Collection, Mapping

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from dodo_flow.agents.call import LaneKind, Usage
from dodo_flow.agents.choice import Agent
from dodo_flow.store.notes import Notes

CHARACTERS_IN_A_TOKEN = 4
_READ, _WRITTEN = 0.1, 1.25
"""What a token costs from the provider's cache, and when it is put there."""
_CACHE_SECONDS = 5 * 60
_MOST_TOKENS = 130_000
"""Beyond this, programs start to compact a conversation, and flow would no longer know what it holds."""
_PROGRAMS_OWN_TOKENS = 5_000


class Exchange(Struct, frozen=True):
    """Who answered one request, in which conversation, and what that took."""

    agent: str
    session: str
    usage: Usage


class Lane(Struct, kw_only=True):
    kind: LaneKind
    folder: str
    agent: str
    session: str
    subject: str = ""
    """What it last worked on."""
    tree: str = ""
    """The workspace as its last turn left it."""
    files: set[str] = set()
    """The files and requirements that its work has been about."""
    told: dict[str, str] = {}
    """A hash of each part of a prompt, and of each file, that the conversation holds."""
    pieces: int = 0
    tokens: int = 0
    explored: int = 0
    """The tokens that its first piece of work went and read for itself."""
    requests: float = 1
    """About how many requests to the model its last piece of work took."""
    carried: float = 0
    """What carrying the history of earlier pieces has cost so far."""
    ended: float = 0

    def is_worth_going_on(self, *, spared: int, files: Collection[str]) -> bool:
        """`spared` counts the tokens of the next prompt that the conversation holds already."""
        if self.tokens > _MOST_TOKENS or time.time() - self.ended > _CACHE_SECONDS:
            return False
        of_use = self._of_use(spared, files)
        return self._carrying(of_use) <= ((_WRITTEN - _READ) * of_use + self.carried) / self.pieces

    def add(self, usage: Usage, *, prompt: int, spared: int, files: Collection[str], preamble: int = 0) -> None:
        """Account for one more piece of work, of whose `prompt` tokens `spared` were not sent.

        `preamble` counts further tokens, which the cache serves to other conversations too.
        """
        grown = max(usage.input, prompt - spared)
        if self.pieces:
            self.carried += self._carrying(self._of_use(spared, files))
        else:
            unexplained = max(grown - prompt - usage.output, 0)
            # The first conversations put the preamble in the cache, and a cold start would not pay for it again.
            opening = min(unexplained, preamble + _PROGRAMS_OWN_TOKENS) if preamble else 0
            self.explored, grown = unexplained - opening, grown - opening
        self.tokens += grown
        # Each request reads the history from the cache, except the very first.
        self.requests = max(usage.cached / (self.tokens + _PROGRAMS_OWN_TOKENS) + (not self.pieces), 1)
        self.pieces, self.ended, self.files = self.pieces + 1, time.time(), self.files | {*files}

    def _of_use(self, spared: int, files: Collection[str]) -> int:
        is_related = not files or not self.files.isdisjoint(files)
        return min(spared + self.explored * is_related, self.tokens)

    def _carrying(self, of_use: int) -> float:
        return _READ * self.requests * (self.tokens - of_use)


class Lanes:
    """One change's lanes. Each workspace has at most one of each kind."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes

    def best_folders(self, kind: LaneKind, files: Collection[str]) -> list[str]:
        """The workspaces that have such a lane, with those that know most of `files` first."""
        lanes = (lane for lane in self._notes.all(Lane) if lane.kind == kind and (not files or lane.files & {*files}))
        return [lane.folder for lane in sorted(lanes, key=lambda lane: -len(lane.files.intersection(files)))]

    def take(self, kind: LaneKind, folder: str) -> Lane | None:
        """Remove a lane for the length of a turn, after a crash in which nobody would know what it holds."""
        lane = self._notes.get(Lane, _key(kind, folder))
        self._notes.remove(Lane, _key(kind, folder))
        return lane

    def put(self, lane: Lane) -> None:
        self._notes.put(lane, _key(lane.kind, lane.folder))


def speaker(agent: Agent) -> str:
    """Who may go on with a conversation: another model would find nothing of it in its cache."""
    return f"{agent.name} {agent.use} {agent.model}"


def hashes(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: xxh3_64_hexdigest(text.strip().encode(errors="replace")) for name, text in texts.items()}


def _key(kind: LaneKind, folder: str) -> str:
    return xxh3_64_hexdigest(f"{kind} {folder}".encode(errors="replace"))
