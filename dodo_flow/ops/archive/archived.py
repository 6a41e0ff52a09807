"""Reading a change that is in the archive."""

from collections.abc import Mapping

from msgspec.structs import replace

from dodo_flow.base.layout import ARCHIVE, CHANGES, undated
from dodo_flow.base.tree import Overlay
from dodo_flow.graph.change import Change
from dodo_flow.graph.inputs import MAIN_PREFIX
from dodo_flow.graph.project import Project
from dodo_flow.store import lock


def as_if_active(project: Project, archived: str, specs: Mapping[str, bytes | None] = {}) -> Change:
    """The change in this folder of the archive, put back in its place, with `specs` laid over the main specs.

    Its receipts lose their stamps of the main requirements, which archiving has rewritten.
    """
    tree, folder, active = project.tree, f"{ARCHIVE}/{archived}", f"{CHANGES}/{undated(archived)}"
    files = dict.fromkeys(tree.files(active)) | {
        active + path[len(folder) :]: tree.read(path) for path in tree.files(folder)
    }
    change = Change(project.seen_through(Overlay(tree, {**specs, **files})), undated(archived))
    receipts = {
        key: replace(
            receipt, inputs={each: stamp for each, stamp in receipt.inputs.items() if not each.startswith(MAIN_PREFIX)}
        )
        for key, receipt in change.receipts.items()
    }
    return change.with_files({change.lock_path: lock.render(receipts, 1 if change.has_first_lock else lock.VERSION)})
