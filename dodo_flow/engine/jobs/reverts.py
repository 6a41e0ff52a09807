"""Telling that a person has reverted one of flow's commits, so that flow does not quietly make it again."""

import contextlib

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.change import Change
from dodo_flow.graph.inputs import changed_inputs, inputs_of
from dodo_flow.graph.targets import Target, targets_of
from dodo_flow.store.lock import Receipt
from dodo_flow.workspace.git import literal
from dodo_flow.workspace.git_tree import GitTree


def reverting_commit(change: Change, receipt: Receipt, task: Target | None) -> str | None:
    """The commit of this branch that took the receipt's last patch out of the lock, unless flow did that itself.

    flow takes a patch back only when the task's inputs are no longer those that the patch was made for.
    """
    repository = change.project.require_repository()
    if not receipt.patches:
        return None
    patch, lock = receipt.patches[-1], literal([repository.prefix + change.lock_path])
    commit = repository.git.maybe("log", "-1", "--format=%h", "--no-follow", "--text", f"-S{patch}", "--", *lock)
    if not commit:
        return None
    with contextlib.suppress(FlowError):
        then = Change(change.project.seen_through(GitTree.of_commit(repository, commit)), change.id)
        is_gone = then.managed and not any(patch in each.patches for each in then.receipts.values())
        if is_gone and not (task and _had_other_inputs(then, task, receipt)):
            return commit
    return None


def _had_other_inputs(then: Change, target: Target, receipt: Receipt) -> bool:
    return bool(changed_inputs(receipt.inputs, inputs_of(then, targets_of(then).get(target.id, target))))
