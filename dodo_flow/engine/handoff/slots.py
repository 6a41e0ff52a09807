"""Workspaces that outlive flow, for an assistant that a person is talking to.

They are inside the project, since that is all that an assistant may write to without asking, and git ignores them.
A slot is taken for as long as it holds a record. The caller holds the local folder's `handoff_lock`.
"""

import contextlib
import itertools
import os
import shutil
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from dodo_flow.agents.call import WorkMode
from dodo_flow.base.errors import UsageError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.layout import HANDOFFS

Helper = Literal["flow-writer", "flow-builder", "flow-reviewer", "flow-verifier"]

_RECORD = "handoff-v1.json"
_UNSEARCHED = ".cache/.jj"
"""Tools that read no nested `.gitignore` pass over folders of these names: vitest 3 the first, Prettier the second.

Both tools pass over `node_modules` and `.git` too, but test runners fail in the one, and assistants shun the other.
"""


class Work(Struct, kw_only=True):
    """One piece of work, as the assistant is told of it. Paths and commands are relative to `workspace`."""

    target: str
    role: str
    agent: Helper
    """The installed role agent that suits it."""
    mode: WorkMode
    attempt: int
    workspace: str
    boundary: list[str]
    checks: list[str]
    findings: list[str]
    """Why the last attempt was rejected."""
    needs_verdict: bool
    submit: str
    prompt_file: str
    prompt: str


class Handoff(Struct, kw_only=True):
    change: str
    slot: int
    work: Work
    key: str
    answers_for: str
    asked: list[str]
    """The targets that were named. They decide a batch's members, and what follows this work."""
    start: str
    """The tree that the assistant's patch is taken against."""
    told: dict[str, str] = {}
    """A hash of each repeatable part of the prompts that the assistant's conversation has been given."""


class Slots:
    def __init__(self, root: Path) -> None:
        self._folder = root / HANDOFFS
        inner = self._folder / _UNSEARCHED
        if link := next(filter(Path.is_symlink, (self._folder, inner.parent, inner)), None):
            raise UsageError(f"{link} is a link, and flow keeps its own files there", "Remove the link.")

    def taken(self) -> list[Handoff]:
        return [_read(folder / _RECORD) for folder in self._folders() if (folder / _RECORD).exists()]

    def path(self, slot: int) -> Path:
        """Work that an earlier release handed out lies directly in the folder."""
        outer = self._folder / str(slot)
        return outer if (outer / _RECORD).exists() else self._folder / _UNSEARCHED / str(slot)

    def first_free(self) -> int:
        write_atomically(self._folder / ".gitignore", b"*\n")
        return next(slot for slot in itertools.count(1) if not (self.path(slot) / _RECORD).exists())

    def start_objects(self, slot: int) -> Path:
        """A git pack of what the slot's starting tree has and no commit does."""
        return self.path(slot) / "start.pack"

    def take(self, handoff: Handoff, start_objects: bytes) -> None:
        write_atomically(self.start_objects(handoff.slot), start_objects)
        write_atomically(Path(handoff.work.prompt_file), handoff.work.prompt.encode())
        write_atomically(self.path(handoff.slot) / _RECORD, msgspec.json.encode(handoff))

    def release(self, handoff: Handoff) -> None:
        (self.path(handoff.slot) / _RECORD).unlink(missing_ok=True)

    def set_aside(self, name: str, patch: bytes) -> Path:
        file = self._folder / f"{name}.patch"
        write_atomically(file, patch)
        return file

    def remove_free(self) -> None:
        """A second copy of the project confuses some tools, so none stays longer than it is needed."""
        for folder in self._folders():
            if not (folder / _RECORD).exists():
                shutil.rmtree(folder, ignore_errors=True)
        with contextlib.suppress(OSError):
            os.removedirs(self._folder / _UNSEARCHED)
        if [file.name for file in self._folder.glob("*")] == [".gitignore"]:
            shutil.rmtree(self._folder)

    def _folders(self) -> list[Path]:
        found = (*self._folder.glob("*"), *self._folder.glob(f"{_UNSEARCHED}/*"))
        return sorted(folder for folder in found if folder.name.isdecimal())


def _read(file: Path) -> Handoff:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Handoff)
    except msgspec.DecodeError as error:
        fix = f"Copy out any work that you want from {file.parent}, then delete that folder."
        raise UsageError(f"{file} is damaged ({error})", fix) from None
