"""OpenSpec's rules for one delta file, taken by itself."""

from collections.abc import Iterable, Iterator

from dodo_flow.base.errors import Finding
from dodo_flow.base.text import as_seen
from dodo_flow.documents.openspec.delta import Delta
from dodo_flow.documents.openspec.spec import Requirement, folded
from dodo_flow.documents.openspec.spec_rules import ADD_SCENARIO, check_statement


def check_blocks(path: str, delta: Delta, *, strict: bool) -> Iterator[Finding]:
    for block in (*delta.added, *delta.modified):
        yield from check_statement(path, block, "ERROR" if strict else "WARNING")
        if not block.has_steps:
            lack = "no scenario with steps under it" if block.scenarios else "no scenario"
            yield Finding(path, block.line, f"'{block.name}' has {lack}", ADD_SCENARIO)


def check_operations(path: str, delta: Delta) -> Iterator[Finding]:
    """The faults that leave it unclear what the delta asks for."""
    if not delta.size:
        line = next((section.heading.line for section in delta.sections if section.operation), 1)
        lack = "no requirement in its delta sections" if delta.has_sections else "no delta section"
        remedy = "Put '### Requirement: <name>' blocks under '## ADDED Requirements', or MODIFIED or REMOVED."
        yield Finding(path, line, f"the file has {lack}", remedy)
    for half in delta.unpaired:
        message = f"FROM '{half.old}' has no TO" if half.old else f"TO '{half.new}' has no FROM"
        yield Finding(path, half.line, message, "Write each rename as a FROM line and then a TO line.")
    claims = {
        "ADDED": _named(delta.added),
        "MODIFIED": _named(delta.modified),
        "REMOVED": _named(delta.removed),
        "RENAMED FROM": [(rename.old, rename.line) for rename in delta.renamed],
        "RENAMED TO": [(rename.new, rename.line) for rename in delta.renamed],
    }
    for operation, names in claims.items():
        seen: set[str] = set()
        for name, line in names:
            if as_seen(name) in seen:
                yield Finding(path, line, f"'{name}' is under {operation} twice", "Keep one.")
            seen.add(as_seen(name))
    for first, second, remedy in _EXCLUSIVE:
        key = folded if (first, second) == ("RENAMED FROM", "REMOVED") else as_seen
        earlier = {key(name) for name, _ in claims[first]}
        for name, line in claims[second]:
            if key(name) in earlier:
                yield Finding(path, line, f"'{name}' is under both {first} and {second}", remedy)


_EXCLUSIVE = (
    ("ADDED", "MODIFIED", "Keep ADDED if it is new, and MODIFIED if it is not."),
    ("ADDED", "REMOVED", "To replace it, put it under MODIFIED alone."),
    ("MODIFIED", "REMOVED", "Keep one."),
    ("RENAMED FROM", "MODIFIED", "Use the new name under MODIFIED."),
    ("RENAMED FROM", "REMOVED", "Keep one."),
    ("RENAMED TO", "ADDED", "To change its text as well, put it under MODIFIED."),
)


def _named(blocks: Iterable[Requirement]) -> list[tuple[str, int]]:
    return [(block.name, block.line) for block in blocks]
