"""One admission of one change, from its worktree to its end. Each step first asks git whether it is done already."""

import contextlib
import shlex
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import CancelledError, FlowError
from dodo_flow.base.events import Event
from dodo_flow.base.settings.run import Ending
from dodo_flow.documents.openspec.dependencies import change_folders
from dodo_flow.engine.shipping.branches import is_another_roots
from dodo_flow.graph.change import Change
from dodo_flow.graph.commands import RunAs, remember
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import BATCH, targets_of
from dodo_flow.queue import outcomes
from dodo_flow.queue.base_branch import Base, UncleanCheckoutError, refuse_own_branch
from dodo_flow.queue.board import Board
from dodo_flow.queue.delivery import Delivery
from dodo_flow.queue.ledger import Amount, Ledger
from dodo_flow.queue.merging import acceptance, resolver
from dodo_flow.queue.merging.moving import reopen_on_its_branch
from dodo_flow.queue.merging.proof import MergeProof, NotAcceptedError, OutdatedError
from dodo_flow.queue.options import Archiver, RunOptions
from dodo_flow.queue.outcomes import ParkedError, RunOutcome, changes_in, record_ref, tip_of
from dodo_flow.queue.pushed import pushed_changes
from dodo_flow.queue.remote.handover import push_outcome
from dodo_flow.queue.remote.spending import count_job
from dodo_flow.queue.seal import Seal, last_seal
from dodo_flow.queue.state import PARKED, Blocker, Phase
from dodo_flow.queue.worktree import Worktree
from dodo_flow.queue.worktree_build import WorktreeBuild, make_commit, outcome_of, save
from dodo_flow.store.notes import Attempts
from dodo_flow.workspace.code_host import CodeHost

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


