"""Objects as `git cat-file --batch` gives them, and as `git mktree --batch` takes them. An entry is `mode id`."""

import os
import re
import stat
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import IO

from msgspec import Struct

_TYPES = {"040000": "tree", "160000": "commit"}
_FOLDERS_KEPT = 64


class GitObject(Struct, frozen=True):
    id: str
    data: bytes


def whole_line(stream: IO[bytes]) -> str:
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return os.fsdecode(line[:-1])


def read_object(stream: IO[bytes]) -> GitObject | None:
    """The next answer of `cat-file --batch`, or None where it says that the name is missing or ambiguous."""
    *described, size = whole_line(stream).split(" ")
    if not size.isdecimal():
        return None
    data = stream.read(int(size))
    whole_line(stream)
    return GitObject(described[0], data)


@lru_cache(_FOLDERS_KEPT)
def entries_of(tree: GitObject) -> Mapping[str, str]:
    """A tree's entries by name. Each is stored as an octal mode, a space, the name, a NUL and the id's bytes."""
    rows = re.findall(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(tree.id) // 2), tree.data, re.DOTALL)
    return {os.fsdecode(name): f"{_canonical(mode)} {raw_id.hex()}" for mode, name, raw_id in rows}


def tree_request(entries: Mapping[str, str]) -> bytes:
    """What has `mktree -z --batch` make one tree."""
    rows = (f"{entry[:6]} {_TYPES.get(entry[:6], 'blob')}{entry[6:]}\t{name}\0" for name, entry in entries.items())
    return os.fsencode("".join(rows) + "\0")


@cache
def _canonical(stored: bytes) -> str:
    """The mode as git's commands show it. Early versions of git stored a file's whole permissions."""
    mode = int(stored, 8)
    permissions = (0o755 if mode & stat.S_IXUSR else 0o644) if stat.S_ISREG(mode) else 0
    return f"{stat.S_IFMT(mode) | permissions:06o}"
