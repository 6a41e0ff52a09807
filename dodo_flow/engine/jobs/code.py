"""What all work on code has in common: a boundary, the user's hooks, the judge, and one commit."""

import posixpath
from collections.abc import Sequence
from functools import partial
from typing import Literal, NoReturn

import msgspec
from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.commands import as_checks
from dodo_flow.base.errors import WaitingError, errors_in
from dodo_flow.base.files import protocol
from dodo_flow.base.layout import DECISIONS, FEEDBACK
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.base.text import first_few
from dodo_flow.documents.tasks.task import is_protected
from dodo_flow.engine.jobs import ignored_outputs, recipe
from dodo_flow.engine.jobs.prompts import Prompt
from dodo_flow.engine.jobs.recipe import HeldError, Job, Product, Start
from dodo_flow.engine.jobs.reverts import reverting_commit
from dodo_flow.engine.jobs.reviews import PatchReview
from dodo_flow.engine.landing import commits
from dodo_flow.engine.landing.checkout import Rewrite, landing
from dodo_flow.engine.landing.messages import CommitType
from dodo_flow.engine.proof.judge import Duties, Judgement, judge, require_passing_checks
from dodo_flow.engine.proof.patch import Patch
from dodo_flow.engine.proof.trials import Trials, load_patched
from dodo_flow.engine.rejection import RejectedError
from dodo_flow.engine.session import DelayedError
from dodo_flow.graph import builtins
from dodo_flow.graph.builtins import FileChange
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.inputs import TASK_ENTRY
from dodo_flow.graph.targets import Target, specialists_for
from dodo_flow.store.lock import Receipt
from dodo_flow.store.notes import Attempt, Blocked, Draft, Files, Withheld
from dodo_flow.workspace import index
from dodo_flow.workspace.git import SUBMODULE, SYMLINK
from dodo_flow.workspace.hooks import HookError, check_files, has_file_hook
from dodo_flow.workspace.leaks import refuse_leaks
from dodo_flow.workspace.workspace import Workspace

INHERITED = "@inherited"
"""Names the notes that hold the work of the fix from which a change was started."""

_MOST_NAMED = 10


class BlockedAnswer(Struct):
    status: Literal["blocked"]
    reason: str = "it gave no reason"
    paths: list[str] = []


