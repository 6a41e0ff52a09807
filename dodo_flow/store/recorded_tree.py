"""A tree that notes what it is asked, and can tell later whether another moment's files would answer the same."""

from collections.abc import Callable

from dodo_flow.base.tree import Tree
from dodo_flow.store.recording import Question, Recording


class RecordedTree(Recording, Tree):
    def __init__(
        self, files: Tree, note: Callable[[Question], None] = lambda _: None, outside: Tree | None = None
    ) -> None:
        super().__init__(files, note)
        self._files = files
        self._outside = outside or files.outside()

    @property
    def prefix(self) -> str:
        return self._files.prefix

    def read(self, path: str) -> bytes | None:
        data: bytes | None = self.ask("read", path)
        return data

    def files(self, folder: str) -> list[str]:
        names: list[str] = self.ask("files", folder)
        return names

    def folders(self, folder: str) -> list[str]:
        names: list[str] = self.ask("folders", folder)
        return names

    def listing(self, folder: str) -> list[str]:
        names: list[str] = self.ask("listing", folder)
        return names

    def outside(self) -> Tree:
        return self._outside

    def agrees_with(self, files: Tree) -> bool:
        """Whether `files` gives every answer that this tree has given, outside the project too."""
        other = RecordedTree(files)
        return all(other._answer(question) == answer for question, answer in self._answers.copy().items()) and (
            not isinstance(self._outside, RecordedTree) or self._outside.agrees_with(files.outside())
        )
