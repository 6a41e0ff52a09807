"""What all work on code has in common: a boundary, the user's hooks, checks, and one commit."""

import posixpath
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from dodo_flow.base import patterns
from dodo_flow.base.commands import Check
from dodo_flow.base.errors import FlowError, errors_in
from dodo_flow.base.layout import DECISIONS, FEEDBACK
from dodo_flow.base.workflow_language import as_list
from dodo_flow.documents.task import is_protected
from dodo_flow.engine import commits
from dodo_flow.engine.checks import failures, run_checks
from dodo_flow.engine.landing import Rewrite
from dodo_flow.engine.prompts import Prompt, protocol
from dodo_flow.engine.recipe import Job, Product, RejectedError, Start
from dodo_flow.graph import builtins
from dodo_flow.graph.builtins import FileChange
from dodo_flow.graph.fingerprints import Source
from dodo_flow.graph.targets import specialists_for
from dodo_flow.workspace import index
from dodo_flow.workspace.git import SUBMODULE, SYMLINK
from dodo_flow.workspace.hooks import HookError, has_hooks, run_hooks
from dodo_flow.workspace.leaks import refuse_leaks
from dodo_flow.workspace.provisions import SetupError
from dodo_flow.workspace.workspace import Workspace


class BlockedAnswer(Struct):
    status: Literal["blocked"]
    reason: str = "it gave no reason"
    paths: list[str] = []


class CodeJob(Job[None]):
    checks: Sequence[Check]
    writes: Sequence[str]

    def bound(self, writes: Sequence[str], checks: Sequence[Check]) -> None:
        self.writes, self.checks = writes, checks
        self.boundary = list(dict.fromkeys([*writes, *self.session.settings.shared_writes]))
        self.commands = [check.run for check in checks]

    def start(self, workspace: Workspace) -> Start:
        head = self.session.repository.head()
        return Start(head, head)

    def before_call(self, workspace: Workspace) -> None:
        """Whatever would stop the result from being proven or landed is said before it is paid for."""
        refuse_leaks(workspace)
        self.session.require_approval(self.target)
        commits.refuse_if_in_the_way(self.session, self.writes)

    def may_write(self, path: str) -> bool:
        documents = [pattern for target in self.assessment.targets.values() for pattern in target.outputs]
        return super().may_write(path) and not is_protected(path) and not patterns.matches(path, documents)

    def add_rules(self, prompt: Prompt) -> None:
        prompt.add_list("Boundary: change only these", self.boundary)
        prompt.add_list("Checks that must pass", (_described(check) for check in self.checks))
        prompt.add("If you are blocked", protocol("blocked"))

    def through_hooks(self, workspace: Workspace, product: Product, summary: str) -> tuple[Product, str]:
        """The product and the commit message as the user's hooks leave them."""
        self._refuse_escaping_links(product)
        self._apply_diff_rules(product)
        message = commits.message_for(self.session, self.target, summary)
        if not product.differences or not has_hooks(workspace):
            return product, message
        try:
            return self._hooked(workspace, product, message)
        except HookError as error:
            # A formatter fails when it has changed something, and passes the second time.
            if (formatted := self._as_hooks_left_it(workspace, product)).tree == product.tree:
                raise _rejection(error) from None
        try:
            return self._hooked(workspace, formatted, message)
        except HookError as error:
            raise _rejection(error) from None

    def prove(self, workspace: Workspace, tree: str, head: str) -> None:
        # Loading afresh drops ignored files, so nothing that will not be committed can make a check pass.
        _load_patched(workspace, tree, head)
        if failed := failures(run_checks(self.session, self.target, workspace, self.checks)):
            raise RejectedError(*failed)

    def store_patch(self, product: Product) -> tuple[list[str], list[str]]:
        """For a receipt: the product's patch, if it has one, and the files that it touches."""
        repository = self.session.repository
        patch = repository.patch(product.start.tree, product.tree)
        files = [repository.to_project(each.path) for each in product.differences]
        return [self.session.project.local.content.put(patch)] if patch else [], files

    def commit(self, workspace: Workspace, product: Product, message: str, rewrites: dict[str, Rewrite]) -> None:
        patch = self.session.repository.patch(product.start.tree, product.tree)
        code = commits.Code(patch, product.start.head, lambda tree, head: self.prove(workspace, tree, head))
        try:
            # Feedback and answers are among the receipt's inputs, so a clone needs them to find the task fresh.
            whole = [self.change.path(FEEDBACK), self.change.path(DECISIONS)]
            commits.commit(self.session, self.target, message, rewrites, whole=whole, code=code if patch else None)
        except commits.ConflictError:
            raise RejectedError("the patch conflicts with commits made since; do the work again") from None

    def _hooked(self, workspace: Workspace, product: Product, message: str) -> tuple[Product, str]:
        _load_patched(workspace, product.tree, product.start.head)
        self.session.emit("working", self.target.id, "running git hooks")
        message = run_hooks(workspace, message)
        return self._as_hooks_left_it(workspace, product), message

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


def _load_patched(workspace: Workspace, tree: str, head: str) -> None:
    """The patch is at fault only if set-up works without it, and then fails again with it. Networks come and go."""
    try:
        workspace.load(tree, head=head)
    except SetupError:
        workspace.load(head, head=head)
        try:
            workspace.load(tree, head=head)
        except SetupError as error:
            raise RejectedError(f"it breaks what worked without it. {error.message}\n{error.output}") from None


def _rejection(error: HookError) -> Exception:
    if error.hook == "commit-msg":
        # The message is flow's, so another attempt would be money wasted.
        return FlowError(error.message, f"Make git.message in flow.yaml suit it; the work is kept. {error.fix}")
    return RejectedError(f"{error.message}\n{error.fix}")


def _described(check: Check) -> str:
    conditions = {key: value for key, value in msgspec.to_builtins(check).items() if key != "run"}
    return f"`{check.run}`" + (f" with {conditions}" if conditions else "")
