"""Finding the roots below a folder. `status` asks each time, so git is asked only when its index has changed."""

import contextlib
import os
from pathlib import Path

import msgspec

from dodo_flow.base.errors import FlowError
from dodo_flow.base.layout import OPENSPEC, OPENSPEC_MARKERS, SETTINGS_FILE
from dodo_flow.base.tree import Checkout, top_of
from dodo_flow.base.user_folders import cache_folder
from dodo_flow.store.glance import git_folder


def roots_below(root: Path) -> list[str]:
    """The folders below `root` that inherit the settings that hold in `root`, as paths from there, sorted."""
    top = top_of(root)
    above = (folder for folder in (root, *root.parents) if top and folder.is_relative_to(top))
    if top is None or not any((folder / SETTINGS_FILE).exists() for folder in above):
        return []
    return [folder for folder in _candidates(root, top) if _is_root(root / folder) and _inherits(root, folder)]


def _candidates(root: Path, top: Path) -> list[str]:
    """Folders with an `openspec/` that git tracks or, up to two folders down, does not ignore."""
    outer = _folders_in(root, "")
    folders = [*outer, *(inner for each in outer for inner in _folders_in(root, each))]
    near = [each + OPENSPEC for each in folders if os.access(f"{root}/{each}{OPENSPEC}", os.F_OK)]
    file = cache_folder(root) / "roots"
    key = ascii([near, *map(_version, (git_folder(top) / "index", top / ".gitignore"))])
    with contextlib.suppress(OSError, msgspec.DecodeError):
        kept_key, kept = msgspec.json.decode(file.read_bytes(), type=tuple[str, list[str]])
        if kept_key == key:
            return kept
    try:
        found = _listed_by_git(root, near)
    except FlowError:  # Reading needs no git.
        return sorted(map(os.path.dirname, near))
    with contextlib.suppress(OSError, UnicodeEncodeError):
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        file.write_bytes(msgspec.json.encode([key, found]))
    return found


def _folders_in(root: Path, folder: str) -> list[str]:
    """The paths, each ending in `/`, of the folders there that could be a package of the user's own."""
    with contextlib.suppress(OSError), os.scandir(root / folder) as entries:
        names = (each.name for each in entries if each.is_dir(follow_symlinks=False))
        return [f"{folder}{name}/" for name in names if name[0] != "." and name != "node_modules"]
    return []


def _listed_by_git(root: Path, near: list[str]) -> list[str]:
    from dodo_flow.workspace.git import GitProgram, literal

    git = GitProgram(root)
    paths = git.fields("ls-files", "-z", "--", f"*/{OPENSPEC}/*")
    paths += git.fields("ls-files", "-z", "--others", "--exclude-standard", "--", *literal(near)) if near else []
    folders = {path.partition(f"/{OPENSPEC}/")[0] for path in paths}
    return sorted(folder for folder in folders if not folder.startswith(f"{OPENSPEC}/"))


def _version(file: Path) -> tuple[int, ...]:
    """git replaces its index by renaming another file, so each version has another inode than the one before."""
    if not file.exists():
        return ()
    status = file.stat()
    return status.st_ino, status.st_size, status.st_ctime_ns


def _is_root(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in OPENSPEC_MARKERS)


def _inherits(root: Path, folder: str) -> bool:
    """Whether each settings file on the way down to `folder` asks to inherit. One that cannot be read is reported."""
    files = (f"{step}/{SETTINGS_FILE}" for step in (Path(folder), *Path(folder).parents[:-1]))
    if not (present := [path for path in files if (root / path).exists()]):
        return True
    from dodo_flow.base.settings.loading import asks_to_inherit

    return all(asks_to_inherit(Checkout(root), path) for path in present)
