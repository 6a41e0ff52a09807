"""Merging the base into a branch as trees, so that no checkout is ever left in the middle of a merge."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from dodo_flow.base import patterns, process
from dodo_flow.base.layout import CHANGES, DECISIONS, LESSONS, LOCK
from dodo_flow.documents.lessons import with_both
from dodo_flow.store import lock
from dodo_flow.workspace import index
from dodo_flow.workspace.git import GitError, Repository
from dodo_flow.workspace.merge_driver import THEIR_LABEL

# Lists that flow adds to. Where both sides have, it keeps both with no call.
_MERGED_BY_FLOW = (LESSONS, f"{CHANGES}/*/{LOCK}", f"{CHANGES}/*/{DECISIONS}")
# Conflict markers are labelled with these names. Commit ids would make the same conflict look new each time.
_THEIRS = "refs/worktree/base"
MARKER = re.compile(rf"(?m)^(<{{7,}} HEAD|>{{7,}} ({_THEIRS}|{THEIR_LABEL}))\b".encode())


class TrialMerge(Struct, frozen=True):
    tree: str
    """With conflict markers, where a conflict has any."""
    conflicts: list[str]
    """Relative to the repository's top."""
    remarks: list[str]
    """git's words on those. Only they tell of a file that one side deleted, or that both renamed."""
    unplaced: list[str]
    """Its words on conflicts that are in no file, as when a folder that the branch adds to was split up."""


def try_merge(repository: Repository, base: str) -> TrialMerge:
    repository.git("update-ref", _THEIRS, base)
    argv = ["git", "merge-tree", "--write-tree", "-z", "HEAD", _THEIRS]
    done = process.capture(argv, cwd=repository.top, env=repository.git.env)
    # It exits 1 for conflicts, and also for a commit that it cannot find.
    if done.returncode not in (0, 1) or not done.stdout:
        raise GitError("merge-tree", done.stderr.decode(errors="replace"), done.returncode)
    files, _, messages = os.fsdecode(done.stdout).partition("\0\0")
    tree, *rows = filter(None, files.split("\0"))
    stages: dict[str, dict[str, str]] = {}
    for summary, path in (row.split("\t", 1) for row in rows):
        entry, _, stage = summary.rpartition(" ")
        stages.setdefault(path, {})[stage] = entry
    settled = {
        path: repository.store(_with_both_sides(repository, path, entries))
        for path, entries in stages.items()
        if patterns.matches(repository.to_project(path), _MERGED_BY_FLOW) and {"2", "3"} <= entries.keys()
    }
    tree = index.tree_with(repository, tree, settled) if settled else tree
    conflicts, told = [path for path in stages if path not in settled], list(_conflicts_told(messages))
    remarks = [words for paths, words in told if not paths.isdisjoint(conflicts)]
    unplaced = [words for paths, words in told if paths.isdisjoint(stages)]
    if done.returncode and not stages and not unplaced:
        unplaced = ["git reports a conflict, and names no file."]
    return TrialMerge(tree, conflicts, remarks, unplaced)


def _conflicts_told(messages: str) -> Iterator[tuple[set[str], str]]:
    """Yield each conflict's paths and sentence. git gives a count, that many paths, an untranslated kind, and words."""
    fields = iter(messages.split("\0")[:-1])
    for count in fields:
        *paths, kind, words = islice(fields, int(count) + 2)
        if kind.startswith("CONFLICT"):
            yield set(paths), words.strip()


def _with_both_sides(repository: Repository, path: str, entries: dict[str, str]) -> bytes:
    ancestor, ours, theirs = (repository.blob(entries.get(stage, "")) or b"" for stage in "123")
    if path.endswith(LOCK):
        # A receipt holds only for the content that it names, so neither choice can turn stale into fresh.
        return lock.merged(path, ancestor, ours, theirs)[0]
    return (path.endswith(LESSONS) and with_both(ancestor, ours, theirs)) or _union(repository, ancestor, ours, theirs)


def _union(repository: Repository, ancestor: bytes, ours: bytes, theirs: bytes) -> bytes:
    with TemporaryDirectory(prefix="flow-") as folder:
        files = [Path(folder, name) for name in ("theirs", "ancestor", "ours")]
        for file, data in zip(files, (theirs, ancestor, ours), strict=True):
            file.write_bytes(data)
        return repository.git("merge-file", "--union", "--stdout", *map(str, files))
