"""Which commit a requirement that no longer holds may have to thank for it."""

from dodo_flow.base.text import visible_line
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.store import proof_lock
from dodo_flow.workspace.git import literal


def last_touch(specs: LivingSpecs, requirement: MainRequirement) -> str:
    """A sentence on the newest edit to the requirement's files since its proof was committed. Empty without git."""
    if (repository := specs.project.repository) is None or requirement.proof is None:
        return ""
    own = [requirement.path] if requirement.is_reworded else specs.paths_of(requirement)
    if not (paths := [repository.prefix + path for path in own]):
        return ""
    if edited := sorted(set(repository.uncommitted(paths)).intersection(paths)):
        return f"uncommitted edits touch {', '.join(map(repository.to_project, edited))}"
    lock = literal([repository.prefix + proof_lock.path_of(requirement.capability)])
    proven = repository.git.maybe("log", "-1", "--format=%H", f"-S{requirement.proof.at}", "HEAD", "--", *lock)
    since = f"{proven}..HEAD" if proven else "HEAD"
    commit = repository.git.maybe("log", "-1", "--format=%h (%s)", since, "--", *literal(paths))
    return f"it was last touched by {visible_line(commit)}" if commit else "no commit has touched its own files since"
