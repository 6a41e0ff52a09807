"""A main spec as a row of parts, so that one set of edits can be carried over to another version of the spec.

The parts are the opening, each requirement, and the ending. A part begins with the blank lines above it, so adding
or removing a requirement alters no neighbour, and the parts put end to end are the file, byte for byte.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise

from msgspec import Struct

from dodo_flow.base.files import decode
from dodo_flow.documents.markdown.normal_form import normal_form
from dodo_flow.documents.openspec.merge_block import merge_blocks, merge_lines
from dodo_flow.documents.openspec.spec import folded, read_block, read_spec

OPENING, ENDING = "the opening", "the ending"

Parts = dict[str, str]
"""Each part's text as it is saved, in the file's order, by the part's label."""


class Swap(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One part's `old` text giving way to a `new` one. An absent part is "", and a new part goes `above` another."""

    part: str
    old: str = ""
    new: str = ""
    above: str = ""


class Swapped(Struct, frozen=True):
    """`clashes` are the parts that had been edited in ways which do not combine with their swaps."""

    parts: Parts
    clashes: list[str]

    @property
    def data(self) -> bytes | None:
        return "".join(self.parts.values()).encode() or None


def label(name: str) -> str:
    return f"'{name}'"


def parts_of(path: str, data: bytes | None, renames: Mapping[str, str] = {}) -> Parts:
    """The spec's parts. A requirement in `renames` is labelled with its other name."""
    if data is None:
        return {}
    spec = read_spec(text := decode(path, data))
    lines = re.split(r"(?=\r\n?|(?<!\r)\n)", data.decode())  # Each but the first begins with its line break.
    last_line = len(lines) if spec.end == len(text) else text.count("\n", 0, spec.end)
    bounds = [0, *(block.line - 1 for block in spec.requirements), last_line]
    for index in range(1, len(bounds)):
        while bounds[index] > bounds[index - 1] and not lines[bounds[index] - 1].strip():
            bounds[index] -= 1
    labels = [OPENING, *(label(renames.get(block.name, block.name)) for block in spec.requirements), ENDING]
    parts: Parts = {}
    for name, (start, end) in zip(labels, pairwise([*bounds, len(lines)]), strict=True):
        while name in parts:
            name += " again"
        parts[name] = "".join(lines[start:end])
    return parts


def swaps_between(old: Parts, new: Parts) -> list[Swap]:
    swaps = [Swap(name, old=text) for name, text in old.items() if name not in new and text]
    for name, following in pairwise([*new, ""]):
        if new[name] != old.get(name, ""):
            swaps.append(Swap(name, old.get(name, ""), new[name], "" if name in old else following))
    return swaps


def swapped(parts: Parts, swaps: Iterable[Swap]) -> Swapped:
    """`parts` with the swaps made, each merged three ways with what its part says by now."""
    texts, order, clashes = dict(parts), list(parts), []
    newlines = set(re.findall(r"\r\n?|\n", "".join(parts.values())))
    for swap in reversed(list(swaps)):  # A part is placed after the part that it stands above.
        if (text := _merged(swap, parts.get(swap.part, ""))) is None:
            clashes.append(swap.part)
            continue
        if swap.part not in texts:
            place = next((order.index(each) for each in (swap.above, ENDING) if each in texts), len(order))
            order.insert(0 if swap.part == OPENING else place, swap.part)
        texts[swap.part] = re.sub(r"\r\n?|\n", min(newlines), text) if len(newlines) == 1 else text
    result = {name: texts[name] for name in order if texts[name]}
    return Swapped(result, [*reversed(clashes), *_named_twice(result, parts)])


def requirement_in(text: str) -> str:
    """A part's text as `read_spec` gives a block's."""
    return decode("", text.encode()).strip()


def _merged(swap: Swap, current: str) -> str | None:
    if current == swap.old:
        return swap.new
    base, ours, theirs = map(requirement_in, (swap.old, current, swap.new))
    if _reads_alike(theirs, base) or _reads_alike(theirs, ours):
        return current
    if _reads_alike(ours, base):
        return swap.new
    if not (base and ours and theirs):
        return None
    if swap.part in (OPENING, ENDING):
        text = merge_lines(base, ours, theirs)
    else:
        merged = merge_blocks(base, ours, theirs)
        text = None if merged.clashes else merged.text
    above = current.removesuffix(current.removeprefix("\ufeff").lstrip())
    return text and above + text + current[len(current.rstrip()) :]


def _reads_alike(first: str, second: str) -> bool:
    """Whether at most a formatter has been at work."""
    return first == second or (bool(first and second) and normal_form(first) == normal_form(second))


def _named_twice(result: Parts, before: Parts) -> list[str]:
    """The labels of altered requirements whose name another requirement has too."""
    blocks = {key: text for key, text in result.items() if key not in (OPENING, ENDING)}
    names = {key: folded(read_block(requirement_in(text)).name) for key, text in blocks.items()}
    taken = list(names.values())
    return [key for key, name in names.items() if result[key] != before.get(key) and taken.count(name) > 1]
