"""A change that is in the archive, read as it was when it went there."""

from dodo_flow.base.layout import ARCHIVE, CHANGES, undated
from dodo_flow.base.tree import Overlay
from dodo_flow.graph.change import Change
from dodo_flow.graph.project import Project


class ArchivedChange(Change):
    """The folder's files, laid in an active change's place. The code has moved on, so only the receipts speak."""

    def __init__(self, project: Project, folder: str) -> None:
        self.folder = f"{ARCHIVE}/{folder}"
        tree, active = project.tree, f"{CHANGES}/{undated(folder)}"
        files = {active + path.removeprefix(self.folder): tree.read(path) for path in tree.files(self.folder)}
        laid = Overlay(tree, dict.fromkeys(tree.files(active)) | files)
        super().__init__(project.seen_through(laid), undated(folder))


def archived_change(project: Project, name: str) -> ArchivedChange | None:
    """The latest archived change of this id, or the one in the archive's folder of this name."""
    folders = [each for each in project.tree.folders(ARCHIVE) if name in (each, undated(each))]
    return ArchivedChange(project, max(folders)) if folders else None
