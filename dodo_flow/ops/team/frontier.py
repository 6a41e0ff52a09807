"""The stack of pull requests, in the order in which they can be merged."""

import shlex

from msgspec import Struct

from dodo_flow.base import dag
from dodo_flow.base.advice import FlowCommand
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.check.results import CLOSING
from dodo_flow.ops.team.labels import PullRequestState, labels_of
from dodo_flow.ops.team.ledger import NOT_VERIFIED, entries_for
from dodo_flow.ops.team.places import Branches, WorkPlace, branch_name, earlier_places, place_of
from dodo_flow.ops.team.scope import of_each
from dodo_flow.workspace.code_host import CodeHost
from dodo_flow.workspace.git import Repository

_TRUNKS = (
    *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")),
    *(f"refs/heads/{name}" for name in ("main", "master")),
)


class Layer(Struct):
    pull_request: int
    change: str
    branch: str
    commit: str
    state: PullRequestState
    verdict: str
    next: str = ""
    """For an open pull request with no evidence, the command that gathers some."""


class Frontier(Struct):
    stack: list[Layer]
    first_open: int | None


def frontier(
    project: Project, *, track: str = "", ask_host: bool = False, unreadable: list[str] | None = None
) -> Frontier:
    """The stack of pull requests. git cannot see a squashed or closed one, so `ask_host` asks `gh` or `glab`."""
    repository, branches = project.require_repository(), Branches(project)
    host = CodeHost(repository) if ask_host else None
    read = list(of_each(project, project.change_ids(), lambda change: _read(change, branches), unreadable))
    # Apart from the reading, since a host that cannot be asked is no fault of any one change.
    read = [(needed, _numbered(own, branches, host)) for needed, own in read]
    needs = {place.id: needed for needed, own in read for place in own}
    found = (place for _, own in read for place in own if place.pull_request and track in ("", place.track))
    listed = sorted(found, key=lambda place: place.pull_request or 0)
    trunk = _trunk(repository)
    merged = {(name, commit) for name, commit in branches.within(trunk) if name != branch_name(trunk)}

    def state_of(place: WorkPlace) -> PullRequestState:
        if host and (known := host.pull_request(place.branch, place.pull_request)):
            place.commit = known.commit
            return known.state
        labels = labels_of(Change(project, place.id))
        is_latest = not any(each.id == place.id for each in listed[listed.index(place) + 1 :])
        if is_latest and labels.pull_request_state in ("merged", "closed"):
            return labels.pull_request_state
        # A code host deletes the branch of a pull request that it has merged.
        is_gone = not is_latest and not place.commit
        return "merged" if is_gone or (place.branch, place.commit) in merged else "open"

    states = {(place.id, place.pull_request): state_of(place) for place in listed}
    ordered = _bottom_first(listed, needs, branches)
    stack = [
        Layer(
            each.pull_request or 0, each.id, each.branch, each.commit, states[each.id, each.pull_request], entry.verdict
        )
        for each, entry in zip(ordered, entries_for(project, ordered), strict=True)
    ]
    for layer in (each for each in stack if each.state == "open" and each.verdict == NOT_VERIFIED):
        layer.next = _command_to_verify(layer, branches)
    return Frontier(stack, next((each.pull_request for each in stack if each.state == "open"), None))


def _command_to_verify(layer: Layer, branches: Branches) -> str:
    """flow's own evidence is a run of the checks on exactly the pull request's code."""
    steps = [] if layer.branch == branches.current else [shlex.join(["git", "switch", layer.branch])]
    if not layer.commit or layer.commit != branches.tips.get(layer.branch):
        steps = ["git fetch", *steps, "git pull --ff-only"]
    return " && ".join([*steps, str(FlowCommand("check", CLOSING, layer.change))])


def _read(change: Change, branches: Branches) -> tuple[list[str], list[WorkPlace]]:
    """The change's dependencies, and its places, one for each cycle."""
    return change.dependencies, [*earlier_places(change, branches), place_of(change, branches)]


def _numbered(places: list[WorkPlace], branches: Branches, host: CodeHost | None) -> list[WorkPlace]:
    """One place for each pull request. Only the host knows the number of what another clone's run opened."""
    *earlier, place = places
    if host and not place.pull_request and place.branch != branches.current:
        known = host.pull_request(place.branch)
        place.pull_request = known.number if known else None
    return [*(each for each in earlier if each.pull_request != place.pull_request), place]


def _bottom_first(listed: list[WorkPlace], needs: dict[str, list[str]], branches: Branches) -> list[WorkPlace]:
    """Sort the places so that each follows the changes that it depends on, and the branches that it was built on."""
    by_key, after = {f"{place.id} {place.pull_request}": place for place in listed}, {}
    for key, place in by_key.items():
        below = {commit for _, commit in branches.within(place.commit)} - {place.commit}
        after[key] = [name for name, other in by_key.items() if other.id in needs[place.id] or other.commit in below]
    return [by_key[key] for key in dag.in_order(after)]


def _trunk(repository: Repository) -> str:
    found = (repository.git.maybe("rev-parse", "--quiet", "--verify", "--symbolic-full-name", ref) for ref in _TRUNKS)
    return next(filter(None, found), "")
