"""Keeping what the user's `pre-commit` hook does to a plan's documents, so that they are committed formatted."""

import contextlib
from collections.abc import Mapping, Sequence
from functools import partial

from dodo_flow.base import patterns
from dodo_flow.base.layout import OPENSPEC
from dodo_flow.engine.landing.checkout import Rewrite
from dodo_flow.engine.session import Session
from dodo_flow.graph.fingerprints import matches, stamp
from dodo_flow.workspace import index
from dodo_flow.workspace.hooks import HookError, HookObstacleError, check_files, has_file_hook
from dodo_flow.workspace.workspace import Workspace

Reformatted = dict[str, tuple[bytes, bytes]]
"""By path, a document before and after the hook."""


def formatted_by_hook(session: Session, workspace: Workspace, documents: Sequence[str]) -> Reformatted:
    """Run the hook on what is staged. A formatter that fails because it changed a document has not refused."""
    try:
        check_files(workspace, session.branch)
    except HookError:
        if not (found := _reformatted(session, workspace, documents)):
            raise
        return found
    return _reformatted(session, workspace, documents)


def formatted_tree(session: Session, tree: str, parent: str) -> str:
    """`tree`, with its new documents as the hook leaves them. A refusal is left for the commit to report."""
    repository, reformatted = session.repository, {}
    with session.workspace() as workspace, contextlib.suppress(HookError, HookObstacleError):
        if has_file_hook(workspace):
            workspace.load(tree, head=parent)
            reformatted = formatted_by_hook(session, workspace, [OPENSPEC])
    contents = {repository.prefix + path: after for path, (_, after) in reformatted.items()}
    entries = {path: repository.store(data, path=path) for path, data in contents.items()}
    return index.tree_with(repository, tree, entries) if entries else tree


def with_formatting(rewrites: Mapping[str, Rewrite], reformatted: Reformatted) -> dict[str, Rewrite]:
    return {**rewrites, **{path: partial(_rewrite, rewrites.get(path), *both) for path, both in reformatted.items()}}


def _rewrite(first: Rewrite | None, before: bytes, after: bytes, data: bytes | None) -> bytes | None:
    data = first(data) if first else data
    return after if data == before else data


def _reformatted(session: Session, workspace: Workspace, documents: Sequence[str]) -> Reformatted:
    """Only the documents that still mean the same. A hook may not change what a person approved."""
    if not documents:
        return {}
    repository, (tree, head) = session.repository, workspace.loaded
    staged, found = {each.path for each in repository.differences(head, tree)}, {}
    for each in repository.differences(tree, workspace.capture()):
        if each.path in staged and patterns.matches(path := repository.to_project(each.path), documents):
            before, after = (repository.as_checked_out(each.path, entry) for entry in (each.before, each.after))
            read = partial(session.assess().change.file, path)
            if before and after and matches(read(after), stamp(read(before))):
                found[path] = (before, after)
    return found
