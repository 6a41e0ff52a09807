"""The stack of pull requests, in the order in which they can be merged."""

from msgspec import Struct

from dodo_flow.base import dag
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.labels import PullRequestState, labels_of
from dodo_flow.ops.team.ledger import entries_for
from dodo_flow.ops.team.places import Branches, WorkPlace, branch_name, places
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


class Frontier(Struct):
    stack: list[Layer]
    first_open: int | None


def frontier(
    project: Project, *, track: str = "", ask_host: bool = False, unreadable: list[str] | None = None
) -> Frontier:
    """The stack of pull requests. git cannot see a squashed or closed one, so `ask_host` asks `gh` or `glab`."""
    repository, branches = project.require_repository(), Branches(project)
    wanted = {each.id: each for each in places(project, unreadable) if each.pull_request and track in ("", each.track)}
    needs = dict(of_each(project, wanted, lambda change: (change.id, change.dependencies), unreadable))
    listed = sorted((wanted[name] for name in needs), key=lambda place: place.pull_request or 0)
    trunk = _trunk(repository)
    merged = {(name, commit) for name, commit in branches.within(trunk) if name != branch_name(trunk)}
    host = CodeHost(repository) if ask_host and listed else None
    states: dict[str, PullRequestState] = {}
    for place in listed:
        known = host.pull_request(place.branch) if host else None
        if known and known.number == place.pull_request:
            place.commit, states[place.id] = known.commit, known.state
        elif (labelled := labels_of(Change(project, place.id)).pull_request_state) in ("merged", "closed"):
            states[place.id] = labelled
        else:
            states[place.id] = "merged" if (place.branch, place.commit) in merged else "open"
    ordered = _bottom_first(listed, needs, branches)
    stack = [
        Layer(each.pull_request or 0, each.id, each.branch, each.commit, states[each.id], entry.verdict)
        for each, entry in zip(ordered, entries_for(project, ordered), strict=True)
    ]
    return Frontier(stack, next((each.pull_request for each in stack if each.state == "open"), None))


def _bottom_first(listed: list[WorkPlace], needs: dict[str, list[str]], branches: Branches) -> list[WorkPlace]:
    """Sort the places so that each follows the changes that it depends on, and the branches that it was built on."""
    by_id, after = {place.id: place for place in listed}, {}
    for place in listed:
        below = {commit for _, commit in branches.within(place.commit)} - {place.commit}
        after[place.id] = [other.id for other in listed if other.id in needs[place.id] or other.commit in below]
    return [by_id[name] for name in dag.in_order(after)]


def _trunk(repository: Repository) -> str:
    found = (repository.git.maybe("rev-parse", "--quiet", "--verify", "--symbolic-full-name", ref) for ref in _TRUNKS)
    return next(filter(None, found), "")
