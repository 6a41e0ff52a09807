"""Walks over a graph of names. Each keeps the written order, takes linear time and does not recurse.

`graphlib` neither keeps the written order nor reports more than one cycle.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import dropwhile, islice

Graph = Mapping[str, Sequence[str]]
"""Each name's predecessors. A link to a name that is no key leads nowhere."""

_MOST_CYCLES = 20


def in_order(graph: Graph) -> list[str]:
    """The names as written, each with its predecessors pulled ahead of it. A link that closes a cycle is ignored."""
    return [name for name, path in _walk(graph) if name not in path]


def cycles(graph: Graph) -> Iterator[list[str]]:
    """The first few cycles, each as a path that ends where it began."""
    return islice(([*dropwhile(name.__ne__, path), name] for name, path in _walk(graph) if name in path), _MOST_CYCLES)


def ancestors(graph: Graph, name: str) -> set[str]:
    """The names that must come before `name`. They include `name` itself only in a cycle."""
    return {other for other, _ in _walk(graph, graph[name])}


def depths(graph: Graph) -> dict[str, int]:
    """For each name, in order, the number of links in the longest path that ends there."""
    found: dict[str, int] = {}
    for name in in_order(graph):
        found[name] = max((found[other] + 1 for other in graph[name] if other in found), default=0)
    return found


def longest_path(graph: Graph) -> list[str]:
    """The first of the longest paths, from its start to its end."""
    depth = depths(graph)
    path: list[str] = []
    choices = list(depth)
    while choices:
        path.append(last := max(choices, key=depth.__getitem__))
        choices = [other for other in graph[last] if depth.get(other) == depth[last] - 1]
    return path[::-1]


def inverted(graph: Graph) -> Graph:
    """Each name's successors."""
    successors: dict[str, list[str]] = {name: [] for name in graph}
    for name, others in graph.items():
        for other in filter(successors.__contains__, others):
            successors[other].append(name)
    return successors


def _walk(graph: Graph, starts: Sequence[str] | None = None) -> Iterator[tuple[str, Collection[str]]]:
    """Depth first: each name after its predecessors, with the path to it. A name that is on its path closes a cycle."""
    seen: set[str] = set()
    path: dict[str, Iterator[str]] = {}
    firsts = iter(graph if starts is None else starts)
    while (name := next(next(reversed(path.values()), firsts), None)) is not None or path:
        if name is None:
            yield path.popitem()[0], path
        elif name in path:
            yield name, path
        elif name in graph and name not in seen:
            seen.add(name)
            path[name] = iter(graph[name])
