"""Results that follow from a project's files and this machine's notes, kept from one command to the next.

Each is stored with a hash of all that was read to work it out, and is used again only if reading the same again gives
the same hashes. So no clock is trusted, and a file that is lost or damaged costs nothing but time.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec import Raw, Struct, msgpack
from xxhash import xxh3_128_digest

from dodo_flow.base.files import bundled
from dodo_flow.base.layout import CHANGES, SPECS
from dodo_flow.base.tree import Tree
from dodo_flow.base.user_folders import cache_folder, outside_settings_files, user_schemas
from dodo_flow.store.recorded_tree import RecordedTree
from dodo_flow.store.recording import Answers, Question, Recording

T = TypeVar("T")

OWN_FOLDERS = (f"{CHANGES}/", f"{SPECS}/")
_JUDGING_LAYERS = ("base", "documents", "runners", "store", "agents", "graph", "workflows", "ops")
_SEAL_BYTES = 16


class _Entry(Struct, array_like=True):
    answers: Answers
    result: Raw


class _File(Struct, array_like=True):
    """`shared` is what was read outside the changes and specs, such as settings, `outside` what was read outside
    the project, and `machine` all else that was asked. Every entry depends on all three, because such things are read
    once and then held in memory, so no record shows which results used them.
    """

    shared: Answers = {}
    outside: Answers = {}
    machine: Answers = {}
    entries: dict[str, _Entry] = {}


class Results:
    """One command's results for one project. Whatever is to be kept must learn only from `tree` and `machine`."""

    def __init__(
        self, root: Path, files: Tree, command: str, own: tuple[str, ...] = OWN_FOLDERS, machine: object = None
    ) -> None:
        """An edit to a path that starts with one of `own` outdates only the results that read it. Any other, all."""
        self._own = own
        self._asked_of_own: set[Question] = set()
        self._asked_of_shared: set[Question] = set()
        self._asked_of_outside: set[Question] = set()
        self._asked_of_machine: set[Question] = set()
        self._outside = RecordedTree(files.outside(), self._asked_of_outside.add)
        self.tree = RecordedTree(files, self._note, self._outside)
        self.machine = Recording(machine, self._asked_of_machine.add)
        self._path = cache_folder(root) / "results" / command
        self._surroundings = _surroundings()
        self._kept = self._load()
        self._has_news = False
        self._is_keeping = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Save the new results. The seal shows a torn or raced write, so no lock or temporary file is needed."""
        if self._has_news and self._surroundings == _surroundings():
            with contextlib.suppress(OSError, UnicodeEncodeError):
                data = msgpack.encode(self._kept)
                self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                self._path.write_bytes(self._seal(data) + data)

    def get(self, key: str, shape: Any, work: Callable[[], T]) -> T:
        """The result of `work`, which must be of the type `shape`. A kept result is used if its files are unchanged."""
        if (entry := self._kept.entries.get(key)) and self.tree.still_gives(entry.answers):
            result: T = msgpack.decode(entry.result, type=shape)
            return result
        self._asked_of_own.clear()
        result = work()
        if self._is_keeping:
            self._keep(key, result)
        return result

    def stop_keeping(self) -> None:
        """Keep no more results. For when work has learned something unrecorded, on which later work may build."""
        self._is_keeping = False

    def _keep(self, key: str, result: object) -> None:
        self._kept.shared |= self.tree.answers_to(self._asked_of_shared)
        self._asked_of_shared.clear()
        self._kept.outside |= self._outside.answers_to(self._asked_of_outside)
        self._kept.machine |= self.machine.answers_to(self._asked_of_machine)
        self._asked_of_machine.clear()
        with contextlib.suppress(UnicodeEncodeError):  # A name that is not UTF-8 cannot be stored.
            self._kept.entries[key] = _Entry(self.tree.answers_to(self._asked_of_own), Raw(msgpack.encode(result)))
            self._has_news = True

    def _load(self) -> _File:
        with contextlib.suppress(OSError):
            sealed = self._path.read_bytes()
            if sealed[:_SEAL_BYTES] == self._seal(data := sealed[_SEAL_BYTES:]):
                kept = msgpack.decode(data, type=_File)
                records = (self.tree, kept.shared), (self._outside, kept.outside), (self.machine, kept.machine)
                if all(recording.still_gives(answers) for recording, answers in records):
                    return kept
        return _File()

    def _seal(self, data: bytes) -> bytes:
        return xxh3_128_digest(self._surroundings + data)

    def _note(self, question: Question) -> None:
        (self._asked_of_own if question[1].startswith(self._own) else self._asked_of_shared).add(question)


def _surroundings() -> bytes:
    """A hash of all else that a result depends on: this very copy of flow, and the user's own settings."""
    parts: list[object] = [_PROGRAM, str(user_schemas())]
    for file in outside_settings_files():
        try:
            parts += [str(file), file.is_fifo() or file.read_bytes()]
        except OSError as error:
            parts += [str(file), error.errno]
    return xxh3_128_digest(ascii(parts).encode())


def _program() -> bytes:
    """A hash of flow's own files. A version number would miss an install from git, and an edit to a checkout."""
    package = Path(__file__).parent.parent
    folders = [*(package / layer for layer in _JUDGING_LAYERS), bundled("templates") / "workflows"]
    return xxh3_128_digest(ascii([each for folder in folders for each in _versions(str(folder))]).encode())


def _versions(folder: str) -> Iterator[tuple[str, int]]:
    for entry in os.scandir(folder):
        if not entry.is_dir():
            yield entry.path, entry.stat().st_ctime_ns
        elif entry.name != "__pycache__":
            yield from _versions(entry.path)


# Taken on import. Later, a process that outlived an upgrade would keep its old code's results under the new one's name.
_PROGRAM = _program()
