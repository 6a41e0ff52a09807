"""The user's index, and ways to put trees together without touching it."""

import errno
import os
import posixpath
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from xxhash import xxh3_128_hexdigest

from dodo_flow.base import patterns
from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import OPENSPEC
from dodo_flow.workspace.git import (
    FOLDER,
    GitError,
    GitProgram,
    Repository,
    at_least,
    folders_above,
    is_within,
    outermost,
)

# A private index shares the user's objects, attributes and ignore rules, but none of what speeds up or
# narrows their own checkout, and none of their hooks.
_PRIVATE = (
    "core.fsmonitor=",  # Before git 2.36, `false` would be a program to run.
    "core.hooksPath=/dev/null",
    "core.ignoreStat=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "submodule.recurse=false",
)
_LOCK_PATIENCE_SECONDS = 5


class Index:
    def __init__(self, git: GitProgram) -> None:
        self.git = git

    @classmethod
    def private(cls, repository: Repository, file: Path, work_tree: Path, options: Iterable[str] = ()) -> "Index":
        places = {"GIT_DIR": repository.git_dir, "GIT_WORK_TREE": work_tree, "GIT_INDEX_FILE": file}
        return cls(GitProgram(work_tree, {name: str(place) for name, place in places.items()}, (*_PRIVATE, *options)))

    def entries(self, near: Collection[str]) -> dict[str, str]:
        """The entries at and below `near`, or all entries if `near` is a long list."""
        rows = (row.split("\t", 1) for row in self.git.fields("ls-files", "--stage", "-z", "--", *at_least(near)))
        return {path: entry[:-2] for entry, path in rows}

    def set(self, entries: Mapping[str, str]) -> None:
        """Set entries, or remove those given as "". Editors hold the user's index for moments, so be patient."""
        self._update(["--force-remove", "--stdin"], [path for path, entry in entries.items() if not entry])
        self._update(["--replace", "--index-info"], [f"{entry}\t{path}" for path, entry in entries.items() if entry])

    def add_everything(
        self, *, unless: Collection[str] = (), also: Iterable[str] = (), store: bool = True
    ) -> list[str]:
        """Like `git add -A`, but a nested repository is passed over, and `store=False` writes no objects.

        Returns the files that were read.
        """
        changes = self.git.fields("diff-files", "--name-status", "-z", "--ignore-submodules=dirty")
        # A link may have been put where a submodule belongs.
        pairs = zip(changes[1::2], changes[::2], strict=True)
        statuses = {path: status for path, status in pairs if status != "T" or path not in unless}
        others = self.git.fields("ls-files", "--others", "--exclude-standard", "-z", *excluding(unless))
        present = [*(path for path, status in statuses.items() if status != "D"), *others, *also]
        files = [path for path in dict.fromkeys(present) if not path.endswith("/")]
        self.set({path: "" for path, status in statuses.items() if status == "D"})
        options = ["--add", "--remove", "--replace", *([] if store else ["--info-only"]), "--stdin"]
        self._update(options, files)
        return files

    def check_out(self, paths: Collection[str]) -> None:
        if paths:
            self.git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=_terminated(paths))

    def clean(self, *, keeping: Iterable[str]) -> None:
        """Remove every untracked file, ignored or not, but those at and below `keeping`."""
        self.git("clean", "-ffdxq", *excluding(keeping))

    def untracked(self, *options: str, beside: Collection[str]) -> list[str]:
        """What `ls-files --others` lists outside the paths `beside`, with a whole folder as `folder/`."""
        above = {f"{folder}/" for path in beside for folder in folders_above(path)}
        found = self.git.fields("ls-files", "--others", "--directory", "-z", *options)
        for path in found:
            if path in above:
                inside = os.scandir(self.git.cwd / path)
                found += (path + each.name + "/" * each.is_dir(follow_symlinks=False) for each in inside)
        wanted = {path.rstrip("/"): path for path in found if path not in above}
        return sorted(wanted[path] for path in outermost(wanted) if not is_within(path, beside))

    def tree(self) -> str:
        return self.git.line("write-tree")

    def _update(self, options: list[str], rows: list[str]) -> None:
        deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
        while rows:
            try:
                self.git("update-index", "-z", *options, stdin=_terminated(rows))
                return
            except GitError as error:
                if "index.lock" not in error.stderr or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


