"""One piece of work as a turn of a lane: what is left to say, and what the conversation holds afterwards."""

from collections.abc import Collection

from msgspec import Struct

from dodo_flow.agents.call import FollowUp, LaneKind
from dodo_flow.base import patterns
from dodo_flow.base.files import protocol
from dodo_flow.base.layout import CHANGES
from dodo_flow.calls.lanes import CHARACTERS_IN_A_TOKEN, Exchange, Lane, Lanes, hashes
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source
from dodo_flow.workspace import index
from dodo_flow.workspace.git import EXECUTABLE, REGULAR, GitError
from dodo_flow.workspace.workspace import Workspace

_MOST_NAMED = 30


class LaneWish(Struct, frozen=True):
    """The conversations that a job may go on with."""

    kind: LaneKind
    files: Collection[str] = ()
    """The files and requirements that the work is about. With none, it is about the whole change."""
    follows: Collection[str] | None = None
    """If given, the lane's last work must have been one of these. Documents written side by side stay independent."""


def lanes_of(change: Change) -> Lanes:
    return Lanes(change.notes("@lanes"))


class LaneTurn:
    def __init__(
        self, change: Change, wish: LaneWish, workspace: Workspace, prompt: Prompt, tree: str, *, cached: str
    ) -> None:
        """`workspace` holds `tree`. `cached` is the part of the prompt that a cold start would not pay for again."""
        self._lanes = lanes_of(change)
        self._wish = wish
        self._workspace = workspace
        self._prompt = prompt
        self._tree = tree
        self._told = hashes(prompt.repeatable())
        self._cached = len(cached)
        self._whole = len(prompt.text()) - self._cached
        self._lane = self._lanes.take(wish.kind, str(workspace.top))
        self.follow_up = self._follow_up(self._lane, tree) if self._lane else None
        """None if starting afresh is cheaper."""

    def close(self, exchange: Exchange, patch: bytes) -> None:
        """Keep the lane for the next piece of work. `patch` is what the agent made of the tree that it was given."""
        repository, lane, spared = self._workspace.repository, self._lane, 0
        tree = index.patched(repository, self._tree, patch) or self._tree
        if lane is None or (lane.agent, lane.session) != (exchange.agent, exchange.session):
            folder = str(self._workspace.top)
            lane = Lane(kind=self._wish.kind, folder=folder, agent=exchange.agent, session=exchange.session)
        elif self.follow_up:
            spared = self._spared(self.follow_up.prompt)
        prompt, preamble = self._whole // CHARACTERS_IN_A_TOKEN, self._cached // CHARACTERS_IN_A_TOKEN
        lane.add(exchange.usage, prompt=prompt, spared=spared, files=self._wish.files, preamble=preamble)
        # It knows the whole of a file that it has made, or that it was given and has edited.
        lane.told = lane.told | self._told
        for each in repository.differences(self._tree, tree):
            path = repository.to_project(each.path)
            if each.after.startswith((REGULAR, EXECUTABLE)) and (not each.before or path in self._told):
                lane.told |= hashes({path: Source(repository.blob(each.after) or b"").text})
        lane.subject, lane.tree = self._prompt.subject.id, tree
        self._lanes.put(lane)

    def _follow_up(self, lane: Lane, tree: str) -> FollowUp | None:
        if self._wish.follows is not None and lane.subject not in self._wish.follows:
            return None
        if (changed := self._changed_since(lane, tree)) is None:
            return None
        known = {name for name, hashed in self._told.items() if lane.told.get(name) == hashed}
        news = protocol("changed-files").format(files=", ".join(changed)) if changed else protocol("same-files")
        text = self._prompt.text(known=known, opening=f"{protocol('follow-up').strip()} {news}")
        goes_on = lane.is_worth_going_on(spared=self._spared(text), files=self._wish.files)
        return FollowUp(lane.agent, lane.session, text) if goes_on else None

    def _spared(self, follow_up: str) -> int:
        return max(self._whole - len(follow_up), 0) // CHARACTERS_IN_A_TOKEN

    def _changed_since(self, lane: Lane, tree: str) -> list[str] | None:
        """The code that the conversation may have seen, and that is no longer so. None if git no longer knows."""
        repository = self._workspace.repository
        try:
            differences = repository.differences(lane.tree, tree)
        except GitError:
            return None
        paths = [repository.to_project(each.path) for each in differences if each.before]
        code = [path for path in paths if not patterns.matches(path, [CHANGES])]
        return code if len(code) <= _MOST_NAMED else [*code[:_MOST_NAMED], "and others"]
