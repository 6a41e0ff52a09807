"""The providers' prompt caches, as their documentation describes them. A token is four bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

from xxhash import xxh3_64

BYTES_PER_TOKEN = 4

_LEAST_CACHED = 1024
_LOOK_BACK = 20
_STEP = 128


@dataclass(frozen=True)
class Tokens:
    uncached: int = 0
    written: int = 0
    read: int = 0
    output: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def costs(self) -> tuple[float, float, float, float]:
        """Of each kind, in the price of one uncached token."""
        return self.uncached, 1.25 * self.written, 0.1 * self.read, 5 * self.output

    @property
    def bill(self) -> float:
        return sum(self.costs)


class Block(NamedTuple):
    text: str
    is_breakpoint: bool = False


class Lookup(NamedTuple):
    tokens: Tokens
    stored: set[int]
    """The prefixes that are in the cache once the reply has begun."""


def _prefixes(scope: str, pieces: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """The hash and the length in tokens of each prefix."""
    digest, size = xxh3_64(scope.encode()), 0
    for piece in pieces:
        digest.update(piece)
        size += len(piece)
        yield digest.intdigest(), size // BYTES_PER_TOKEN


def at_breakpoints(cache: set[int], scope: str, blocks: Sequence[Block]) -> Lookup:
    """Anthropic's: a prefix is stored only at a breakpoint, and looked for there and in the blocks just before."""
    prefixes = list(_prefixes(scope, [block.text.encode() for block in blocks]))
    marks = [at for at, block in enumerate(blocks) if block.is_breakpoint and prefixes[at][1] >= _LEAST_CACHED]
    tried = (prefix for at in marks for prefix in prefixes[max(at + 1 - _LOOK_BACK, 0) : at + 1])
    read = max((length for key, length in tried if key in cache), default=0)
    marked = prefixes[marks[-1]][1] if marks else 0
    return Lookup(Tokens(prefixes[-1][1] - marked, marked - read, read), {prefixes[at][0] for at in marks})


def by_longest_prefix(cache: set[int], scope: str, blocks: Sequence[Block]) -> Lookup:
    """OpenAI's automatic one: any prefix is stored, in steps of 128 tokens, and storing is free."""
    data, step = "".join(block.text for block in blocks).encode(), _STEP * BYTES_PER_TOKEN
    pieces = [data[at : at + step] for at in range(0, len(data) - step + 1, step)]
    prefixes = {key: length for key, length in _prefixes(scope, pieces) if length >= _LEAST_CACHED}
    read = max((length for key, length in prefixes.items() if key in cache), default=0)
    return Lookup(Tokens(len(data) // BYTES_PER_TOKEN - read, 0, read), set(prefixes))
