"""Which commit a requirement that no longer holds may have to thank for it."""

from functools import cache, cached_property, lru_cache, partial

from dodo_flow.base.text import visible_line
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.store import proof_lock
from dodo_flow.workspace.git import Repository, literal


class _Commits:
    """Asks git each question once. One broken import can fail every requirement, and many of those share files."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._log = cache(partial(repository.git.maybe, "log"))

    @cached_property
    def uncommitted(self) -> set[str]:
        return set(self._repository.uncommitted())

    def newest_touching(self, paths: list[str], after: str | None) -> str | None:
        return self._log("-1", "--format=%h (%s)", f"{after}..HEAD" if after else "HEAD", "--", *literal(paths))

    def newest_adding(self, text: str, path: str) -> str | None:
        """As `git log -S` would find it, but with one process for all the texts of a file."""
        options = ("--format=%x00%H", "--unified=0", "--text", "--no-textconv")
        for patch in (self._log(*options, "HEAD", "--", *literal([path])) or "").split("\0"):
            signs = [line[0] for line in patch.split("\n") if text in line] if text and text in patch else []
            if signs.count("+") > signs.count("-"):
                return patch.partition("\n")[0]
        return None


def last_touch(specs: LivingSpecs, requirement: MainRequirement) -> str:
    """A sentence on the newest edit to the requirement's files since its proof was committed. Empty without git."""
    if (repository := specs.project.repository) is None or requirement.proof is None:
        return ""
    own = [requirement.path] if requirement.is_reworded else specs.paths_of(requirement)
    if not (paths := [repository.prefix + path for path in own]):
        return ""
    commits = _commits_behind(specs)
    if edited := sorted(commits.uncommitted.intersection(paths)):
        return f"uncommitted edits touch {', '.join(map(repository.to_project, edited))}"
    proven = commits.newest_adding(requirement.proof.at, repository.prefix + proof_lock.path_of(requirement.capability))
    commit = commits.newest_touching(paths, after=proven)
    return f"it was last touched by {visible_line(commit)}" if commit else "no commit has touched its own files since"


@lru_cache(maxsize=1)
def _commits_behind(specs: LivingSpecs) -> _Commits:
    """`specs` stands for one moment, so the answers last as long as it does."""
    return _Commits(specs.project.require_repository())
