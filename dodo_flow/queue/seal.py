"""What the commit that archives a pushed change says of it, in trailers, so that every clone knows as much."""

from typing import get_args

from msgspec import Struct

from dodo_flow.base.settings.run import Ending
from dodo_flow.workspace.git import Repository

_TRAILERS = ("Flow-End", "Flow-Accepted", "Flow-Proven")
_ID_LENGTH = 40  # All of a SHA-256 id would not fit on the line.


class Seal(Struct, frozen=True):
    ending: Ending
    accepted: str
    """The key of the plan and patch that the reviewer accepted."""
    tree: str
    """The tree that passed the checks. A commit that was amended keeps its trailers, but has another tree."""

    @property
    def trailers(self) -> list[tuple[str, str]]:
        return list(zip(_TRAILERS, (self.ending, self.accepted, self.tree[:_ID_LENGTH]), strict=True))

    def is_for(self, tree: str) -> bool:
        return self.tree[:_ID_LENGTH] == tree[:_ID_LENGTH]


def last_seal(repository: Repository, branch: str, *bases: str) -> Seal | None:
    """The latest seal among the branch's own commits."""
    message = repository.git.maybe(
        "log", "-1", "--first-parent", f"--grep=^{_TRAILERS[-1]}: ", "--format=%B", branch, "--not", *bases, "--"
    )
    said = dict(line.partition(": ")[::2] for line in (message or "").splitlines())
    ending, accepted, tree = (said.get(name, "") for name in _TRAILERS)
    return next((Seal(each, accepted, tree) for each in get_args(Ending) if each == ending), None)
