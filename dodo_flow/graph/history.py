"""Finding the content that a receipt's stamp stands for: in the local store, or else in git."""

import contextlib
from collections.abc import Iterator

from msgspec.structs import replace

from dodo_flow.base.errors import FlowError
from dodo_flow.graph.change import Change
from dodo_flow.graph.fingerprints import Source, content_key, matches
from dodo_flow.graph.inputs import inputs_of, outputs_of
from dodo_flow.graph.targets import Target, targets_of

_COMMITS_SEARCHED = 40


def recorded_source(change: Change, target: Target, name: str, stamp: str) -> Source | None:
    """The input or output of this name as it was when `stamp` was taken."""
    now = _sources(change, target).get(name)
    if (data := change.project.local.content.get(content_key(stamp))) is not None:
        return replace(now, data=data) if now else change.file(change.path(name), data)
    if now and matches(now, stamp):
        return now
    paths = [change.dir, now.path if now and now.path else change.path(name)]
    for past in earlier_versions(change, paths, _COMMITS_SEARCHED):
        with contextlib.suppress(FlowError):
            then = _sources(past, targets_of(past).get(target.id, target)).get(name)
            if then and matches(then, stamp):
                return then
    return None


def recorded_text(change: Change, target: Target, name: str, stamp: str) -> str | None:
    source = recorded_source(change, target, name, stamp)
    return source.text if source else None


def diff(name: str, before: str | None, after: str | None) -> str:
    import difflib

    old, new = ((text or "").rstrip("\n").split("\n") if text else [] for text in (before, after))
    return "\n".join(difflib.unified_diff(old, new, f"was {name}", f"now {name}", n=2, lineterm=""))


def _sources(change: Change, target: Target) -> dict[str, Source]:
    return inputs_of(change, target) | outputs_of(change, target)


def earlier_versions(change: Change, paths: list[str], limit: int) -> Iterator[Change]:
    """The change as it was in each of the last commits that touched `paths`, newest first."""
    from dodo_flow.workspace.git_tree import GitTree

    if repository := change.project.repository:
        for commit in repository.commits_touching([repository.prefix + path for path in paths], limit):
            with contextlib.suppress(FlowError):
                yield Change(change.project.seen_through(GitTree.of_commit(repository, commit)), change.id)
