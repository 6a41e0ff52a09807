"""A tree that notes what it is asked, and can tell later whether another moment's files would answer the same."""

from collections.abc import Callable, Iterable
from typing import Any

from xxhash import xxh3_128_digest

from dodo_flow.base.errors import UnreadableError
from dodo_flow.base.tree import Tree

Question = tuple[str, str]
"""A method of `Tree`, and the path that it is given."""
Answers = dict[Question, bytes]
"""The hash of each."""


class RecordedTree(Tree):
    """A tree that asks `files` each question once, so that a hash is of what the asker saw, even mid-edit."""

    def __init__(
        self, files: Tree, note: Callable[[Question], None] = lambda _: None, outside: Tree | None = None
    ) -> None:
        self._files = files
        self._outside = outside or files.outside()
        self._note = note
        self._answers: dict[Question, Any] = {}
        self._hashes: Answers = {}

    @property
    def prefix(self) -> str:
        return self._files.prefix

    def read(self, path: str) -> bytes | None:
        data: bytes | None = self._ask(("read", path))
        return data

    def files(self, folder: str) -> list[str]:
        names: list[str] = self._ask(("files", folder))
        return names

    def folders(self, folder: str) -> list[str]:
        names: list[str] = self._ask(("folders", folder))
        return names

    def listing(self, folder: str) -> list[str]:
        names: list[str] = self._ask(("listing", folder))
        return names

    def outside(self) -> Tree:
        return self._outside

    def answers_to(self, questions: Iterable[Question]) -> Answers:
        return {question: self._hashes.get(question) or self._hash(question) for question in questions}

    def still_gives(self, answers: Answers) -> bool:
        return self.answers_to(answers) == answers

    def agrees_with(self, files: Tree) -> bool:
        """Whether `files` gives every answer that this tree has given, outside the project too."""
        other = RecordedTree(files)
        return all(other._answer(question) == answer for question, answer in self._answers.copy().items()) and (
            not isinstance(self._outside, RecordedTree) or self._outside.agrees_with(files.outside())
        )

    def _ask(self, question: Question) -> Any:
        self._note(question)
        if isinstance(answer := self._answer(question), UnreadableError):
            raise answer
        return answer

    def _answer(self, question: Question) -> Any:
        if question not in self._answers:
            method, path = question
            try:
                answer = getattr(self._files, method)(path)
            except UnreadableError as error:
                answer = error
            self._answers.setdefault(question, answer)  # Threads that ask at once all get the first answer.
        return self._answers[question]

    def _hash(self, question: Question) -> bytes:
        answer = self._answer(question)
        # The seed keeps a file that says `None` apart from one that is absent.
        digest = xxh3_128_digest(answer) if isinstance(answer, bytes) else xxh3_128_digest(ascii(answer).encode(), 1)
        self._hashes[question] = digest
        return digest
