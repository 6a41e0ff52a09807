"""A change that is only on record: in the archive, or on a remote's branch."""

from dodo_flow.base.layout import ARCHIVE, CHANGES, undated
from dodo_flow.base.tree import Overlay
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project


class ChangeOnRecord(Change):
    """A folder's files, laid in an active change's place. Its code is not the checkout's, so only receipts speak."""

    def __init__(self, project: Project, folder: str) -> None:
        self.archived_as = folder if folder.startswith(f"{ARCHIVE}/") else ""
        self.branch = ""
        """The branch that holds it, if the checkout does not."""
        self.way_on = ""
        """What that branch waits for, and what to do next."""
        name = folder.rpartition("/")[2]
        name = undated(name) if self.archived_as else name
        tree, active = project.tree, f"{CHANGES}/{name}"
        files = {active + path.removeprefix(folder): tree.read(path) for path in tree.files(folder)}
        super().__init__(project.seen_through(Overlay(tree, dict.fromkeys(tree.files(active)) | files)), name)


def archived_change(project: Project, name: str) -> ChangeOnRecord | None:
    """The latest archived change of this id, or the one in the archive's folder of this name."""
    folders = [each for each in project.tree.folders(ARCHIVE) if name in (each, undated(each))]
    return ChangeOnRecord(project, f"{ARCHIVE}/{max(folders)}") if folders else None
