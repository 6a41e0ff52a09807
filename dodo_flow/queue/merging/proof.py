"""Proving that a built change may be merged: the base is brought in, the checks pass, and a reviewer accepts it."""

from collections.abc import Callable

import msgspec
from msgspec import Struct

from dodo_flow.base.advice import Advice
from dodo_flow.base.commands import as_checks
from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import CHANGES
from dodo_flow.engine.jobs.recipe import Start
from dodo_flow.engine.landing.formatting import formatted_tree
from dodo_flow.engine.session import Session
from dodo_flow.queue.base_branch import Base
from dodo_flow.queue.merging import integration_checks
from dodo_flow.queue.merging.acceptance import Accept, AcceptanceJob, AcceptanceVerdict
from dodo_flow.queue.merging.fixes import Mend
from dodo_flow.queue.merging.moving import moved
from dodo_flow.queue.merging.resolver import Resolve
from dodo_flow.queue.merging.trial_merge import try_merge
from dodo_flow.queue.options import Archiver
from dodo_flow.queue.outcomes import ParkedError
from dodo_flow.queue.state import Blocker, Phase
from dodo_flow.queue.worktree_build import WorktreeBuild, make_commit, save


class OutdatedError(Exception):
    """The base has changed something that the change was built from."""


class NotAcceptedError(Exception):
    def __init__(self, findings: list[str]) -> None:
        self.findings = findings


class Proven(Struct, frozen=True):
    base: str
    head: str
    tree: str
    """That of `head`, with the change archived. It is the very tree that the base will have."""
    accepted: str
    """The key of what the reviewer accepted."""


class MergeProof:
    def __init__(
        self, worktree_build: WorktreeBuild, base: Base, archiver: Archiver, enter: Callable[[Phase], None]
    ) -> None:
        self._worktree_build = worktree_build
        self._base = base
        self._archiver = archiver
        self._enter = enter
        self._proven: Proven | None = None
        self._accepted = ""

    def on_the_base_as_it_is(self) -> Proven:
        """Prove the change on the base's tip. If either has moved, checks run again, and only changes cost calls."""
        base = self._base.tip
        if self._proven and (self._proven.base, self._proven.head) == (base, self._worktree_build.worktree.tip):
            return self._proven
        self.bring_in(base)
        with self._worktree_build.session() as session:
            tree = self._checked(session, base)
            self._accept(session, base)
            self._proven = Proven(base, session.repository.head(), tree, self._accepted)
        return self._proven

    def bring_in(self, base: str, *, only_if_clean: bool = False) -> None:
        worktree = self._worktree_build.worktree
        with self._worktree_build.session() as session:
            save(session)
            if session.repository.operation() or session.repository.uncommitted():
                raise self._parked("waiting", "Its worktree has uncommitted work", "Commit it or remove it")
            if worktree.contains(base):
                return
            head = session.repository.head()
            if worktree.contains(head, within=base):
                worktree.move_to(base)
                return
            trial = try_merge(session.repository, base)
            tree, choose = trial.tree, f"Merge {self._base.name}, choose, and commit"
            # Building on would pay for a plan that the person has since changed.
            if plans := [path for path in trial.conflicts if path.startswith(f"{session.repository.prefix}{CHANGES}/")]:
                reason = f"{', '.join(plans)} changed both on its branch and on {self._base.name}"
                raise self._parked("waiting", reason, choose)
            if trial.unplaced:
                raise self._parked("waiting", "\n".join(trial.unplaced), choose)
            if trial.conflicts:
                if only_if_clean:
                    return
                self._enter("resolving")
                tree = self._worktree_build.consult(Resolve(base, Start(tree, head), trial.conflicts, trial.remarks))
            worktree.move_to(make_commit(session, tree, head, f"bring in {self._base.name}", merging=base))

    def trust(self, accepted: str) -> None:
        """Take this key as accepted, since a run in some clone has paid for that verdict."""
        self._accepted = accepted

    def mend(self, findings: list[str], *, afresh: bool) -> None:
        """Land one fix for what the reviewer found, or else park the change as rejected."""
        if why_not := self._worktree_build.consult(Mend(findings, afresh)):
            raise self._parked("rejected", "\n".join([*findings, why_not]), "Mend it, and commit")

    def _checked(self, session: Session, base: str) -> str:
        self._enter("checking")
        if not session.assess().complete:
            raise OutdatedError
        tree, faults = self._try_checks(session)
        if faults:
            self._enter("resolving")
            head = session.repository.head()
            mended = self._worktree_build.consult(Resolve(base, Start(head, head), faults=faults))
            self._worktree_build.worktree.move_to(make_commit(session, mended, head, f"fit {self._base.name}"))
            tree, faults = self._try_checks(session)
        if faults:
            raise ParkedError("failed", "\n".join(["The checks fail once it is archived", *faults]))
        return tree

    def _try_checks(self, session: Session) -> tuple[str, list[str]]:
        """The archived tree, and the failures. Only the project's checks run there: a change's may name its folder."""
        archived, shared = self._archived(session), as_checks(session.settings.checks)
        own = [check for check in integration_checks.all_of(session.assess()) if check not in shared]
        with session.workspace() as workspace:
            faults = integration_checks.failing(session, workspace, session.repository.head(), own)
            return archived, faults + integration_checks.failing(session, workspace, archived, shared)

    def _archived(self, session: Session) -> str:
        """The tree with the change archived. It is not committed, so the change stays active until the end."""
        try:
            return formatted_tree(session, moved(session, self._archiver.archive), session.repository.head())
        except FlowError as error:
            raise self._parked("waiting", f"It cannot be archived: {error}", "Mend that, and commit") from None

    def _accept(self, session: Session, base: str) -> None:
        job = AcceptanceJob(session, base)
        if job.key == self._accepted:
            return
        self._enter("accepting")
        if job.is_manual:
            clears = f"Name one under `agents` in flow.yaml and commit that, then run: {self._worktree_build.again}"
            raise ParkedError("waiting", "No agent is set up to accept it", Blocker(self._base.person, clears))
        decision = msgspec.json.decode(self._worktree_build.consult(Accept(base)), type=AcceptanceVerdict)
        findings = "\n".join(decision.lines)
        if decision.verdict == "blocked":
            blocker = Blocker(decision.owner or self._base.person, decision.clears or "See the reason.")
            raise ParkedError("waiting", findings or "The reviewer found it blocked", blocker)
        if not decision.passes:
            raise NotAcceptedError(decision.lines or ["The reviewer gave no reason"])
        self._accepted = job.key

    def _parked(self, phase: Phase, reason: str, advice: str) -> ParkedError:
        return ParkedError(
            phase, reason, Blocker(self._base.person, self._worktree_build.in_the_worktree(Advice(advice)))
        )
