"""One admission of one change, from its worktree to its merge. Each step first asks git whether it is done already."""

import shlex
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from dodo_flow.base.errors import CancelledError, FlowError, UsageError
from dodo_flow.base.events import Event
from dodo_flow.documents.openspec.dependencies import change_folders
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project
from dodo_flow.queue import outcomes
from dodo_flow.queue.base_branch import Base, UncleanCheckoutError
from dodo_flow.queue.board import Board
from dodo_flow.queue.ledger import Amount, Ledger
from dodo_flow.queue.merging import acceptance, resolver
from dodo_flow.queue.merging.proof import MergeProof, NotAcceptedError, OutdatedError
from dodo_flow.queue.options import Archiver, RunOptions
from dodo_flow.queue.outcomes import RECORDS, ParkedError, RunOutcome, changes_in, tip_of
from dodo_flow.queue.remote.handover import publish, take_up
from dodo_flow.queue.state import PARKED, Blocker, Phase
from dodo_flow.queue.worktree import Worktree
from dodo_flow.queue.worktree_build import WorktreeBuild, make_commit, outcome_of
from dodo_flow.store.notes import Attempts

if TYPE_CHECKING:
    from dodo_flow.queue.remote.cluster import Cluster


class Run(Struct, kw_only=True):
    """What the episodes of one owner share."""

    project: Project
    options: RunOptions
    archiver: Archiver
    base: Base
    ledger: Ledger
    board: Board
    wake: Callable[[], None]
    cluster: "Cluster | None" = None


