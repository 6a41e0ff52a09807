"""The main requirements, each with its proof and its status."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.advice import Advice, FlowCommand
from dodo_flow.base.errors import UsageError, suggest
from dodo_flow.base.layout import ARCHIVE, SPECS, spec_files
from dodo_flow.documents.openspec.delta import readable_delta
from dodo_flow.documents.openspec.spec import Requirement, Spec, folded, read_spec
from dodo_flow.documents.tasks.task import holds_code_too, is_test
from dodo_flow.graph.fingerprints import Source, matches
from dodo_flow.graph.living import stamps
from dodo_flow.graph.living.moves import Moves, redirected
from dodo_flow.graph.project import Project
from dodo_flow.runners.pieces import WHOLE
from dodo_flow.store import proof_lock
from dodo_flow.store.proof_lock import Proofs, RequirementProof
from dodo_flow.store.proof_runs import Breach, Breaches, proof_notes

SPEC_PREFIX = "spec:"

Fate = Literal["altered", "removed", "added"]

_VERSIONS_SEARCHED = 200


class MainRequirement(Struct):
    """`proof` has its tests, support and checks where they are now. `LivingSpecs.code_files` follows its `files`."""

    capability: str
    block: Requirement
    proof: RequirementProof | None = None
    is_reworded: bool = False
    """Its text is not what was proven."""
    altered: dict[str, Fate] = {}
    """The tests and the pieces of support that no longer stand, as `file::name`, or as a file."""
    breach: Breach | None = None
    """How its checks failed, where they have been run on this very code."""
    remark: str = ""
    """Why it has no proof, where that is known."""

    @property
    def name(self) -> str:
        return self.block.name

    @property
    def target(self) -> str:
        return f"{SPEC_PREFIX}{self.capability}/{self.name}"

    @property
    def path(self) -> str:
        return f"{SPECS}/{self.capability}/spec.md"

    @property
    def status(self) -> Literal["fresh", "missing", "stale", "invalid"]:
        """Checks that fail come before altered tests, which a review could not make pass."""
        if self.proof is None:
            return "missing"
        if self.breach and not self.is_reworded:
            return "invalid"
        return "stale" if self.is_reworded or self.altered else "fresh"

    @property
    def reasons(self) -> list[str]:
        if self.proof is None:
            return [self.remark or "it has no proof yet"]
        return [
            *(["its text was edited since it was proven"] if self.is_reworded else []),
            *(self.breach.reasons if self.breach else []),
            *(
                f"{name} was {'added to what its tests rest on' if fate == 'added' else fate}"
                for name, fate in self.altered.items()
            ),
        ]

    @property
    def next(self) -> Advice:
        build, accept = FlowCommand("build", "proof"), FlowCommand("accept", self.target)
        match self.status:
            case "stale":
                return Advice("Run: ", build, ", or if its tests prove it as it stands: ", accept)
            case "invalid":
                fix = FlowCommand("fix", f"Make {self.target} hold again")
                return Advice("Mend the code, or once it is committed, run: ", fix)
        return Advice(build) if self.proof is None else Advice()


class LivingSpecs:
    """The main specs of a project at one moment. A damaged lock raises `UnreadableError` when it is first needed."""

    def __init__(self, project: Project, *, with_runs: bool = True) -> None:
        """Without `with_runs`, no requirement is `invalid`, and nothing is read but the project's tree."""
        self.project = project
        self.tree = project.tree
        self.moves = Moves(self.tree, lambda: project.repository)
        self._with_runs = with_runs
        self._requirements: dict[str, list[MainRequirement]] = {}
        self._proofs: dict[str, Proofs] = {}

    @cached_property
    def capabilities(self) -> list[str]:
        return list(spec_files(self.tree, SPECS))

    def all(self) -> list[MainRequirement]:
        return [each for capability in self.capabilities for each in self.of(capability)]

    def of(self, capability: str) -> list[MainRequirement]:
        if capability not in self._requirements:
            blocks = self.spec_of(capability).by_name.values()
            self._requirements[capability] = [self._judged(capability, each) for each in blocks]
        return self._requirements[capability]

    def spec_of(self, capability: str) -> Spec:
        return read_spec(self.tree.text(f"{SPECS}/{capability}/spec.md") or "")

    def named(self, target: str) -> MainRequirement:
        """The requirement `spec:<capability>/<name>`, in any letter case."""
        wanted = folded(target.removeprefix(SPEC_PREFIX))
        near = [each for name in self.capabilities if wanted.startswith(f"{folded(name)}/") for each in self.of(name)]
        if found := next((each for each in near if folded(f"{each.capability}/{each.name}") == wanted), None):
            return found
        known = [each.target for each in near or self.all()]
        raise UsageError(f"The main specs have no requirement '{target}'", suggest(target, known))

    def proofs(self, capability: str) -> Proofs:
        """The proofs as the lock has them."""
        if capability not in self._proofs:
            data = self.tree.read(path := proof_lock.path_of(capability))
            self._proofs[capability] = {} if data is None else proof_lock.parse(path, data, self.tree.depth)
        return self._proofs[capability]

    def served_by(self, paths: Collection[str]) -> list[MainRequirement]:
        """The requirements that have code, tests or support in any of these files, or had until it was moved."""
        wanted = set(paths)
        return [
            each
            for capability in self.capabilities
            if self.proofs(capability)
            for each in self.of(capability)
            if not wanted.isdisjoint(self.paths_of(each))
        ]

    def paths_of(self, requirement: MainRequirement) -> list[str]:
        """All the files of its proof, by their present paths and by those on record."""
        proofs = filter(None, [requirement.proof, self.proofs(requirement.capability).get(requirement.name)])
        recorded = (path for proof in proofs for path in (*proof.files, *proof.test_files))
        return list(dict.fromkeys([*self.code_files(requirement), *recorded]))

    def code_files(self, requirement: MainRequirement) -> list[str]:
        return list(dict.fromkeys(map(self.moves.place_of, requirement.proof.files if requirement.proof else [])))

    def proven_text(self, requirement: MainRequirement) -> str | None:
        """The block that the proof was made for, from the archive or from git. None if neither has it."""
        if (proof := requirement.proof) is None:
            return None
        return next((each.text for each in self._versions(requirement, proof) if _is_for(proof, each)), None)

    def _versions(self, requirement: MainRequirement, proof: RequirementProof) -> Iterator[Requirement]:
        yield requirement.block
        for folder in reversed(proof.changes):
            yield from self._stated_in(folder, requirement.capability)
        if repository := self.project.repository:
            path = repository.prefix + requirement.path
            for commit in repository.commits_touching([path], _VERSIONS_SEARCHED):
                data = repository.blob(repository.tree_entries(commit, [path]).get(path, ""))
                yield from read_spec(Source(data or b"").text).requirements

    def _stated_in(self, archived: str, capability: str) -> list[Requirement]:
        delta = readable_delta(self.tree, f"{ARCHIVE}/{archived}/specs/{capability}/spec.md")
        return [*delta.added, *delta.modified]

    def _judged(self, capability: str, block: Requirement) -> MainRequirement:
        requirement = MainRequirement(capability, block)
        if (proof := self.proofs(capability).get(block.name) or self._under_another_name(capability, block)) is None:
            return requirement
        requirement.is_reworded = not _is_for(proof, block)
        if requirement.is_reworded and (archived := self._archived_without_proof(capability, block, proof)):
            return MainRequirement(capability, block, remark=f"{archived} rewrote it, and was archived with no proof")
        requirement.proof = proof = self._followed(proof)
        requirement.altered = self._altered(proof)
        requirement.breach = self._breaches.get(requirement.target)
        return requirement

    def _under_another_name(self, capability: str, block: Requirement) -> RequirementProof | None:
        """The proof of a requirement that was renamed by hand, or by another tool."""
        if not (proofs := self.proofs(capability)):
            return None
        left = proofs.keys() - self.spec_of(capability).by_name.keys()
        twins = (name for name in sorted(left) if folded(name) == folded(block.name) or _is_for(proofs[name], block))
        return next((proofs[name] for name in twins), None)

    def _archived_without_proof(self, capability: str, block: Requirement, proof: RequirementProof) -> str | None:
        """The later change whose text this is. Such a text was not edited by hand, and so asks for no code."""
        since = max((name[:10] for name in proof.changes), default=proof.at[:10])
        later = (name for name in self.tree.folders(ARCHIVE) if name >= since and name not in proof.changes)
        text = stamps.wording(block).text.split()
        for name in later:
            if any(stamps.wording(each).text.split() == text for each in self._stated_in(name, capability)):
                return name
        return None

    def _followed(self, proof: RequirementProof) -> RequirementProof:
        """The proof, with each file and test at the place to which it has moved."""
        gone = (path for path in proof.test_files if self.tree.read(path) is None)
        moved = {path: place for path in gone if (place := self.moves.place_of(path)) != path}
        tests, also = {}, []
        for test, stamp in proof.tests.items():
            file, joint, name = test.partition("::")
            place = moved.get(file, file)
            if stamp and (found := self._home_of(place, name, stamp)) != place:
                if self.tree.read(place) is None:
                    moved[file] = found
                place = found
                also.append({file: found})
            tests[f"{place}{joint}{name}"] = stamp
        if not moved and not also:
            return proof
        homes = [test.partition("::")[0] for test in tests]
        support: stamps.Support = {}
        for path, recorded in proof.support.items():
            for name, stamp in recorded.items():
                kept = [each for each in homes if not list(stamps.fallen(self.tree, each, {name: stamp}))]
                for place in kept or [moved.get(path, path)]:
                    support.setdefault(place, {})[name] = stamp
        checks = (redirected(check, moved | each) for each in ({}, *also) for check in proof.checks)
        return replace(proof, tests=tests, support=support, checks=list(dict.fromkeys(checks)))

    def _home_of(self, file: str, name: str, stamp: str) -> str:
        """The file that has this very test. That is `file`, unless the test has left it for another."""
        if stamps.code_of(self.tree, f"{file}::{name}") is not None:
            return file
        last = name.rpartition("::")[2].rpartition(" > ")[2]
        others = (path for path in self.moves.files_with(last) if is_test(path, []) or holds_code_too(path))
        return next((it for it in others if stamps.stands(it, stamps.code_of(self.tree, f"{it}::{name}"), stamp)), file)

    def _altered(self, proof: RequirementProof) -> dict[str, Fate]:
        altered: dict[str, Fate] = {}
        for test, stamp in proof.tests.items():
            file, code = test.partition("::")[0], stamps.code_of(self.tree, test)
            if self.tree.read(file) is None or (stamp and not stamps.stands(file, code, stamp)):
                altered[test] = "removed" if code is None else "altered"
        for path, recorded in proof.support.items():
            for name in stamps.fallen(self.tree, path, recorded):
                altered[_piece(path, name)] = "altered" if name in stamps.pieces_in(self.tree, path) else "removed"
        added = (_piece(*each) for each in stamps.intruders(self.tree, proof.tests, proof.support))
        return altered or dict.fromkeys(added, "added")

    @cached_property
    def _breaches(self) -> dict[str, Breach]:
        return breaches(self.project) if self._with_runs else {}


def breaches(project: Project) -> dict[str, Breach]:
    """The requirements whose checks have failed on the checkout as it is now. git is asked only if any ever did."""
    if (noted := proof_notes(project.root).get(Breaches)) is None or project.repository is None:
        return {}
    from dodo_flow.workspace.index import code_key

    return noted.found if noted.code == code_key(project.repository) else {}


def _is_for(proof: RequirementProof, block: Requirement) -> bool:
    return matches(stamps.wording(block), proof.text)


def _piece(path: str, name: str) -> str:
    return f"{path}::{name}".removesuffix(f"::{WHOLE}")
