"""Path patterns, as used by `in`, `out` and `writes`.

`*` and `?` stay within one folder, `**` crosses folders, and a folder's name covers all that is in it.
Brackets are literal, since web frameworks put them in file names.
"""

import posixpath
import re
from collections.abc import Iterable
from functools import cache
from itertools import takewhile

_CROSSINGS = {"**/": "(?:.*?/)??", "**": ".*?"}
_CROSSING = re.compile(r"((?<![^/])\*\*/|\*\*)")
_WILDCARD = re.compile(r"(\*\*/|\*\*|\*|\?)")


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def matches(path: str, patterns: Iterable[str]) -> bool:
    return any(_compile(each).fullmatch(path) if is_glob(each) else _is_within(path, each) for each in patterns)


def fixed_folder(pattern: str) -> str:
    """The deepest folder that holds every match."""
    return _WILDCARD.split(pattern)[0].rpartition("/")[0]


def may_overlap(first: str, second: str) -> bool:
    """Whether some path could match both. When in doubt, yes."""
    if not is_glob(first) and not is_glob(second):
        return _is_within(first, second) or _is_within(second, first)
    if is_glob(first) and is_glob(second):
        starts = sorted((_WILDCARD.split(first)[0], _WILDCARD.split(second)[0]), key=len)
        return starts[1].startswith(starts[0])
    glob, plain = (first, second) if is_glob(first) else (second, first)
    could_be_folder = "." not in plain.rpartition("/")[2]
    return matches(plain, [glob]) or (could_be_folder and may_overlap(glob, f"{plain.rstrip('/')}/**"))


def allows(path: str, boundary: Iterable[str]) -> bool:
    """Whether a boundary holds `path`. No wildcard stands for `..`, so leaving the root has to be spelled out."""
    levels = climb(path)
    return not leaves_project(path, levels) and matches(path, (each for each in boundary if climb(each) == levels))


def leaves_project(pattern: str, depth: int = 0) -> bool:
    """Whether a relative pattern climbs out of its folder, or into git's own. It may begin with `depth` steps up."""
    return any(part in ("..", ".git") for part in pattern.casefold().split("/")[min(climb(pattern), depth) :])


def climb(pattern: str) -> int:
    """How many steps up a relative pattern begins with."""
    return len(list(takewhile("..".__eq__, pattern.split("/"))))


def shortest(pattern: str, prefix: str) -> str:
    """The one spelling that flow gives a path from the root at `prefix`. One that leaves the repository stays as is."""
    from_top = posixpath.normpath(prefix + pattern)
    return pattern if climb(from_top) else posixpath.relpath(f"/{from_top}", f"/{prefix}")


def _is_within(path: str, folder: str) -> bool:
    return f"{path.rstrip('/')}/".startswith(f"{folder.rstrip('/')}/")


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    """A glob as a regular expression. As in `fnmatch`, a wildcard before another keeps its first match, for speed."""
    parts = ["", *_CROSSING.split(pattern.rstrip("/"))]
    *earlier, last = zip(parts[::2], parts[1::2], strict=True)
    settled = "".join(f"(?>{_CROSSINGS.get(crossing, '')}{_with_stars(part)})" for crossing, part in earlier)
    return re.compile(f"{settled}{_CROSSINGS.get(last[0], '')}{_with_stars(last[1])}(?:/.*)?", re.DOTALL)


def _with_stars(part: str) -> str:
    first, *rest = ("[^/]".join(map(re.escape, fixed.split("?"))) for fixed in part.split("*"))
    return "".join([first, *(f"(?>[^/]*?{each})" for each in rest[:-1]), *(f"[^/]*?{each}" for each in rest[-1:])])
