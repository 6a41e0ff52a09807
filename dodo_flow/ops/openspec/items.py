"""What `validate`, `list`, `show` and `archive` share: the tree of changes and specs, and OpenSpec's codes.

Reading that tree needs no settings and no git, so neither is loaded.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from dodo_flow.base.errors import Finding, FlowError, suggest
from dodo_flow.base.layout import CHANGES, LOCK, SPECS, change_ids, find_root, spec_files
from dodo_flow.base.tree import Checkout, Tree
from dodo_flow.documents.openspec.stores import refuse_store_pointer

Kind = Literal["change", "spec"]


class OpenSpecError(FlowError):
    """A failure that scripts written for OpenSpec tell apart by its `code`."""

    def __init__(self, code: str, message: str, fix: str = "", findings: Iterable[Finding] = ()) -> None:
        super().__init__(message, fix, findings)
        self.code = code


class IncompleteError(OpenSpecError):
    def __init__(self, change: str, why: str, fix: str) -> None:
        super().__init__("archive_change_incomplete", f"'{change}' is not complete: {why}", fix)
        self.change = change


def project_root() -> Path:
    return find_root(Path.cwd().resolve())


def open_tree(root: Path) -> Tree:
    if not (root / "openspec").is_dir():
        raise OpenSpecError("no_openspec_root", f"There is no openspec folder in {root}", "Run: flow init")
    refuse_store_pointer(tree := Checkout(root))
    return tree


def kind_of(tree: Tree, name: str, wanted: Kind | None) -> Kind:
    names: dict[Kind, Iterable[str]] = {"change": change_ids(tree), "spec": spec_files(tree, SPECS)}
    if wanted:
        names = {wanted: names[wanted]}
    kinds = [kind for kind, known in names.items() if name in known]
    if len(kinds) > 1:
        raise OpenSpecError(
            "ambiguous_item", f"'{name}' is both a change and a spec", "Add --type change or --type spec."
        )
    if not kinds:
        nearest = suggest(name, (each for known in names.values() for each in known))
        raise OpenSpecError("unknown_item", f"There is no {' or '.join(names)} '{name}'", nearest)
    return kinds[0]


def has_lock(tree: Tree, folder: str) -> bool:
    """Whether flow manages the change in `folder`. The lock is not read, so an unreadable one counts too."""
    return LOCK in tree.listing(folder)


def main_spec_findings(tree: Tree, capability: str) -> list[Finding]:
    from dodo_flow.documents.openspec.spec_rules import check_spec

    path = f"{SPECS}/{capability}/spec.md"
    return check_spec(path, tree.text(path) or "")


def wrapper_fault(change_dir: str, nested: list[str]) -> Finding:
    inner = [path.removeprefix(f"{CHANGES}/") for path in nested]
    message = f"this folder is no change, but holds {', '.join(inner)}, and changes cannot nest"
    remedy = f"Move each up a level, for example to {CHANGES}/{inner[0].replace('/', '-')}."
    return Finding(change_dir, 1, message, remedy, locator="file")


def alphabetical(name: str) -> tuple[str, str]:
    """A sort key that follows OpenSpec's collation: `_` before `-`, and `loans` before `Loans`."""
    return name.casefold().replace("_", "\x01"), name.swapcase()
