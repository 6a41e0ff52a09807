"""The stack of pull requests, in the order in which they can be merged."""

from msgspec import Struct

from dodo_flow.documents.dependencies import read_dependencies
from dodo_flow.graph.project import Project
from dodo_flow.ops.team.ledger import NOT_VERIFIED, entries_for
from dodo_flow.ops.team.units import PullRequestState, Unit, labels_of, units
from dodo_flow.workspace.code_host import CodeHost
from dodo_flow.workspace.git import Repository

_TRUNKS = ("refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/heads/main", "refs/heads/master")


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


def frontier(project: Project, *, track: str = "", ask_host: bool = False) -> Frontier:
    """git cannot see that a pull request was squashed or closed. `ask_host` has `gh` or `glab` say."""
    repository = project.require_repository()
    listed = sorted((each for each in units(project, track=track) if each.pull_request), key=_number)
    host, merged = CodeHost(repository) if ask_host and listed else None, _merged_branches(repository)
    states: dict[str, PullRequestState] = {}
    for unit in listed:
        known = host.pull_request(unit.branch) if host else None
        if known and known.number == unit.pull_request:
            unit.commit, states[unit.id] = known.commit, known.state
        else:
            labelled = labels_of(project.change(unit.id)).pull_request_state
            states[unit.id] = labelled or ("merged" if (unit.branch, unit.commit) in merged else "open")
    ordered = _bottom_first(project, listed)
    here = [each for each in ordered if repository.git.maybe("cat-file", "-e", f"{each.commit}^{{commit}}") is not None]
    verdicts = {entry.change: entry.verdict for entry in entries_for(project, here)}
    stack = [
        Layer(_number(each), each.id, each.branch, each.commit, states[each.id], verdicts.get(each.id, NOT_VERIFIED))
        for each in ordered
    ]
    return Frontier(stack, next((each.pull_request for each in stack if each.state == "open"), None))


def _bottom_first(project: Project, listed: list[Unit]) -> list[Unit]:
    """Each comes after the changes that it depends on, and after the branches that its own was built on."""
    ordered: list[Unit] = []
    seen: set[str] = set()

    def place(unit: Unit) -> None:
        seen.add(unit.id)
        needed = read_dependencies(project.tree, project.change(unit.id).dir)
        below = {commit for _, commit in _branches_within(project.require_repository(), unit.commit)} - {unit.commit}
        for other in listed:
            if other.id not in seen and (other.id in needed or other.commit in below):
                place(other)
        ordered.append(unit)

    for unit in listed:
        if unit.id not in seen:
            place(unit)
    return ordered


def _merged_branches(repository: Repository) -> set[tuple[str, str]]:
    found = (repository.git.maybe("rev-parse", "--quiet", "--verify", "--symbolic-full-name", ref) for ref in _TRUNKS)
    trunk = next(filter(None, found), "")
    return {(name, commit) for name, commit in _branches_within(repository, trunk) if name != _short(trunk)}


def _branches_within(repository: Repository, commit: str) -> list[tuple[str, str]]:
    """The name and tip of each branch that `commit` contains."""
    options = (f"--merged={commit}", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
    rows = map(str.split, (repository.git.maybe("for-each-ref", *options) or "").splitlines() if commit else [])
    return [(_short(ref), tip) for ref, tip in rows]


def _short(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _number(unit: Unit) -> int:
    return unit.pull_request or 0
