"""What a status rests on besides the project's files: this machine's notes, and the checkout as git sees it."""

import msgspec

from dodo_flow.graph.project_folder import ProjectFolder
from dodo_flow.store.note_files import NoteFiles


class Machine(NoteFiles):
    """Each method takes only text, so that a kept result can store the question and ask it again."""

    def __init__(self, folder: ProjectFolder) -> None:
        self._folder = folder

    def notes_folder(self) -> str:
        return str(self._folder.local.notes_folder)

    def code_key(self) -> str:
        """A hash of the checkout, less the plans and reports."""
        from dodo_flow.workspace.index import code_key

        repository = self._folder.repository
        return code_key(repository) if repository else ""

    def provided_key(self, provisions: str) -> str:
        """A hash of what a workspace is given. `provisions` is the setting `workspace`, as JSON."""
        from dodo_flow.base.settings.shape import Provisions
        from dodo_flow.workspace.provided import provided_key

        repository = self._folder.repository
        return provided_key(repository, msgspec.json.decode(provisions, type=Provisions)) if repository else ""
