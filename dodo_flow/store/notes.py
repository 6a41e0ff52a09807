"""What this machine remembers of a change's targets. Freshness of committed work needs none of it.

A note is one small file, named by its kind and by the inputs that it holds for, and replaced atomically. So
readers never wait, and a note stops applying by itself when the inputs change. Keys named `patch` and `files`
point into the content store.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct

from dodo_flow.base.files import write_atomically
from dodo_flow.store.lock import Receipt
from dodo_flow.store.note_files import NoteFiles

N = TypeVar("N", bound=Struct)

Files = dict[str, str]
RejectionKind = Literal["fault", "crash", "undoes an edit", "changes tests", "failed review", "collision"]
ShortfallKind = Literal["wrong result", "could not run", "not found", "ran over", "does not build"]


class Built(Struct):
    """A result that can be restored if its inputs come back."""

    receipt: Receipt
    files: Files = {}


class Attempt(Struct):
    """What one call produced. With no `problems`, it has not been rejected, and can be judged again for free."""

    patch: str
    reply: str
    problems: list[str] = []
    rejected_as: RejectionKind = "fault"
    crashed_agent: str = ""
    """After a crash, a stamp of the agent's settings and program."""
    undone: list[str] = []
    """The paths whose changes the next attempt does not inherit."""
    ignored: Files = {}
    """What the agent wrote and git ignores. The content is stored only for files that the boundary names."""
    by_assistant: bool = False
    """A person's own assistant made it, and no agent that flow called."""


class Attempts(Struct):
    made: list[Attempt] = []
    used_up: bool = False


class Candidate(Struct):
    """A document's next version, kept back because it would cost a person's text."""

    reason: str
    receipt: Receipt
    files: Files


class Blocked(Struct):
    """An agent's answer that it cannot do a task as written. `entry` is the contract entry that it was given."""

    reason: str
    paths: list[str]
    patch: str
    entry: str
    ignored: Files = {}


class Withheld(Struct):
    """A patch that passes its checks, and lands only on a person's word. `entry` is as in `Blocked`."""

    reason: str
    patch: str
    entry: str
    accepted_by: str = ""


class Draft(Struct):
    """The work of an agent that stopped for a person. The next call starts from it, even on a changed plan."""

    patch: str
    ignored: Files = {}


class Flaky(Struct):
    """The checks have both failed and passed on the code that is this note's key."""


class Slow(Struct):
    """How long one of the project's checks last took."""

    seconds: float


class Judged(Struct):
    """The code that a verdict was given on, so that the next verdict can be about the difference."""

    tree: str
    inputs: dict[str, str]
    code: str
    evidence: str = ""


class Delayed(Struct):
    """Why the last build could not start or land a task. The next build tries again."""

    reason: str


class Asked(Struct):
    """The outputs as they stood when a person was shown the prompt."""

    outputs: dict[str, str]


class CheckResult(Struct):
    command: str
    shortfall: str | None
    output: str
    expects: str = ""
    kind: ShortfallKind = "wrong result"


class CheckRun(Struct):
    results: list[CheckResult]


class Versions(Struct):
    """The versions of a document that flow replaced, and those that `undo` set aside; newest last."""

    earlier: list[Files] = []
    later: list[Files] = []


class Pushed(Struct):
    """A report that someone put in the team's inbox."""

    status: str
    report: str
    by: str
    at: str
    order: int


class Drained(Struct):
    """The inbox item that is this note's key has been read."""


class Notes:
    """The notes on one target."""

    def __init__(self, change_folder: Path, target: str, disk: NoteFiles | None = None) -> None:
        self._folder = change_folder / quote(target, safe="")
        self._disk = disk or NoteFiles()

    def has(self, kind: type[Struct]) -> bool:
        """Whether there is any note of this kind, which is cheaper to learn than a key is to compute."""
        return any(self._files(kind))

    def get(self, kind: type[N], key: str = "") -> N | None:
        return self._read(self._file(kind, key), kind)

    def all(self, kind: type[N]) -> list[N]:
        """Newest first."""
        files = sorted(self._files(kind), key=lambda file: self._disk.time_of(str(file)), reverse=True)
        return [note for file in files if (note := self._read(file, kind))]

    def put(self, note: Struct, key: str = "") -> None:
        write_atomically(self._file(type(note), key), msgspec.json.encode(note))

    def remove(self, kind: type[Struct], key: str) -> None:
        self._file(kind, key).unlink(missing_ok=True)

    def forget(self, *kinds: type[Struct]) -> None:
        for file in [file for kind in kinds for file in self._files(kind)]:
            file.unlink(missing_ok=True)

    def forget_used_up_attempts(self) -> bool:
        used_up = [file for file in self._files(Attempts) if (note := self._read(file, Attempts)) and note.used_up]
        for file in used_up:
            file.unlink()
        return bool(used_up)

    def _file(self, kind: type[Struct], key: str) -> Path:
        return self._folder / f"{kind.__name__}-{key}.json"

    def _files(self, kind: type[Struct]) -> Iterator[Path]:
        names = self._disk.names_in(str(self._folder))
        return (self._folder / name for name in names if name.startswith(f"{kind.__name__}-"))

    def _read(self, file: Path, kind: type[N]) -> N | None:
        try:
            return msgspec.json.decode(self._disk.content_of(str(file)) or b"", type=kind)
        except msgspec.DecodeError:
            return None
