"""A record of questions and their answers, which can tell later whether another moment would answer the same."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from xxhash import xxh3_128_digest

from dodo_flow.base.errors import FlowError

T = TypeVar("T")

Question = tuple[str, ...]
"""The name of a method, and then its arguments."""
Answers = dict[Question, bytes]
"""The hash of each."""


class Recording:
    """Asks `source` each question once, so that a hash is of what the asker saw, even mid-edit."""

    def __init__(self, source: object, note: Callable[[Question], None] = lambda _: None) -> None:
        self._source = source
        self._note = note
        self._answers: dict[Question, Any] = {}
        self._hashes: Answers = {}

    def ask(self, *question: str) -> Any:
        self._note(question)
        if isinstance(answer := self._answer(question), FlowError):
            raise answer
        return answer

    def as_a(self, kind: type[T]) -> T:
        """A stand-in for the source, whose every method call is a question."""
        return cast(T, _StandIn(self))

    def answers_to(self, questions: Iterable[Question]) -> Answers:
        return {question: self._hashes.get(question) or self._hash(question) for question in questions}

    def still_gives(self, answers: Answers) -> bool:
        return self.answers_to(answers) == answers

    def _answer(self, question: Question) -> Any:
        if question not in self._answers:
            try:
                answer = getattr(self._source, question[0])(*question[1:])
            except FlowError as error:
                answer = error
            self._answers.setdefault(question, answer)  # Threads that ask at once all get the first answer.
        return self._answers[question]

    def _hash(self, question: Question) -> bytes:
        answer = self._answer(question)
        # The seed keeps a file that says `None` apart from one that is absent.
        digest = xxh3_128_digest(answer) if isinstance(answer, bytes) else xxh3_128_digest(ascii(answer).encode(), 1)
        self._hashes[question] = digest
        return digest


class _StandIn:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: self._recording.ask(method, *arguments)
