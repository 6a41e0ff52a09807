"""Reading a change that is in the archive."""

from collections.abc import Mapping

from msgspec.structs import replace

from dodo_flow.base.layout import ARCHIVE, CHANGES, undated
from dodo_flow.base.tree import Overlay, Tree
from dodo_flow.graph.change import Change
from dodo_flow.graph.inputs import MAIN_PREFIX
from dodo_flow.graph.project import Project
from dodo_flow.store import lock


def moved_back(tree: Tree, archived: str) -> dict[str, bytes | None]:
    """The files to lay over `tree` to have this folder of the archive among the active changes instead."""
    folder, active = f"{ARCHIVE}/{archived}", f"{CHANGES}/{undated(archived)}"
    moved = {active + path[len(folder) :]: tree.read(path) for path in tree.files(folder)}
    return dict.fromkeys([*tree.files(active), *tree.files(folder)]) | moved


def as_if_active(project: Project, archived: str, specs: Mapping[str, bytes | None] = {}) -> Change:
    """The change in this folder of the archive, put back in its place, with `specs` laid over the main specs.

    Its receipts lose their stamps of the main requirements, which archiving has rewritten.
    """
    files = {**specs, **moved_back(project.tree, archived)}
    change = Change(project.seen_through(Overlay(project.tree, files)), undated(archived))
    receipts = {
        key: replace(
            receipt, inputs={each: stamp for each, stamp in receipt.inputs.items() if not each.startswith(MAIN_PREFIX)}
        )
        for key, receipt in change.receipts.items()
    }
    return change.with_files({change.lock_path: lock.render(receipts, 1 if change.has_first_lock else lock.VERSION)})
