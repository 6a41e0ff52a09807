"""Merging two edits of one requirement.

Its statement, each scenario and its notes merge separately, so two changes that each add a scenario do not
clash, as they would line by line.
"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from dodo_flow.base.errors import FlowError
from dodo_flow.documents.openspec.block import divide, lines_in, words
from dodo_flow.documents.openspec.spec import read_block
from dodo_flow.documents.ordering import interleaved

_Key = tuple[str, int]
_STATEMENT: _Key = ("the statement", 0)
_NOTES: _Key = ("the notes", 0)


class Clash(Struct, frozen=True):
    """A part that both sides changed in ways that do not combine. An absent part is ""."""

    part: str
    base: str
    main: str
    delta: str


class Merged(Struct, frozen=True):
    """Where there are `clashes`, `text` has the delta's side of them."""

    text: str
    clashes: list[Clash]


def merge_blocks(base: str, main: str, delta: str) -> Merged:
    old, ours, theirs = _parts(base), _parts(main), _parts(delta)
    if _NOTES in old:
        theirs.setdefault(_NOTES, old[_NOTES])
    pieces, clashes = [], []
    for key in _order(ours, theirs):
        sides = old.get(key, ""), ours.get(key, ""), theirs.get(key, "")
        if (piece := _merge_part(*sides)) is None:
            clashes.append(Clash(key[0], *(side.strip("\n") for side in sides)))
        pieces.append(sides[2] if piece is None else piece)
    header = delta.partition("\n")[0]
    return Merged("\n\n".join([f"{header}\n{pieces[0]}".rstrip(), *filter(None, pieces[1:])]), clashes)


def same_requirement(first: str, second: str) -> bool:
    """Whether two blocks say the same, whatever their headers and notes."""
    return first == second or _own_lines(first) == _own_lines(second)


def likeliest_base(bases: Iterable[str], delta: str) -> str | None:
    """The base of which `delta` lacks the fewest lines, since a merge deletes each line that `delta` lacks."""

    def misfit(base: str) -> tuple[int, int]:
        ours, theirs = set(_own_lines(base)), set(_own_lines(delta))
        return len(ours - theirs), len(theirs - ours)

    return min(bases, key=misfit, default=None)


def undone_version(earlier: Iterable[str], main: str, delta: str) -> str | None:
    """An earlier version of `main` that `delta` looks made from, so that it would undo an edit made since.

    An exact return to an earlier version is not counted: nobody writes that except on purpose.
    """
    version = min([main, *earlier], key=lambda each: _distance(each, delta))
    if version == main or not _distance(version, delta):
        return None
    superseded = set(_own_lines(version)) - set(_own_lines(main))
    return version if not superseded or superseded & set(_own_lines(delta)) else None


def _distance(first: str, second: str) -> int:
    ours, theirs = words("\n".join(_own_lines(first))), words("\n".join(_own_lines(second)))
    return (ours - theirs).total() + (theirs - ours).total()


def _own_lines(text: str) -> list[str]:
    return lines_in(divide(read_block(text))[0])[1:]


def _parts(text: str) -> dict[_Key, str]:
    block = read_block(text)
    own, notes = divide(block)
    scenarios = [heading for heading in block.headings if heading.level == 4 and heading.start < len(own)]
    bounds = [*(heading.start for heading in scenarios), len(own)]
    parts = {_STATEMENT: own[: bounds[0]].partition("\n")[2].rstrip()}
    seen: Counter[str] = Counter()
    for scenario, start, end in zip(block.scenarios, bounds, bounds[1:], strict=False):
        seen[scenario.name] += 1
        parts[f"scenario '{scenario.name}'", seen[scenario.name]] = own[start:end].rstrip()
    return parts | ({_NOTES: notes} if notes else {})


def _order(main: dict[_Key, str], delta: dict[_Key, str]) -> list[_Key]:
    """The keys of the parts in the delta's order. A part that only `main` has follows the same part as in `main`."""
    keys = interleaved(delta, main, start=_STATEMENT)
    return sorted(keys, key=lambda key: key == _NOTES)


def _merge_part(base: str, main: str, delta: str) -> str | None:
    if lines_in(delta) in (lines_in(base), lines_in(main)):
        return main
    if lines_in(main) == lines_in(base):
        return delta
    if not main or not delta:
        return None
    if base and (merged := merge_lines(base, main, delta)):
        return merged
    return delta if _includes_edit(delta, main, base) else main if _includes_edit(main, delta, base) else None


def _includes_edit(larger: str, smaller: str, base: str) -> bool:
    """Whether `larger` is `smaller` with only new words put in, as when a person has settled the clash."""
    old, kept, whole = words(base), words(smaller), words(larger)
    added, dropped = kept - old, old - kept
    return bool(added) and kept < whole and not dropped & (whole - kept)


def merge_lines(base: str, main: str, delta: str) -> str | None:
    """The two edits of a text combined line by line, or None where they clash."""
    old, ours, theirs = (set(text.split("\n")) for text in (base, main, delta))
    rewrites_differ = ours - old and theirs - old and not (ours & theirs) - old
    if (old - ours - theirs and rewrites_differ) or not old & (ours | theirs):
        # Both rewrote the same line, each in its own way. That is the usual clash, and git need not be asked.
        return None
    merged = merge_files(*(f"{text}\n".encode() for text in (base, main, delta)))
    return None if merged is None else merged.decode().rstrip()


def merge_files(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """What `git merge-file` makes of the three, or None where it finds a conflict."""
    from tempfile import TemporaryDirectory

    from dodo_flow.base.process import capture, child_environment

    with TemporaryDirectory() as folder:
        sides = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in sides.items():
            Path(folder, name).write_bytes(data)
        done = capture(["git", "merge-file", "--stdout", *sides], cwd=Path(folder), env=child_environment())
    # The exit status counts the conflicts, up to 127.
    if not 0 <= done.returncode <= 127:
        raise FlowError(f"git merge-file failed: {done.stderr.decode(errors='replace').strip()}")
    return None if done.returncode else done.stdout