class CodeJob(Job[None]):
    duties: Duties
    writes: Sequence[str]
    summary = ""
    """For the subject of the work's commit. Work that makes no commit of its own has none."""
    commit_type: CommitType = "fix"
    needs_exact_setup = False
    """The work answers for checks that failed on a set-up made from the very tree, and must pass on such a one."""

    def set_duties(self, writes: Sequence[str], duties: Duties) -> None:
        self.writes, self.duties = writes, duties
        self.boundary = list(dict.fromkeys([*writes, *self.session.settings.shared_writes]))
        checks = as_checks([*duties.all_checks, *self.session.settings.checks])
        self.commands = list(dict.fromkeys(each.run for each in checks))

    @property
    def entry(self) -> str:
        """Names the work as it was given to the agent. A wait for a person holds for as long as this stays."""
        return self.key

    def start(self, workspace: Workspace) -> Start:
        head = self.session.repository.head()
        return Start(head, head)

    def before_first_call(self, workspace: Workspace) -> None:
        if self.summary:
            commits.try_message(self.session, workspace, self.message())

    def before_call(self, workspace: Workspace) -> None:
        """Whatever would stop the result from being proven or landed is said before it is paid for."""
        refuse_leaks(workspace)
        self.session.require_approval(self.subject)
        try:
            commits.refuse_if_in_the_way(self.session, self.writes)
        except DelayedError:
            with landing(self.session.project):  # What a parallel task is landing looks uncommitted for a moment.
                commits.refuse_if_in_the_way(self.session, self.writes)

    def may_write(self, path: str) -> bool:
        documents = [pattern for target in self.assessment.targets.values() for pattern in target.outputs]
        return super().may_write(path) and not is_protected(path) and not patterns.matches(path, documents)

    def add_rules(self, prompt: Prompt) -> None:
        prompt.add_list("Boundary: change only these", self.boundary)
        prompt.add_list("Checks that must pass", map(str, self.duties.checks))
        shared = (check for check in as_checks(self.session.settings.checks) if check not in self.duties.checks)
        prompt.add_list("The project's checks, which your work may not break", map(str, shared))
        alterable = [*self.duties.alterable, *(each for task in self.duties.tasks for each in task.alterable)]
        prompt.add_list("Tests of other work that you may change", alterable)
        prompt.add("If you are blocked", protocol("blocked"), shared=True)

    def handle_reply(self, attempt: Attempt) -> None:
        try:
            super().handle_reply(attempt)
            self.handle_obstacles(attempt)
        except HeldError:
            self.change.notes(self.shown_at).put(Draft(attempt.patch, attempt.ignored))
            raise

    def handle_obstacles(self, attempt: Attempt) -> None:
        """Stop for an agent that says it is blocked. The paths that it asks for are offered to a person."""
        if answer := recipe.answer_in(attempt, BlockedAnswer):
            tree = self.change.tree
            inside = (
                path for path in answer.paths if path[:1] != "/" and not patterns.leaves_project(path, tree.depth)
            )
            asked = (patterns.shortest(path, tree.prefix) if patterns.climb(path) else path for path in inside)
            wanted = [path for path in asked if not is_protected(path) and not patterns.allows(path, self.boundary)]
            needs = f" (it asks for {', '.join(answer.paths)})" if answer.paths else ""
            blocked = Blocked(answer.reason, wanted, attempt.patch, self.entry, attempt.ignored)
            self._hold(blocked, f"The {self.role} is blocked: {answer.reason}{needs}")

    def saved_attempts(self) -> list[Attempt]:
        """The patch that an agent left when it asked for wider paths, now that it has them."""
        blocked = self.subject.target and self.assessment.blocked(self.subject.target)
        granted = blocked and blocked.paths and all(patterns.allows(path, self.boundary) for path in blocked.paths)
        # Work that has ignored files is not whole as a patch. The next call gets it as a draft.
        has_work = blocked and not blocked.ignored and self.session.project.local.content.get(blocked.patch)
        return [Attempt(blocked.patch, "")] if blocked and granted and has_work else []

    def draft(self) -> Attempt | None:
        left = self.change.notes(self.shown_at).get(Draft)
        left = left or (self.change.notes(INHERITED).get(Draft) if self.mode == "create" else None)
        is_kept = left and (left.ignored or self.session.project.local.content.get(left.patch))
        return Attempt(left.patch, "", ignored=left.ignored) if left and is_kept else None

    def ignored_outputs(self, workspace: Workspace) -> Files:
        return ignored_outputs.collected(self.session, workspace, self.boundary, self.may_write)

    def trials(self, workspace: Workspace, head: str) -> Trials:
        return Trials(self.session, self.subject, workspace, head, exact_setup=self.needs_exact_setup)

    def patch_of(self, product: Product) -> Patch:
        return Patch(self.session.repository, product.start.tree, product.tree, product.differences)

    def judged(self, workspace: Workspace, product: Product, patch: Patch) -> Judgement:
        """The judge's word on a patch that may land. Any other is rejected, or waits for a person."""
        trials = self.trials(workspace, product.start.head)
        if not all(product.attempt.ignored.values()):
            trials.on_patched(patch.tree, self.duties.all_checks)
            ignored_outputs.refuse_unnamed(product.attempt.ignored, workspace.ignored_outputs())
        judgement = judge(self.assessment, patch, self.duties, trials)
        if judgement.forbidden:
            self._require_leave_for_tests(product, judgement)
        return judgement

    def reviewed(self, product: Product, judgement: Judgement, *, always: bool = False) -> bool:
        """Have a reviewer pass what the judge cannot settle. False if none was asked."""
        unproven = [f"Task {name}" for name, shown in judgement.shown.items() if shown.proof is None]
        doubts = {"revision": unproven, "altered": judgement.evidence.altered, "skipped": judgement.evidence.skipped}
        doubts = {name: subjects for name, subjects in doubts.items() if subjects}
        if not doubts and not always:
            return False
        group = self.change.workflow.task_spec
        review = PatchReview(self, (group and group.reviewer) or "code-reviewer", product, doubts)
        if review.is_manual:  # A person who reviews does so once, on the whole change.
            return False
        if not (verdict := recipe.run(review)).passes:
            found = (f"the reviewer found: {each}" for each in verdict.lines or ["it gave no reason"])
            raise RejectedError(*found, kind="failed review")
        for finding in verdict.lines:
            self.session.emit("note", self.subject.id, f"the reviewer remarks: {finding}")
        return True

    def accepted_by(self, patch: str, reason: str) -> str:
        """The person who has let this very patch land in spite of `reason`, if anyone has."""
        held = self.subject.target and self.assessment.withheld(self.subject.target)
        return held.accepted_by if held and (held.patch, held.reason, held.entry) == (patch, reason, self.entry) else ""

    def require_acceptance(self, patch: str, reason: str) -> str:
        """Wait until a person lets the patch land, and then return that person's name."""
        return self.accepted_by(patch, reason) or self._hold(
            Withheld(reason, patch, self.entry), f"The {self.role}'s patch cannot land, as {reason}"
        )

    def refuse_if_reverted(self, receipt: Receipt, task: Target | None = None) -> None:
        """Work that a person took out of the branch goes back in only on a person's word."""
        if commit := reverting_commit(self.change, receipt, task):
            self.require_acceptance(receipt.patches[-1], f"it landed before, and commit {commit} reverted it")

    def message(self) -> str:
        """The commit's message, as far as it is known before the work is judged."""
        return commits.message_for(self.session, self.subject, self.summary, self.commit_type)

    def formatted(self, workspace: Workspace, product: Product) -> Product:
        """The product as the user's `pre-commit` hook leaves it. One that the hook or a rule refuses is rejected."""
        self._refuse_escaping_links(product)
        self._apply_diff_rules(product)
        if not product.differences or not has_file_hook(workspace):
            return product
        try:
            return self._hooked(workspace, product)
        except HookError as error:
            # A formatter fails when it has changed something, and passes the second time.
            if (formatted := self._as_hooks_left_it(workspace, product)).tree == product.tree:
                raise _rejection(error) from None
        try:
            return self._hooked(workspace, formatted)
        except HookError as error:
            raise _rejection(error) from None

    def require_passing_checks(self, workspace: Workspace, tree: str, head: str) -> None:
        """For work that was judged before, and now lies on other code."""
        repository = self.session.repository
        patch = Patch(repository, head, tree, repository.differences(head, tree))
        require_passing_checks(self.session.assess(), patch, self.duties, self.trials(workspace, head))

    def store_patch(self, product: Product) -> tuple[list[str], list[str]]:
        """For a receipt: the product's patch, if it has one, and the files that it touches."""
        repository = self.session.repository
        patch = repository.patch(product.start.tree, product.tree)
        files = [repository.to_project(each.path) for each in product.differences]
        return [self.session.project.local.content.put(patch)] if patch else [], files

    def commit(self, workspace: Workspace, product: Product, message: str, rewrites: dict[str, Rewrite]) -> None:
        patch = self.session.repository.patch(product.start.tree, product.tree)
        code = commits.Code(patch, product.start.head, partial(self.require_passing_checks, workspace))
        for attempt in reversed([*product.earlier, product.attempt]):
            ignored_outputs.deliver(self.session, self.subject.id, attempt.ignored)
        try:
            # Feedback and answers are among the receipt's inputs, so a clone needs them to find the task fresh.
            whole = [self.change.path(FEEDBACK), self.change.path(DECISIONS)]
            commits.commit(self.session, self.subject, message, rewrites, whole=whole, code=code if patch else None)
        except commits.ConflictError:
            raise RejectedError(
                "the patch conflicts with commits made since; do the work again", kind="collision"
            ) from None
        self.change.notes(self.shown_at).forget(Blocked, Draft, Withheld)

    def _hold(self, note: Blocked | Withheld, why: str) -> NoReturn:
        if (target := self.subject.target) is None:
            raise WaitingError(why)
        self.change.notes(target.id).put(note, self.assessment.key(target, without=TASK_ENTRY))
        raise HeldError

    def _require_leave_for_tests(self, product: Product, judgement: Judgement) -> None:
        """The agent is told once. If it holds that the tests must change, a person decides."""
        tests = [name + (f" (of {work})" if work else "") for name, work in judgement.forbidden.items()]
        listed = first_few(tests, _MOST_NAMED)
        reason = f"it changes, removes or hides existing tests that it may not: {listed}"
        was_told = any(each.rejected_as == "changes tests" for each in product.earlier)
        is_last = len(product.earlier) + 1 >= self.session.settings.limits.attempts
        if was_told or is_last:
            self.require_acceptance(product.attempt.patch, reason)
            return
        advice = protocol("changed-tests").format(files=", ".join(judgement.test_edits))
        raise RejectedError(f"{reason}\n{advice}", kind="changes tests", undone=judgement.test_edits)

    def _hooked(self, workspace: Workspace, product: Product) -> Product:
        load_patched(workspace, product.tree, product.start.head)
        self.session.emit("working", self.subject.id, "running git hooks")
        check_files(workspace, self.session.branch)
        return self._as_hooks_left_it(workspace, product)

    def _as_hooks_left_it(self, workspace: Workspace, product: Product) -> Product:
        repository, own = self.session.repository, {each.path for each in product.differences}
        changed = repository.differences(product.tree, workspace.capture())
        tree = index.tree_with(
            repository, product.tree, {each.path: each.after for each in changed if each.path in own}
        )
        return msgspec.structs.replace(product, tree=tree, differences=repository.differences(product.start.tree, tree))

    def _apply_diff_rules(self, product: Product) -> None:
        repository, group = self.session.repository, self.change.workflow.task_spec
        paths = {repository.to_project(each.path): each for each in product.differences}
        specialists = specialists_for(self.change, group, paths) if group else []
        names = [name for each in (group, *specialists) if each for name in as_list(each.validate)]

        def text(entry: str) -> str | None:
            return Source(repository.blob(entry) or b"").text if entry else None

        files = [FileChange(path, text(each.before), text(each.after)) for path, each in paths.items()] if names else []
        if errors := errors_in(finding for name in names for finding in builtins.diff_rules[name](self.change, files)):
            raise RejectedError(*map(str, errors))

    def _refuse_escaping_links(self, product: Product) -> None:
        for each in product.differences:
            if each.after.startswith(SUBMODULE) or each.before.startswith(SUBMODULE):
                raise RejectedError(f"{each.path} is a submodule, which a task cannot change")
            if each.after.startswith(SYMLINK):
                to = (self.session.repository.blob(each.after) or b"").decode(errors="replace")
                place = posixpath.normpath(posixpath.join(posixpath.dirname(each.path), to))
                if place.startswith("/") or patterns.leaves_project(place):
                    raise RejectedError(f"{each.path} is a link to {to}, which is outside the repository")


def _rejection(error: HookError) -> RejectedError:
    return RejectedError(f"{error.message}\n{error.fix}")
