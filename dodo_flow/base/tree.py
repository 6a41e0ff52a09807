"""A read-only view of a project's files. Paths are relative to its root, and use `/`.

Everything that judges files reads through a `Tree`, so the same code judges the checkout, the index, a commit
and an agent's candidate.
"""

import errno
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from io import FileIO
from pathlib import Path

from dodo_flow.base import patterns
from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.files import decode

MAX_FILE_BYTES = 16 * 1024 * 1024


def refuse_if_too_large(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        problem = f"the file is over {MAX_FILE_BYTES >> 20} MiB"
        raise UnreadableError(Finding(path, 1, problem, "Split it, or move it elsewhere."))


def top_of(folder: Path) -> Path | None:
    """The top of the repository around `folder`. Some sandboxes leave an empty `.git`, which git passes over too."""
    tops = (each for each in (folder, *folder.parents) if (each / ".git").is_file() or (each / ".git/HEAD").exists())
    return next(tops, None)


class Tree(ABC):
    @property
    def prefix(self) -> str:
        """The root's place in its repository, such as `packages/app/`. It is empty at the top, and outside any."""
        return ""

    @property
    def depth(self) -> int:
        """How many times a path may begin with `../`, and still be in the repository."""
        return self.prefix.count("/")

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file."""

    @abstractmethod
    def files(self, folder: str) -> list[str]:
        """Every file at any depth below `folder`, sorted. Dot-folders are included."""

    def folders(self, folder: str) -> list[str]:
        """The names of the folders directly in `folder`, sorted."""
        below = (path[len(folder) + 1 :].partition("/") for path in self.files(folder))
        return sorted({name for name, slash, _ in below if slash})

    def listing(self, folder: str) -> list[str]:
        """The names directly in `folder`, sorted. A folder's name ends in `/`."""
        start = len(folder) + 1 if folder else 0
        return sorted({"".join(path[start:].partition("/")[:2]) for path in self.files(folder)})

    def outside(self) -> "Tree":
        """A tree of the whole machine, by absolute paths. It is for the user's own files, never for a repository's."""
        return Checkout(Path("/"), trusted=True)

    def text(self, path: str) -> str | None:
        data = self.read(path)
        return None if data is None else decode(path, data)

    def glob(self, pattern: str) -> list[str]:
        """The files that match. As in a shell, a wildcard passes over hidden files and folders."""
        if patterns.is_glob(pattern):
            folder = patterns.fixed_folder(pattern)
        elif self.read(pattern) is not None:
            return [pattern]
        else:
            folder = pattern.rstrip("/")
        # Matching below the folder lets every change share one compiled pattern.
        rest = pattern[len(folder) :].lstrip("/") or "**"
        below = {path: path[len(folder) :].lstrip("/") for path in self.files(folder)}
        return [path for path, name in below.items() if "/." not in f"/{name}" and patterns.matches(name, [rest])]


class Checkout(Tree):
    """The files on disk. Each is read once, so one view never sees two versions of a file.

    What is read may go into a prompt, so no link may lead out of `root`, and no path out of the repository or into
    `.git`. `trusted` lifts that for folders which no repository fills, such as the user's home.
    """

    def __init__(self, root: Path, *, trusted: bool = False) -> None:
        self._root = os.path.join(root, "")
        self._trusted = trusted
        self._folders_inside = {""}
        self._contents: dict[str, bytes | None] = {}
        self._listings: dict[str, list[str]] = {}
        self._folders: dict[str, list[str]] = {}

    @cached_property
    def prefix(self) -> str:
        root = Path(self._root)
        return "".join(f"{name}/" for name in root.relative_to(top_of(root) or root).parts)

    def read(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def files(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = sorted(self._walk(folder))
        return self._listings[folder]

    def folders(self, folder: str) -> list[str]:
        if folder not in self._folders:
            self._folders[folder] = sorted(
                each.name for each in self._entries(folder) if each.is_dir(follow_symlinks=False)
            )
        return self._folders[folder]

    def listing(self, folder: str) -> list[str]:
        return sorted(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in self._entries(folder))

    def _read(self, path: str) -> bytes | None:
        try:
            descriptor = self._open(path)
            try:
                status = os.fstat(descriptor)
                if not stat.S_ISREG(status.st_mode):
                    return None
                refuse_if_too_large(path, status.st_size)
                return FileIO(descriptor, closefd=False).readall()
            finally:
                os.close(descriptor)
        except (FileNotFoundError, NotADirectoryError, ValueError):  # The last is for a NUL.
            return None
        except OSError as error:
            problem = f"the file cannot be read ({error.strerror})"
            raise UnreadableError(Finding(path, 1, problem, "Check its permissions.")) from None

    def _open(self, path: str) -> int:
        flags = os.O_RDONLY | os.O_NONBLOCK  # Opening a named pipe would wait for a writer.
        self._confine_folder(path.rpartition("/")[0])
        try:
            return os.open(self._root + path, flags | os.O_NOFOLLOW)
        except OSError as error:
            if error.errno != errno.ELOOP:
                raise
        self._confine(path)
        return os.open(self._root + path, flags)

    def _confine_folder(self, folder: str) -> None:
        """Refuse a folder that leads out of the root. Resolving is slow, so only doubtful steps are resolved."""
        unknown = []
        while folder not in self._folders_inside:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        for step in reversed(unknown):
            if stat.S_ISLNK(os.lstat(self._root + step).st_mode) or patterns.leaves_project(step):
                self._confine(step)
            self._folders_inside.add(step)

    def _confine(self, path: str) -> None:
        within = self._root + "../" * min(patterns.climb(path), self.depth)
        place = os.path.relpath(os.path.realpath(self._root + path), os.path.realpath(within))
        if patterns.leaves_project(place) and not self._trusted:
            raise UnreadableError(Finding(path, 1, "this leads outside the project", "Replace the link with a copy."))

    def _walk(self, folder: str) -> list[str]:
        found = []
        for entry in self._entries(folder):
            path = f"{folder}/{entry.name}" if folder else entry.name
            if entry.is_dir(follow_symlinks=False):
                found += self._walk(path)
            elif entry.is_file():
                found.append(path)
        return found

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        if folder.rpartition("/")[2] == ".git":
            return []
        try:
            self._confine_folder(folder)
            return list(os.scandir(self._root + folder))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return []
        except OSError as error:
            problem = f"the folder cannot be read ({error.strerror})"
            raise UnreadableError(Finding(folder, 1, problem, "Check its permissions.")) from None


class Overlay(Tree):
    """Another tree with some files replaced, or deleted where the content is None."""

    def __init__(self, base: Tree, replaced: Mapping[str, bytes | None]) -> None:
        self._base = base
        self._replaced = replaced

    @property
    def prefix(self) -> str:
        return self._base.prefix

    def read(self, path: str) -> bytes | None:
        return self._replaced[path] if path in self._replaced else self._base.read(path)

    def outside(self) -> Tree:
        return self._base.outside()

    def files(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        kept = (path for path in self._base.files(folder) if path not in self._replaced)
        added = (path for path, data in self._replaced.items() if data is not None and path.startswith(prefix))
        return sorted([*kept, *added])

    def listing(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        below = {path[len(prefix) :]: data for path, data in self._replaced.items() if path.startswith(prefix)}
        added = ("".join(path.partition("/")[:2]) for path, data in below.items() if data is not None)
        return sorted({*(name for name in self._base.listing(folder) if name not in below), *added})
