"""Telling which of many untracked files have changed, without reading them, and copying or removing single ones.

Names are bytes, as they are on disk, and a folder's ends in `/`.
"""

import fcntl
import os
import shutil
import stat
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from dodo_flow.workspace.dependencies import is_installed

Inventory = dict[bytes, int]
"""A stamp for each name, which changes when the file does."""

_WORTH_SHARING = 64 * 1024
_FICLONE = 0x40049409
"""See ioctl_ficlone(2)."""


def take(
    top: Path,
    paths: Iterable[str],
    *,
    through_links: bool = False,
    skipping: tuple[bytes, ...] = (),
    links: list[bytes] | None = None,
) -> Inventory:
    """A stamp for each name at and below `paths`, less the folders whose paths end as in `skipping`.

    With `through_links`, those paths themselves may be links. The other links that are found are added to `links`.
    """
    base, found, folders = os.fsencode(top) + b"/", {}, []

    def note(name: bytes, status: os.stat_result) -> None:
        if stat.S_ISDIR(status.st_mode):
            if not (b"/" + name + b"/").endswith(skipping):
                found[name + b"/"] = 0
                folders.append(name + b"/")
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            # No program can set a ctime back. But pnpm and uv change it whenever they link a file once more.
            changed = status.st_ctime_ns if status.st_nlink == 1 else status.st_ino
            found[name] = hash((status.st_mode, status.st_size, status.st_mtime_ns, changed))
            if links is not None and stat.S_ISLNK(status.st_mode):
                links.append(name)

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


def take_originals(top: Path, paths: Iterable[str], skipping: tuple[bytes, ...] = ()) -> tuple[Inventory, list[str]]:
    """What copies of `paths` must hold, and the paths that are to be copied as what they lead to.

    A link that leaves `top` is followed, or tidying in the copy would reach the original. Installed programs and
    packages keep their links, since those find their libraries by where they really are.
    """
    found: Inventory = {}
    followed, pending = [], list(paths)
    while pending:
        followed += pending
        links: list[bytes] = []
        for path in pending:
            found.pop(os.fsencode(path), None)
        found |= take(top, pending, through_links=True, skipping=skipping, links=links)
        data = (link for link in map(os.fsdecode, links) if not is_installed(link) and Path(link).parent.name != "bin")
        pending = [link for link in data if _leads_out(top, link, followed)]
    return found, followed


def _leads_out(top: Path, link: str, followed: Iterable[str]) -> bool:
    """Whether a link leads to something that is neither in nor above any folder through which it was reached."""
    target = Path(os.path.realpath(top / link))
    above = [top.resolve(), *((top / each).resolve() for each in followed if link.startswith(f"{each}/"))]
    return target.exists() and not any(target.is_relative_to(each) or each.is_relative_to(target) for each in above)


def differing(first: Inventory, second: Inventory) -> set[bytes]:
    return set() if first == second else {name for name, _ in first.items() ^ second.items()}


def copy(
    names: Collection[bytes],
    source: Path,
    destination: Path,
    *,
    through: Iterable[str] = (),
    turning_links: bool = False,
) -> None:
    """Copy each name alone, so a folder comes empty. Links are copied as links, except those in `through`.

    With `turning_links`, a link into `source` leads into `destination`, and any other leads where it did.
    """
    old, new, followed = os.fsencode(source) + b"/", os.fsencode(destination) + b"/", set(map(os.fsencode, through))
    for folder in sorted(set(map(os.path.dirname, names))):
        os.makedirs(new + folder, exist_ok=True)
    for name in sorted(names):
        status = os.stat(old + name, follow_symlinks=name in followed)
        if name.endswith(b"/"):
            os.chmod(new + name, stat.S_IMODE(status.st_mode) | stat.S_IRWXU)
        elif stat.S_ISLNK(status.st_mode):
            os.symlink(_turned(name, old, followed) if turning_links else os.readlink(old + name), new + name)
        elif status.st_size >= _WORTH_SHARING and _share_blocks(old + name, new + name):
            shutil.copystat(os.fsdecode(old + name), os.fsdecode(new + name))
        else:
            shutil.copy2(os.fsdecode(old + name), os.fsdecode(new + name))


def _turned(link: bytes, top: bytes, followed: Collection[bytes]) -> bytes:
    """What a copy of `link` must hold. The paths in `followed` may really be outside `top`."""
    target = os.path.normpath(os.path.join(os.path.realpath(os.path.dirname(top + link)), os.readlink(top + link)))
    for place in (*(each for each in followed if link.startswith(each + b"/")), b""):
        real = os.path.realpath(top + place)
        if (target + b"/").startswith(real + b"/"):
            return os.path.relpath(top + place + target[len(real) :], os.path.dirname(top + link))
    return target


def _share_blocks(original: bytes, copy: bytes) -> bool:
    """Make a copy that takes no time or room until it is written to. False if the disk cannot."""
    if sys.platform == "darwin":
        import ctypes

        return bool(ctypes.CDLL(None).clonefile(original, copy, 0) == 0)
    with open(original, "rb") as source, open(copy, "wb") as destination, suppress(OSError):
        fcntl.ioctl(destination, _FICLONE, source.fileno())
        return True
    return False


def remove(path: Path) -> None:
    """Remove whatever is at `path`, even folders that their owner cannot write to, as Go and Bazel leave them."""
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