class Episode:
    def __init__(self, run: Run, change: str) -> None:
        self.cancel = threading.Event()
        self.awaits_clean_checkout = False
        self._run = run
        self._change = change
        self._repository = run.project.require_repository()
        self._worktree = Worktree(run.project, change)
        self._worktree_build = WorktreeBuild(
            self._worktree, run.options, run.ledger.allowance.folder, self._hear, self.cancel
        )
        self._proof = MergeProof(self._worktree_build, run.base, run.archiver, self._enter)
        self._spent_elsewhere = Amount(0, 0)

    def play(self) -> RunOutcome:
        try:
            outcome = self._carry()
        except FlowError as error:
            outcome, self.awaits_clean_checkout = outcome_of(error), isinstance(error, UncleanCheckoutError)
        self._count_cost()
        if outcome.phase == "merged":
            self._run.ledger.history.retire(self._change)
            self._worktree.remove(self._run.base.ref)
        elif tip := self._worktree.tip:
            outcomes.record(self._repository, self._change, tip, outcome)
        return outcome

    def _carry(self) -> RunOutcome:
        run, worktree = self._run, self._worktree
        if outcomes.is_merged(self._repository, self._change, run.base.ref):
            return RunOutcome("merged")
        if worktree.ref == run.base.ref:
            raise UsageError(f"Your checkout is on {worktree.branch}, this change's own branch", "Switch to the base.")
        run.base.require_committed(self._change)
        was_cut_short = worktree.exists and not tip_of(self._repository, f"{RECORDS}/{self._change}")
        is_shared = run.options.fetch or run.cluster is not None
        project = take_up(worktree, self._repository, run.base.tip) if is_shared else worktree.open(run.base.tip)
        run.board.set(self._change, worktree=str(worktree.root))
        earlier = outcomes.recorded(self._repository, self._change, worktree.tip)
        if self._change in changes_in(self._repository, worktree.ref)[1]:
            self._refuse_a_namesakes_branch(project)
            return self._already_archived(earlier)
        if earlier and earlier.calls and run.options.fetch:
            self._spent_elsewhere = Amount(earlier.calls, earlier.usd)
            # A job's failed attempts are not known here, so trying again would pay for them twice.
            if earlier.phase in PARKED and not run.options.retry:
                return earlier
        outcomes.forget(self._repository, self._change)
        if run.options.retry:
            project.local.notes(self._change, resolver.TARGET).forget(Attempts)
            project.local.notes(self._change, acceptance.TARGET).forget_used_up_attempts()
        # Work that a kill interrupted is stored under the code that it began on, so it goes on from there.
        if not was_cut_short or project.settings != run.project.settings:
            self._proof.bring_in(run.base.tip, only_if_clean=True)
        return self._build_and_end()

    def _build_and_end(self) -> RunOutcome:
        """Build, then merge or push. Going round again gives up the turn to merge; the lock bounds the mending."""
        builds_left, afresh = self._run.project.settings.limits.attempts, self._run.options.retry
        while builds_left:
            self._build()
            try:
                return self._merge() if self._run.options.ending == "merge" else self._push()
            except OutdatedError:
                builds_left -= 1
            except NotAcceptedError as rejection:
                self._enter("building")
                self._proof.mend(rejection.findings, afresh=afresh)
                afresh = False
        raise ParkedError("stalled", "The base keeps changing what it is built from")

    def _build(self) -> None:
        run = self._run
        self._enter("building")
        if run.cluster and not self._is_complete():
            spent, outcome = run.cluster.build(self._worktree, self.cancel)
            self._spent_elsewhere += spent
            if outcome.phase != "built":
                raise ParkedError(outcome.phase, outcome.reason, outcome.blocker)
        self._worktree_build.build(run.ledger.slots)
        # A proposal that was written just now may name dependencies that the order could not know of.
        merged = run.base.merged_changes()
        if unmet := [
            name for name in Change.of(self._worktree.project(), self._change).dependencies if name not in merged
        ]:
            blocker = Blocker(run.base.person, f"Merge {', '.join(unmet)}, then run: flow run {self._change}")
            raise ParkedError("waiting", f"It depends on {', '.join(unmet)}", blocker)

    def _merge(self) -> RunOutcome:
        base = self._run.base
        # Done ahead of its turn, so that the slow part, the reviewer, holds up no other change.
        self._proof.on_the_base_as_it_is()
        self._enter("merging")
        while not base.turn.acquire(timeout=0.1):
            if self.cancel.is_set():
                raise CancelledError
        try:
            while True:
                base.require_clean(self._change)
                proven = self._proof.on_the_base_as_it_is()
                self._enter("merging")
                with self._worktree_build.session() as session:
                    archive = make_commit(session, proven.tree, proven.head, "archive")
                    merge = make_commit(session, proven.tree, proven.base, "merge", merging=archive)
                if base.advance(self._change, proven.base, merge):
                    return RunOutcome("merged", commit=merge)
        finally:
            base.turn.release()

    def _push(self) -> RunOutcome:
        proven = self._proof.on_the_base_as_it_is()
        self._enter("merging")
        with self._worktree_build.session() as session:
            self._worktree.move_to(make_commit(session, proven.tree, proven.head, "archive"))
        return self._already_archived(None)

    def _already_archived(self, earlier: RunOutcome | None) -> RunOutcome:
        run, branch = self._run, self._worktree.branch
        if run.options.ending != "merge":
            return RunOutcome("pushed", publish(self._worktree, run.project, run.base, run.options.ending))
        if earlier and earlier.phase == "pushed":
            return earlier
        blocker = Blocker(run.base.person, f"Merge {branch} yourself, or run: flow run {self._change} --end push")
        raise ParkedError("waiting", f"It is archived on {branch} already", blocker)

    def _refuse_a_namesakes_branch(self, project: Project) -> None:
        """Park a change whose branch holds an earlier change of that name, as a squashed branch may."""
        folder, worktree = self._repository.prefix + change_folders(project.tree)[self._change], self._worktree
        if self._repository.tree_entries(self._run.base.ref, [folder]):
            remove = shlex.join(["git", "worktree", "remove", str(worktree.top)])
            blocker = Blocker(self._run.base.person, f"Run `{remove}`, delete the branch, and run again.")
            raise ParkedError("waiting", f"{worktree.branch} holds an earlier change of this name", blocker)

    def _is_complete(self) -> bool:
        with self._worktree_build.session() as session:
            return session.assess().complete

    def _enter(self, phase: Phase) -> None:
        if self.cancel.is_set():
            raise CancelledError
        self._run.board.set(self._change, phase=phase)
        self._run.wake()

    def _hear(self, event: Event) -> None:
        self._run.board.tell(event)
        if event.kind in ("built", "failed"):
            self._count_cost()

    def _count_cost(self) -> None:
        spent = self._run.ledger.spent_on(self._change) + self._spent_elsewhere
        self._run.board.set(self._change, calls=spent.calls, usd=spent.usd)
