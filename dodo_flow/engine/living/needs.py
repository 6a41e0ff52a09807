"""What each main requirement needs next, given what agents have said of it before. Nothing is run or written."""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from dodo_flow.base.commands import as_checks
from dodo_flow.documents.tasks.task import is_test
from dodo_flow.engine.living.capability_job import key_for
from dodo_flow.engine.living.finding import Lead
from dodo_flow.graph.fingerprints import stamp
from dodo_flow.graph.living import stamps
from dodo_flow.graph.living.recording import renewed
from dodo_flow.graph.living.specs import LivingSpecs, MainRequirement
from dodo_flow.graph.project import Project
from dodo_flow.store.notes import Notes
from dodo_flow.workspace import index

PROOF_WORK = "@proof"
"""Stands where a change's id would, so that this work has its own budget, notes and writer."""

Need = Literal[
    "nothing",
    "code",  # Its text was edited.
    "fix",
    "review",
    "better tests",  # A reviewer has refused its tests as they are.
    "search",
    "approval",  # Of the commands that a search found.
    "knock-out",
    "new tests",  # A search of these very tests found nothing that holds.
]


class Searched(Struct):
    """What came of looking for one requirement's tests, among those whose key is `tests_key`."""

    lead: Lead
    tests_key: str
    approved_by: str = ""
    refuted: str = ""


class Refused(Struct):
    """A reviewer's reasons why one requirement's tests, in the version that is this note's key, do not prove it."""

    findings: list[str]


class Needs:
    """With `afresh`, what agents said in vain before is passed over."""

    def __init__(self, project: Project, *, afresh: bool = False) -> None:
        self.project = project
        self.specs = LivingSpecs(project)
        self._afresh = afresh

    def having(self, need: Need) -> list[MainRequirement]:
        return [each for each, its in self._needs if its == need]

    def by_capability(self, need: Need) -> dict[str, list[MainRequirement]]:
        groups: dict[str, list[MainRequirement]] = {}
        for each in self.having(need):
            groups.setdefault(each.capability, []).append(each)
        return groups

    def searched(self, requirement: MainRequirement) -> Searched | None:
        notes = self._notes(requirement)
        return notes.get(Searched, _text_key(requirement)) if notes.has(Searched) else None

    def refused(self, requirement: MainRequirement) -> Refused | None:
        return self._notes(requirement).get(Refused, self.version_of(requirement))

    def note(self, requirement: MainRequirement, said: Searched | Refused) -> None:
        key = _text_key(requirement) if isinstance(said, Searched) else self.version_of(requirement)
        self._notes(requirement).put(said, key)

    def forget(self, requirement: MainRequirement) -> None:
        self._notes(requirement).forget(Searched, Refused)

    def version_of(self, requirement: MainRequirement) -> str:
        """Names the requirement's text and tests as they are now."""
        proof = renewed(self.specs, requirement, "")
        return key_for(proof and [proof.text, proof.tests, proof.support])

    @cached_property
    def tests_key(self) -> str:
        """Changes when any of the project's tests does, which is when a search could come out otherwise."""
        repository = self.project.require_repository()
        entries = index.checkout_entries(repository).items()
        return key_for(sorted(each for each in entries if is_test(repository.to_project(each[0]), [])))

    @cached_property
    def _needs(self) -> list[tuple[MainRequirement, Need]]:
        return [(each, self._need_of(each)) for each in self.specs.all()]

    def _need_of(self, requirement: MainRequirement) -> Need:
        if requirement.is_reworded:
            return "code"
        if requirement.proof is None or (requirement.altered and renewed(self.specs, requirement, "") is None):
            return self._need_of_unproven(requirement)
        if requirement.breach:
            return "fix"
        if requirement.altered:
            return "better tests" if self.refused(requirement) and not self._afresh else "review"
        return "nothing"

    def _need_of_unproven(self, requirement: MainRequirement) -> Need:
        if (searched := self.searched(requirement)) is None:
            return "search"
        if searched.refuted or not searched.lead.tests:
            return "search" if self._afresh or searched.tests_key != self.tests_key else "new tests"
        own = as_checks(self.project.settings.checks)
        if searched.approved_by or all(check in own for check in searched.lead.as_task().checks):
            return "knock-out"
        return "search" if self._afresh else "approval"

    def _notes(self, requirement: MainRequirement) -> Notes:
        return self.project.local.notes(PROOF_WORK, key_for(ascii(str(self.project.root)), requirement.target))


def _text_key(requirement: MainRequirement) -> str:
    return key_for(stamp(stamps.wording(requirement.block)))