def forget_used_up_attempts(project: Project, change: str) -> None:
    """What `--retry` does. `project` is the worktree's."""
    project.local.notes(change, resolver.TARGET).forget(Attempts)
    targets = targets_of(Change(project, change)) if change in project.change_ids() else {}
    for name in (*targets, BATCH, acceptance.TARGET):
        project.local.notes(change, name).forget_used_up_attempts()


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
        self._delivery = None
        if run.base.ending != "merge":
            self._delivery = Delivery(CodeHost(self._repository), self._worktree, run.base, run.options)

    def play(self) -> RunOutcome:
        try:
            outcome = self._carry()
        except FlowError as error:
            outcome, self.awaits_clean_checkout = outcome_of(error), isinstance(error, UncleanCheckoutError)
        self._count_cost()
        if outcome.phase == "merged":
            self._run.ledger.history.retire(self._change)
            self._worktree.remove(self._run.base.ref)
        elif outcome.phase == "rejected" and self._run.options.fetch:
            self._share_rejection(self._worktree.tip, outcome)
        elif tip := self._worktree.tip:
            outcomes.record(self._repository, self._change, tip, outcome)
        # A clone of a single branch tracks no other, so there only the worktree shows that the work exists.
        if outcome.phase == "pushed" and pushed_changes(self._run.project, [self._change]):
            self._worktree.release()
        return outcome

    def _carry(self) -> RunOutcome:
        run, base, worktree = self._run, self._run.base, self._worktree
        refuse_own_branch(run.project, self._change)
        if merged := base.merged(self._change):
            return merged
        base.require_committed(self._change)
        was_cut_short = worktree.exists and not tip_of(self._repository, record_ref(self._repository, self._change))
        project = self._open()
        remember(project, self._change, RunAs(run.options.again(self._change).verb))
        is_archived = self._change in changes_in(self._repository, worktree.ref)[1]
        if is_archived:
            self._refuse_a_namesakes_branch(project)
        seal = last_seal(self._repository, worktree.ref, base.tip, base.ref)
        if self._delivery:
            self._delivery.rehearse()
            if seal and self._still_holds(seal):
                return self._delivery.send()
            self._proof.trust(seal.accepted if seal else "")
        elif (seal or is_archived) and not run.options.ending:
            raise self._sent_already(seal.ending if seal else "pull-request")
        earlier = outcomes.recorded(self._repository, self._change, worktree.tip)
        if earlier and earlier.calls and run.options.fetch:
            self._spent_elsewhere = Amount(earlier.calls, earlier.usd)
            if earlier.phase != "rejected":  # An owner's rejection repeats the sums of the jobs before it.
                count_job(run.project, self._change, earlier.calls, earlier.usd)
            # A job's failed attempts are not known here, so trying again would pay for them twice.
            is_answered = project.require_repository().uncommitted()
            if earlier.phase in PARKED and not run.options.retry and not is_answered:
                return earlier
        outcomes.forget(self._repository, self._change)
        if is_archived:
            reopen_on_its_branch(worktree, run.archiver)
        if run.options.retry:
            forget_used_up_attempts(worktree.project(), self._change)
        self._bring_in_unpushed_plan()
        # Work that a kill interrupted is stored under the code that it began on, so it goes on from there.
        if not was_cut_short or is_archived or project.settings != run.project.settings:
            self._proof.bring_in(base.tip, only_if_clean=True)
        return self._build_and_end()

    def _open(self) -> Project:
        """Open the worktree. A remote's commits bring commands to run, so they are taken only where it was asked."""
        run, worktree = self._run, self._worktree
        if is_another_roots(run.project, self._change):
            blocker = Blocker(run.base.person, "Finish that one and delete its branch, or rename this change.")
            raise ParkedError("waiting", f"{worktree.branch} holds another root's change of this name", blocker)
        if self._delivery or run.options.fetch or run.cluster:
            project = worktree.take_up(CodeHost(self._repository).remote, run.base.tip)
        else:
            pushed = pushed_changes(run.project, [self._change]).get(self._change)
            if pushed and not worktree.contains(pushed.commit):
                raise ParkedError("waiting", pushed.reason, Blocker(run.base.person, str(pushed.next)))
            project = worktree.open(run.base.tip)
        run.board.set(self._change, worktree=str(worktree.root))
        return project

    def _still_holds(self, seal: Seal) -> bool:
        """Whether the branch is as it was proven, and the base has gained nothing since."""
        base, worktree = self._run.base, self._worktree
        return (
            seal.is_for(self._repository.tree_id(worktree.tip))
            and worktree.contains(base.tip)
            and not base.has_unpushed(self._change, worktree.ref)
        )

    def _bring_in_unpushed_plan(self) -> None:
        base, worktree = self._run.base, self._worktree
        if base.has_unpushed(self._change, worktree.ref):
            self._proof.bring_in(base.local_tip)
            if tree := base.without_other_plans(self._change, worktree.tip):
                with self._worktree_build.session() as session:
                    worktree.move_to(make_commit(session, tree, worktree.tip, "leave out other plans"))

    def _build_and_end(self) -> RunOutcome:
        """Build, then merge or push. Going round again gives up the turn to merge; the lock bounds the mending."""
        builds_left, afresh = self._run.project.settings.limits.attempts, self._run.options.retry
        while builds_left:
            self._build()
            try:
                return self._push(self._delivery) if self._delivery else self._merge()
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
            with self._worktree_build.session() as session:
                save(session)  # An answer that was given here travels only in a commit.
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
            blocker = Blocker(run.base.person, f"Merge {', '.join(unmet)}, then run: {self._worktree_build.again}")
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

    def _push(self, delivery: Delivery) -> RunOutcome:
        proven = self._proof.on_the_base_as_it_is()
        if self.cancel.is_set():
            raise CancelledError
        seal = Seal(self._run.base.ending, proven.accepted, proven.tree)
        with self._worktree_build.session() as session:
            self._worktree.move_to(make_commit(session, proven.tree, proven.head, "archive", seal=seal))
        return delivery.send()

    def _sent_already(self, ending: Ending) -> ParkedError:
        """Park a change that went to the remote. Merging it here as well would go round its review."""
        run, change = self._run, self._change
        update, merge = (RunOptions(ending=each).again(change) for each in (ending, "merge"))
        blocker = Blocker(run.base.person, f"To bring it up to date, run: {update}\nTo merge it here, run: {merge}")
        return ParkedError("waiting", f"It was pushed as {self._worktree.branch}, to be merged from there", blocker)

    def _refuse_a_namesakes_branch(self, project: Project) -> None:
        """Park a change whose branch holds an earlier change of that name, as a squashed branch may."""
        folder, worktree = self._repository.prefix + change_folders(project.tree)[self._change], self._worktree
        if self._repository.tree_entries(self._run.base.ref, [folder]):
            remove = shlex.join(["git", "worktree", "remove", str(worktree.top)])
            clears = f"Run `{remove}`, delete the branch here and on any remote, and run again."
            reason = f"{worktree.branch} holds an earlier change of this name"
            raise ParkedError("waiting", reason, Blocker(self._run.base.person, clears))

    def _share_rejection(self, tip: str, outcome: RunOutcome) -> None:
        """Push a rejected change's branch and outcome, or the next fresh machine would pay for the same verdicts."""
        spent = self._run.ledger.spent_on(self._change) + self._spent_elsewhere
        outcomes.record(self._repository, self._change, tip, replace(outcome, calls=spent.calls, usd=spent.usd))
        with contextlib.suppress(FlowError):
            CodeHost(self._repository).push(tip, self._worktree.branch)
            push_outcome(self._repository, self._change)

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
