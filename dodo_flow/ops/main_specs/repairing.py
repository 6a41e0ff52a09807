"""Mending the lock of a main spec. A proof is judged against the files, so no choice here can make one fresh."""

import contextlib
from collections.abc import Iterator

from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.tree import Overlay
from dodo_flow.engine.landing.checkout import replacing, rewrite_files, writing
from dodo_flow.graph.change import WHOLE_PROJECT
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.graph.project import Project
from dodo_flow.ops.repair import Repair
from dodo_flow.store import proof_lock
from dodo_flow.store.lock import NewerLockError
from dodo_flow.store.proof_lock import Proofs

_VERSIONS_SEARCHED = 20


def capabilities_with_locks(project: Project) -> list[str]:
    return [
        name for name in LivingSpecs(project).capabilities if project.tree.read(proof_lock.path_of(name)) is not None
    ]


def repair_proofs(project: Project, capability: str) -> Repair | None:
    """Mend the lock, or return None if it is sound. What cannot be read comes from its last sound commit."""
    path = proof_lock.path_of(capability)
    if (damaged := project.tree.read(path)) is None or _parsed(project, path, damaged) is not None:
        return None
    sides = [_last_sound(project, path), *_sides(project, damaged)]
    chosen: dict[str, MainRequirement] = {}
    for proofs in sides:
        view = project.seen_through(Overlay(project.tree, {path: proof_lock.render(proofs)}))
        for each in LivingSpecs(view, with_runs=False).of(capability):
            if each.proof and (
                each.status == "fresh" or each.name not in chosen or chosen[each.name].status != "fresh"
            ):
                chosen[each.name] = each
    mended = {name: each.proof for name, each in chosen.items() if each.proof}
    with writing(project, WHOLE_PROJECT):
        content = project.local.content
        copy = content.folder / content.put(damaged)
        rewrite_files(project, {path: replacing(path, damaged, proof_lock.render(mended))})
    return Repair(list(mended), [], str(copy))


def _sides(project: Project, damaged: bytes) -> Iterator[Proofs]:
    """The readable entries, twice: with the oldest, and with the newest, of those that share a name."""
    entries = sorted(proof_lock.salvage(Source(damaged).text, project.tree.depth), key=lambda entry: entry[1].at)
    yield dict(reversed(entries))
    yield dict(entries)


def _last_sound(project: Project, path: str) -> Proofs:
    if repository := project.repository:
        for commit in repository.commits_touching([full := repository.prefix + path], _VERSIONS_SEARCHED):
            data = repository.blob(repository.tree_entries(commit, [full]).get(full, ""))
            with contextlib.suppress(NewerLockError):
                if data is not None and (proofs := _parsed(project, path, data)) is not None:
                    return proofs
    return {}


def _parsed(project: Project, path: str, data: bytes) -> Proofs | None:
    try:
        return proof_lock.parse(path, data, project.tree.depth)
    except NewerLockError:
        raise
    except UnreadableError:
        return None
