"""Mending the proofs of main requirements: reviews of altered tests, searches for tests, and knock-outs."""

from functools import cached_property

from msgspec.structs import replace

from dodo_flow.base.advice import Advice
from dodo_flow.engine.jobs import recipe
from dodo_flow.engine.jobs.recipe import Start, UsedUpError
from dodo_flow.engine.landing.checkout import rewrite_files
from dodo_flow.engine.living.capability_job import Answer, CapabilityJob
from dodo_flow.engine.living.finding import FindingJob
from dodo_flow.engine.living.knock_out import KnockOut
from dodo_flow.engine.living.needs import Needs, Refused, Searched
from dodo_flow.engine.living.reviewing import AlteredTestsJob
from dodo_flow.engine.proof.trials import Trials
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import Session
from dodo_flow.graph.living.recording import Entries, in_locks, proof_for, renewed
from dodo_flow.graph.living.specs import SPEC_PREFIX, MainRequirement
from dodo_flow.graph.status.subjects import Subject
from dodo_flow.store.notes import Attempts
from dodo_flow.store.proof_lock import RequirementProof
from dodo_flow.workspace import index
from dodo_flow.workspace.git_tree import GitTree


class Mender:
    """Works on the checkout as it is when first needed. A proof is stamped from what was judged, not what is there."""

    def __init__(self, session: Session, *, afresh: bool) -> None:
        self._session = session
        self._afresh = afresh
        self.recorded: set[str] = set()
        """The capabilities that have new proofs."""
        self.has_failed = False
        """An agent used up its attempts."""

    def inherit(self, entries: Entries) -> None:
        """Record the proofs that archived changes have in their locks."""
        rewrite_files(self._session.project, in_locks(entries))
        for capability, name in entries:
            self.recorded.add(capability)
            self._session.emit("restored", f"{SPEC_PREFIX}{capability}/{name}", "its proof was in the archive")

    def review(self, needs: Needs) -> None:
        groups = needs.by_capability("review").values()
        proofs = {each.target: renewed(needs.specs, each, "reviewed") for group in groups for each in group}
        for group in groups:
            job = AlteredTestsJob(self._session, group, self._start, list(map(needs.version_of, group)))
            if (review := self._answer_to(job)) is None:
                continue
            for each in group:
                if review.upholds(each):
                    self._record(needs, each, proofs[each.target])
                else:
                    needs.note(each, Refused(review.lines))

    def search(self, needs: Needs) -> None:
        for group in needs.by_capability("search").values():
            refuted = {each.target: said.refuted for each in group if (said := needs.searched(each)) and said.refuted}
            job = FindingJob(self._session, group, self._start, needs.tests_key, refuted)
            if (leads := self._answer_to(job)) is None:
                continue
            for each in group:
                lead = leads[each.target]
                fault = next(lead.faults(needs.specs.tree), "") if lead.tests else ""
                needs.note(each, Searched(lead, needs.tests_key, refuted=fault))

    def knock_out(self, needs: Needs) -> None:
        if not (requirements := needs.having("knock-out")):
            return
        repository, start = self._session.repository, self._start
        seen = GitTree.of_commit(repository, start.tree)
        with self._session.workspace() as workspace:
            trials = Trials(self._session, Subject("proof", {}, Advice()), workspace, start.head)
            for each in requirements:
                searched = needs.searched(each)
                assert searched is not None
                task = searched.lead.as_task()
                try:
                    tests = KnockOut(task, repository, start.tree, trials).evidence().tests
                except RejectedError as rejection:
                    needs.note(each, replace(searched, refuted=rejection.problems[0], tests_key=needs.tests_key))
                    continue
                proof = proof_for(seen, each.block, "knocked out", task.checks, tests=tests, files=task.proves)
                self._record(needs, each, replace(proof, changes=each.proof.changes if each.proof else []))

    @cached_property
    def _start(self) -> Start:
        return Start(index.snapshot(self._session.repository)[0], self._session.repository.head())

    def _answer_to(self, job: CapabilityJob[Answer]) -> Answer | None:
        if job.is_manual:
            self._session.emit("note", job.subject.id, f"no agent is set up as the {job.role}, so none was asked")
            return None
        if self._afresh:
            job.notes.forget(Attempts)
        try:
            return recipe.run(job)
        except UsedUpError as error:
            self._session.emit("failed", job.subject.id, str(error))
            self.has_failed = True
            return None

    def _record(self, needs: Needs, requirement: MainRequirement, proof: RequirementProof | None) -> None:
        assert proof is not None
        rewrite_files(self._session.project, in_locks({(requirement.capability, requirement.name): proof}))
        needs.forget(requirement)
        self.recorded.add(requirement.capability)
        self._session.emit("built", requirement.target, f"{proof.how}: {', '.join(proof.tests)}")
