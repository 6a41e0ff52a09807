"""Making proofs, and the rewrites that put them in the locks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from dodo_flow.base.commands import Check
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.spec import Requirement
from dodo_flow.graph.fingerprints import stamp
from dodo_flow.graph.living import stamps
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.store import proof_lock
from dodo_flow.store.proof_lock import RequirementProof

Entries = Mapping[tuple[str, str], RequirementProof | None]
"""Proofs by capability and requirement. None takes a proof away."""


def proof_for(
    tree: Tree,
    block: Requirement,
    how: str,
    checks: Sequence[Check],
    *,
    tests: Iterable[str],
    files: Iterable[str],
    helpers: Iterable[str] = (),
    by: str = "",
) -> RequirementProof:
    """A proof of `block`, with tests and `helpers` stamped as `tree` has them. A test is `file::name`, or a file."""
    stamped = {
        test: stamps.stamp_of_test(test.partition("::")[0], stamps.code_of(tree, test)) for test in sorted(tests)
    }
    return RequirementProof(
        text=stamp(stamps.wording(block)),
        how=how,
        checks=list(dict.fromkeys(checks)),
        tests=stamped,
        support=stamps.support_for(tree, stamped, helpers),
        files=sorted(set(files)),
        by=by,
        at=datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    )


def renewed(specs: LivingSpecs, requirement: MainRequirement, how: str, by: str = "") -> RequirementProof | None:
    """The proof for the text and the tests as they are now, less the tests that are gone. None if all of them are."""
    if (proof := requirement.proof) is None:
        return None
    tests = [test for test in proof.tests if requirement.altered.get(test) != "removed"]
    if proof.tests and not tests:
        return None
    files = specs.code_files(requirement)
    fresh = proof_for(
        specs.tree, requirement.block, how, proof.checks, tests=tests, files=files, helpers=proof.support, by=by
    )
    return replace(fresh, changes=proof.changes)


def in_locks(entries: Entries) -> dict[str, Callable[[bytes | None], bytes | None]]:
    """By path, a function from a file's content to its next, where None is no file. An equal lock keeps its bytes."""
    by_path: dict[str, dict[str, RequirementProof | None]] = defaultdict(dict)
    for (capability, name), proof in entries.items():
        by_path[proof_lock.path_of(capability)][name] = proof
    rewrites: dict[str, Callable[[bytes | None], bytes | None]] = {
        path: partial(_with_proofs, path, proofs) for path, proofs in by_path.items()
    }
    return rewrites | ({proof_lock.ATTRIBUTES: _with_merge_rule} if any(entries.values()) else {})


def _with_proofs(path: str, entries: Mapping[str, RequirementProof | None], data: bytes | None) -> bytes | None:
    before = {} if data is None else proof_lock.parse(path, data)
    after = {name: proof for name, proof in {**before, **entries}.items() if proof}
    return data if after == before else proof_lock.render(after)


def _with_merge_rule(data: bytes | None) -> bytes:
    rule = proof_lock.MERGE_RULE.encode()
    return data if data and rule in data else b"\n".join([*filter(None, [(data or b"").rstrip()]), rule, b""])
