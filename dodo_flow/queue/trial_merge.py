"""Merging the base into a branch as trees, so that no checkout is ever left in the middle of a merge."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from dodo_flow.base import patterns, process
from dodo_flow.base.layout import CHANGES, DECISIONS, LESSONS, LOCK
from dodo_flow.documents.lessons import with_both
from dodo_flow.store import lock
from dodo_flow.workspace import index
from dodo_flow.workspace.git import GitError, Repository

# Lists that flow adds to. Where both sides have, it keeps both with no call.
_FLOWS_OWN = (LESSONS, f"{CHANGES}/*/{LOCK}", f"{CHANGES}/*/{DECISIONS}")
# Conflict markers are labelled with these names. Commit ids would make the same conflict look new each time.
_THEIRS = "refs/worktree/base"
MARKER = re.compile(rb"(?m)^(<{7,} HEAD|>{7,} " + _THEIRS.encode() + rb")\b")


class Trial(Struct, frozen=True):
    tree: str
    """With conflict markers, where there are conflicts."""
    conflicts: list[str]
    """Relative to the repository's top."""


def try_merge(repository: Repository, base: str) -> Trial:
    repository.git("update-ref", _THEIRS, base)
    argv = ["git", "merge-tree", "--write-tree", "-z", "--no-messages", "HEAD", _THEIRS]
    done = process.capture(argv, cwd=repository.top, env=repository.git.env)
    # It exits 1 for conflicts.
    if not done.stdout:
        raise GitError("merge-tree", done.stderr.decode(errors="replace"), done.returncode)
    tree, *rows = filter(None, os.fsdecode(done.stdout).split("\0"))
    stages: dict[str, dict[str, str]] = {}
    for summary, path in (row.split("\t", 1) for row in rows):
        entry, _, stage = summary.rpartition(" ")
        stages.setdefault(path, {})[stage] = entry
    settled = {
        path: repository.store(_with_both_sides(repository, path, entries))
        for path, entries in stages.items()
        if patterns.matches(repository.to_project(path), _FLOWS_OWN) and {"2", "3"} <= entries.keys()
    }
    tree = index.tree_with(repository, tree, settled) if settled else tree
    return Trial(tree, [path for path in stages if path not in settled])


def _with_both_sides(repository: Repository, path: str, entries: dict[str, str]) -> bytes:
    ancestor, ours, theirs = (repository.blob(entries.get(stage, "")) or b"" for stage in "123")
    if path.endswith(LOCK):
        # A receipt holds only for the content that it names, so neither choice can turn stale into fresh.
        before, own, base = (lock.parse(path, data) if data else {} for data in (ancestor, ours, theirs))
        chosen = {key: (own if base.get(key) == before.get(key) else base).get(key) for key in own | base}
        return lock.render({key: receipt for key, receipt in chosen.items() if receipt})
    return (path.endswith(LESSONS) and with_both(ancestor, ours, theirs)) or _union(repository, ancestor, ours, theirs)


def _union(repository: Repository, ancestor: bytes, ours: bytes, theirs: bytes) -> bytes:
    with TemporaryDirectory(prefix="flow-") as folder:
        files = [Path(folder, name) for name in ("theirs", "ancestor", "ours")]
        for file, data in zip(files, (theirs, ancestor, ours), strict=True):
            file.write_bytes(data)
        return repository.git("merge-file", "--union", "--stdout", *map(str, files))
