"""What the commit that archives a pushed change says of it, in trailers, so that every clone knows as much."""

from typing import get_args

from msgspec import Struct

from dodo_flow.base.settings.run import Ending
from dodo_flow.workspace.git import Repository

_TRAILERS = ("Flow-End", "Flow-Accepted", "Flow-Proven")


class Seal(Struct, frozen=True):
    ending: Ending
    accepted: str
    """The key of the plan and patch that the reviewer accepted."""
    tree: str
    """The tree that passed the checks. A commit that was amended keeps its trailers, but has another tree."""

    def __str__(self) -> str:
        values = (self.ending, self.accepted, self.tree)
        return "".join(f"{name}: {value}\n" for name, value in zip(_TRAILERS, values, strict=True))


def last_seal(repository: Repository, branch: str, *bases: str) -> Seal | None:
    """The latest seal among the branch's own commits."""
    message = repository.git.maybe(
        "log", "-1", "--first-parent", f"--grep=^{_TRAILERS[-1]}: ", "--format=%B", branch, "--not", *bases, "--"
    )
    said = dict(line.partition(": ")[::2] for line in (message or "").splitlines())
    ending, accepted, tree = (said.get(name, "") for name in _TRAILERS)
    return next((Seal(each, accepted, tree) for each in get_args(Ending) if each == ending), None)