def _terminated(rows: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{row}\0" for row in rows))


def excluding(paths: Iterable[str]) -> list[str]:
    """Options that make `ls-files` and `clean` pass over exactly these paths."""
    escaped = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", path) for path in paths)
    return [f"--exclude=/{path}" for path in escaped]


def tree_with(repository: Repository, tree: str, entries: Mapping[str, str]) -> str:
    """`tree` with these entries set, or removed where "". An index would cost as much as the whole tree is large."""
    if unusable := next((path for path in entries if patterns.leaves_project(path)), None):
        raise FlowError(f"git cannot hold a file named {unusable}", "Choose a path inside the project.")
    normal = {posixpath.normpath(path): entry for path, entry in entries.items()}
    with repository.batches.kept():
        return repository.make_folder(_folder_with(repository, repository.folder(tree), normal))


def _folder_with(repository: Repository, folder: Mapping[str, str], entries: Mapping[str, str]) -> dict[str, str]:
    """A folder's listing with `entries`, whose paths start in it. Each folder below it that changes is written."""
    listing, below = dict(folder), defaultdict[str, dict[str, str]](dict)
    for path, entry in entries.items():
        name, _, rest = path.partition("/")
        if rest:
            below[name][rest] = entry
        elif entry or not listing.get(name, "").startswith(FOLDER):
            listing[name] = entry
    for name, deeper in below.items():
        if inner := _folder_with(repository, repository.inside(folder.get(name, "")), deeper):
            listing[name] = f"{FOLDER} {repository.make_folder(inner)}"
        elif listing.get(name, "").startswith(FOLDER):
            del listing[name]
    return {name: entry for name, entry in listing.items() if entry}


def patched(repository: Repository, tree: str, patch: bytes, *, reverse: bool = False) -> str | None:
    """`tree` with `patch` applied, or None if they conflict."""
    if not patch:
        return tree
    for old, known, new in () if reverse else list(repository.recent_patches):
        if (old, known) == (tree, patch):
            return new
    with _scratch(repository) as (index, _):
        index.git("read-tree", tree)
        options = ["--cached", "--3way", "--whitespace=nowarn", "--no-ignore-whitespace"]
        try:
            index.git("apply", *options, *(["--reverse"] if reverse else []), stdin=patch)
        except GitError as error:
            # git exits 1 for a patch that does not apply, and 128 when it cannot do its work.
            if error.status != 1 or os.strerror(errno.ENOSPC) in error.stderr:
                raise
            return None
        return index.tree()


def snapshot(repository: Repository) -> tuple[str, str]:
    """The checkout as it is now, untracked files included: its tree, and its `code_key`."""
    with _checkout(repository, store=True) as index:
        return index.tree(), _key(index)


def code_key(repository: Repository) -> str:
    """A hash of the checkout, less the plans and reports. Nothing is written to the repository."""
    with _checkout(repository, store=False) as index:
        return _key(index)


def code_key_of(repository: Repository, commit: str) -> str:
    """The `code_key` that a clean checkout of `commit` has."""
    with _scratch(repository) as (index, _):
        index.git("read-tree", commit)
        return _key(index)


def checkout_entries(repository: Repository) -> dict[str, str]:
    """Each file of the project as it is now, by its path from the top. Nothing is written to the repository."""
    with _checkout(repository, store=False) as index:
        return index.entries([repository.prefix or "."])


def _key(index: Index) -> str:
    """Checks may read the main specs and the settings beside them, but not what flow writes as it builds any root."""
    folder = f":(exclude,glob)**/{OPENSPEC}"
    written = ("changes/**", "notes/**", "reports/**", "specs/**/flow.lock", "*.md", "*.lock", "*.jsonl")
    flows_own = (f"{folder}/{pattern}" for pattern in written)
    return xxh3_128_hexdigest(index.git("ls-files", "--stage", "-z", "--", *flows_own))


@contextmanager
def _checkout(repository: Repository, *, store: bool) -> Iterator[Index]:
    with _scratch(repository) as (index, file):
        # The user's index knows which files are unchanged. git trusts that by the index's own time, so keep it.
        if (repository.git_dir / "index").exists():
            shutil.copy2(repository.git_dir / "index", file)
        index.add_everything(store=store)
        yield index


@contextmanager
def _scratch(repository: Repository) -> Iterator[tuple[Index, Path]]:
    with TemporaryDirectory(prefix="flow-") as folder:
        file = Path(folder, "index")
        yield Index.private(repository, file, repository.top), file
