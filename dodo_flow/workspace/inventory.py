"""Telling which of many untracked files have changed, without reading them, and copying or removing single ones.

Names are bytes, as they are on disk, and a folder's ends in `/`.
"""

import os
import shutil
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

Inventory = dict[bytes, int]
"""A stamp for each name, which changes when the file does."""


def take(top: Path, paths: Iterable[str], *, through_links: bool = False) -> Inventory:
    """Everything at and below `paths`. With `through_links`, those paths themselves may be links."""
    base, found, folders = os.fsencode(top) + b"/", {}, []

    def note(name: bytes, status: os.stat_result) -> None:
        if stat.S_ISDIR(status.st_mode):
            found[name + b"/"] = 0
            folders.append(name + b"/")
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            # No program can set a ctime back. But pnpm and uv change it whenever they link a file once more.
            changed = status.st_ctime_ns if status.st_nlink == 1 else status.st_ino
            found[name] = hash((status.st_mode, status.st_size, status.st_mtime_ns, changed))

    for name in map(os.fsencode, paths):
        with suppress(FileNotFoundError, NotADirectoryError):
            note(name, os.stat(base + name, follow_symlinks=through_links))
    while folders:
        folder = folders.pop()
        # The user's own tools may be at work in their checkout.
        with suppress(FileNotFoundError), os.scandir(base + folder) as entries:
            for entry in entries:
                try:
                    note(folder + entry.name, entry.stat(follow_symlinks=False))
                except FileNotFoundError:
                    continue
    return found


def differing(first: Inventory, second: Inventory) -> set[bytes]:
    return set() if first == second else {name for name, _ in first.items() ^ second.items()}


def copy(names: Collection[bytes], source: Path, destination: Path, *, through: Iterable[str] = ()) -> None:
    """Each name alone, so a folder comes empty. Links are copied as links, except those in `through`."""
    old, new, followed = os.fsencode(source) + b"/", os.fsencode(destination) + b"/", set(map(os.fsencode, through))
    for folder in sorted(set(map(os.path.dirname, names))):
        os.makedirs(new + folder, exist_ok=True)
    for name in sorted(names):
        if name.endswith(b"/"):
            os.chmod(new + name, stat.S_IMODE(os.stat(old + name).st_mode) | stat.S_IRWXU)
        else:
            shutil.copy2(os.fsdecode(old + name), os.fsdecode(new + name), follow_symlinks=name in followed)


def remove(path: Path) -> None:
    """Whatever is there, if anything. Go, Bazel and some tests leave folders that their owner cannot write to."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(stat.S_IRWXU)
        for each in list(path.iterdir()):
            remove(each)
        path.rmdir()
