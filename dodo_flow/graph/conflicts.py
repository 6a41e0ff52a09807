"""What stands between active changes and their archive: each other, or the main specs."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import Literal

from msgspec import Struct

from dodo_flow.base.errors import Finding, UnreadableError, errors_in
from dodo_flow.base.layout import ABANDONED, CHANGES, change_ids, spec_files
from dodo_flow.base.text import as_seen
from dodo_flow.base.tree import Tree
from dodo_flow.documents.openspec.change_rules import plain_review
from dodo_flow.documents.openspec.delta import Delta, readable_delta
from dodo_flow.documents.openspec.merge_block import merge_blocks, same_requirement
from dodo_flow.documents.openspec.merge_trial import main_path
from dodo_flow.documents.openspec.spec import folded, read_spec

Clashes = dict[str, list[Finding]]
"""By change."""
_Verb = Literal["adds", "modifies", "removes", "renames", "renames another to"]


class _Claim(Struct, frozen=True):
    """What one change does to one name. `detail` is a block's text or, for a rename, the other name."""

    change: str
    verb: _Verb
    name: str
    detail: str
    path: str
    line: int
    name_in_main: str


def obstacles(tree: Tree, change: str) -> list[Finding]:
    """The findings that keep a valid change from being archived."""
    review = plain_review(tree, f"{CHANGES}/{change}")
    return review.told_obstacles() if review.obstacles and not errors_in(review.faults) else []


def clashes(tree: Tree, among: Collection[str] | None = None) -> Clashes:
    """Findings, by change, where two changes claim a requirement in ways that clash. One must be in `among`."""
    found: Clashes = {}
    for (capability, _), claims in _claims(tree, among).items():
        for first, second in combinations(claims, 2):
            is_wanted = among is None or first.change in among or second.change in among
            if is_wanted and first.change != second.change and (how := _clash(tree, capability, first, second)):
                for ours, theirs in ((first, second), (second, first)):
                    message = f"conflicts with '{theirs.change}' over '{capability}/{ours.name}': "
                    message += how if ours.verb == theirs.verb else f"this {ours.verb} it, and that {theirs.verb} it"
                    remedy = f"Agree on one version with {theirs.path}:{theirs.line}."
                    found.setdefault(ours.change, []).append(Finding(ours.path, ours.line, message, remedy, "INFO"))
    return found


def _claims(tree: Tree, among: Collection[str] | None) -> dict[tuple[str, str], list[_Claim]]:
    """The claims by capability and name. A delta is read only if another change has one for the same capability."""
    deltas = defaultdict[str, dict[str, str]](dict)
    for change in (name for name in change_ids(tree) if tree.read(f"{CHANGES}/{name}/{ABANDONED}") is None):
        for capability, path in spec_files(tree, f"{CHANGES}/{change}/specs").items():
            deltas[capability][change] = path
    claims = defaultdict(list)
    for capability, paths in deltas.items():
        if len(paths) > 1 and (among is None or any(change in among for change in paths)):
            for change, path in paths.items():
                delta = readable_delta(tree, path)
                for verb, name, detail, line in _operations(delta):
                    claim = _Claim(change, verb, name, detail, path, line, delta.former_name(name))
                    claims[capability, folded(name)].append(claim)
    return claims


def _operations(delta: Delta) -> Iterator[tuple[_Verb, str, str, int]]:
    for block in delta.added:
        yield "adds", block.name, block.text, block.line
    for block in delta.modified:
        yield "modifies", block.name, block.text, block.line
    for block in delta.removed:
        yield "removes", block.name, "", block.line
    for rename in delta.renamed:
        yield "renames", rename.old, rename.new, rename.line
        yield "renames another to", rename.new, rename.old, rename.line


def _clash(tree: Tree, capability: str, first: _Claim, second: _Claim) -> str:
    """How two claims on one name clash, or ""."""
    verbs = {first.verb, second.verb}
    if verbs == {"modifies"}:
        return _clashing_edits(tree, capability, first, second)
    if verbs == {"adds"}:
        is_same = as_seen(first.name) == as_seen(second.name) and same_requirement(first.detail, second.detail)
        return "" if is_same else "both add it, with different text"
    if len(verbs) == 1:
        return "" if first.detail == second.detail else f"they pair it with '{first.detail}' and '{second.detail}'"
    # One change may build on a name that another brings, or take one that another frees: that is an order.
    brings = len(verbs & {"adds", "renames another to"})
    return "" if brings == 1 else "they want different things"


def _clashing_edits(tree: Tree, capability: str, first: _Claim, second: _Claim) -> str:
    try:
        spec = read_spec(tree.text(main_path(capability)) or "")
    except UnreadableError:
        return ""
    main = spec.by_name.get(spec.spelling(first.name_in_main))
    parts = merge_blocks(main.text if main else f"### Requirement: {first.name}", first.detail, second.detail).clashes
    return f"both change {' and '.join(clash.part for clash in parts)}" if parts else ""
