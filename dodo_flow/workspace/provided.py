"""Which files of the user's checkout a workspace is given. `status` asks, so this module stays light."""

import os
import posixpath
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec
from xxhash import xxh3_128_hexdigest

from dodo_flow.base import patterns
from dodo_flow.base.settings.shape import Provisions
from dodo_flow.workspace.dependencies import is_installed
from dodo_flow.workspace.git import GitError, Repository, is_within, outermost

INCLUDE_FILE = ".worktreeinclude"
"""Names, as `.gitignore` does, the ignored files that every further checkout of a repository should get."""

_CACHES = (b"/__pycache__/", b"/node_modules/.cache/", b"/node_modules/.vite/", b"/node_modules/.vite-temp/")


def copied_paths(repository: Repository, wanted: Provisions) -> list[str]:
    """What `workspace.copy` and the include file name, from the repository's top."""
    return sorted(outermost([*present(repository, wanted.copy), *_included(repository.checkout)]))


def linked_paths(repository: Repository, wanted: Provisions) -> list[str]:
    return sorted(outermost(present(repository, wanted.link)))


def provided_key(repository: Repository, wanted: Provisions) -> str:
    """A hash of what a workspace is given beyond the tracked files, or "" if that is nothing.

    A submodule's files reach a workspace only as copied or linked ones, or by set-up from the commit in the tree.
    """
    paths = provided_paths(repository, wanted)
    if not paths and not wanted.setup and not wanted.build:
        return ""
    from dodo_flow.workspace import inventory

    stamps, _ = inventory.take_originals(repository.checkout.top, paths, skipping=_CACHES)
    return xxh3_128_hexdigest(msgspec.msgpack.encode([wanted, sorted(stamps.items())]))


def learn_secrets(repository: Repository, paths: Collection[str]) -> None:
    """Mask from now on the secrets in these provided files, and in the likes of `.env` in these folders."""
    if not paths:
        return
    from dodo_flow.workspace import secret_files

    top = repository.checkout.top
    secret_files.learn_from(top, paths)
    for path in paths:
        for folder, below, names in os.walk(top / path) if not is_installed(f"{path}/") else ():
            below[:] = (name for name in below if not is_installed(f"{name}/"))
            secret_files.learn_from(Path(folder), filter(secret_files.is_for_secrets, names))


def provided_paths(repository: Repository, wanted: Provisions) -> list[str]:
    return [*copied_paths(repository, wanted), *linked_paths(repository, wanted)]


def present(repository: Repository, named: Iterable[str]) -> list[str]:
    """The paths in the checkout that these project paths and globs stand for. A glob matches only untracked ones."""
    checkout = repository.checkout
    from_top = [posixpath.normpath(repository.prefix + each.strip("/")) for each in named]
    found = [path for path in from_top if (checkout.top / path).exists()]
    if globs := [each for each in from_top if patterns.is_glob(each) and each not in found]:
        untracked = {path.rstrip("/") for path in checkout.git.fields("ls-files", "--others", "--directory", "-z")}
        found += (path for glob in globs for path in _matching(checkout.top, glob, untracked))
    return found


def _matching(top: Path, glob: str, untracked: Collection[str]) -> list[str]:
    """The untracked paths that match. `**` enters no untracked folder, or `**/.env` would comb every package."""
    found = [path for path in untracked if patterns.matches(path, [glob])]
    if "**" not in glob or is_within(patterns.fixed_folder(glob), untracked):
        # pathlib reads brackets as a set, and takes `**` only as a whole name.
        wider = "/".join("**/*" if "**" in part != "**" else part for part in glob.replace("[", "[[]").split("/"))
        inside = (path.relative_to(top).as_posix() for path in top.glob(wider))
        found += (path for path in inside if is_within(path, untracked) and patterns.matches(path, [glob]))
    return [path for path in found if (top / path).exists()]


def _included(checkout: Repository) -> list[str]:
    if not (checkout.top / INCLUDE_FILE).is_file():
        return []
    listed = checkout.git("ls-files", "--others", "--ignored", "--directory", "-z", f"--exclude-from={INCLUDE_FILE}")
    try:
        ignored = os.fsdecode(checkout.git("check-ignore", "-z", "--stdin", stdin=listed)).split("\0")[:-1]
    except GitError as error:
        if error.status != 1:
            raise
        return []
    paths = (path.rstrip("/") for path in ignored)
    return [path for path in paths if not is_installed(f"{posixpath.dirname(path)}/")]
