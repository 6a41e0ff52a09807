"""What a workspace gets besides the tracked files: `workspace.copy`, `link` and `setup`.

None of it is part of a diff, so whatever an agent or a check did to it is undone before the workspace is used again.
Copies come from the user's checkout once more. What set-up made comes from a spare, as set-up may take minutes.
"""

import os
import posixpath
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.layout import LOCK
from dodo_flow.base.settings import Provisions
from dodo_flow.base.workflow_language import as_list
from dodo_flow.workspace import inventory
from dodo_flow.workspace.git import SUBMODULE, folders_above, literal
from dodo_flow.workspace.index import Index
from dodo_flow.workspace.inventory import Inventory

if TYPE_CHECKING:
    from dodo_flow.workspace.workspace import Workspace

_NOT_IN_PLACE = -1
"""A stamp that no file has."""
_UNFINISHED = "unfinished"
"""A key that is always outdated, for a crash to leave behind."""
_SETUP_SECONDS = 30 * 60
_DEPENDENCY_FILES = (
    "*.lock",
    "*.lockb",
    "*-lock.json",
    "*-lock.yaml",
    "*go.sum",
    "*package.json",
    "*pyproject.toml",
    "*requirements*.txt",
    "*setup.cfg",
    "*setup.py",
    f":(exclude)*{LOCK}",
)


class SetupError(FlowError):
    def __init__(self, problem: str, output: str = "") -> None:
        super().__init__(problem, f"See workspace in flow.yaml.\n{output}".strip())
        self.output = output


class _Record(Struct):
    key: str = ""
    paths: set[str] = set()
    provided: Inventory = {}
    originals: Inventory = {}
    """What the copies were made from, in the user's checkout."""
    made: set[bytes] = set()
    """The links, and what set-up added, changed or removed."""
    beside: set[str] = set()
    """The names that set-up left in the folder above the workspace."""


class Provisioner:
    """Provisions one workspace. Its paths are relative to the workspace's top."""

    def __init__(self, workspace: "Workspace", index: Index, slot: Path, wanted: Provisions) -> None:
        self._workspace = workspace
        self._top = workspace.top
        self._checkout = workspace.repository.checkout.top
        self._index = index
        self._setup = as_list(wanted.setup)
        self.links = sorted(_outermost(self._present(wanted.link)))
        self._copies = [path for path in self._present(wanted.copy) if not _is_within(path, self.links)]
        self._spare = slot / "spare"
        self._record_file = slot / "provisions.msgpack"
        try:
            self._record = msgspec.msgpack.decode(self._record_file.read_bytes(), type=_Record)
        except (FileNotFoundError, msgspec.DecodeError):
            self._record = _Record()

    @property
    def paths(self) -> set[str]:
        """They survive a reset, and are no part of any diff."""
        return self._record.paths

    def new_files(self) -> list[str]:
        """Those that were added to a provided folder in which git tracks files, and which is so part of the code."""
        tracked = self._index.entries(self.paths) if self.paths else {}
        if not (shared := self.paths & {folder for path in tracked for folder in folders_above(path)}):
            return []
        found = self._index.git.fields("ls-files", "--others", "--exclude-standard", "-z", "--", *literal(shared))
        return [path for path in found if os.fsencode(path) not in self._record.provided]

    def is_outdated(self) -> bool:
        """Whether the settings have changed, or what set-up goes by."""
        return self._key() != self._record.key

    def forget(self) -> None:
        self._save(_Record())
        inventory.remove(self._spare)
        vars(self).pop("_originals", None)

    def provide(self) -> None:
        """From nothing, in a workspace that has just been reset. Set-up may change tracked files too."""
        key = self._key()
        self.forget()
        self._index.git("clean", "-ffdxq")
        for path in self.links:
            self._make_spare_link(path)
        links = set(map(os.fsencode, self.links))
        paths = _outermost([*self._copies, *self.links])
        self._record = _Record(_UNFINISHED, paths, dict.fromkeys(links, _NOT_IN_PLACE), made=links)
        self.restore()
        if self._setup:
            self._set_up()
        self._save(replace(self._record, key=key))

    def restore(self) -> None:
        """Make the provided paths hold just what was provided, and any other submodule nothing."""
        record = self._record
        # Node and pytest, among others, look in the folders above a project.
        for stray in {*os.listdir(self._top.parent)} - {self._top.name, *record.beside}:
            inventory.remove(self._top.parent / stray)
        held, tracked = self._survey()
        outdated = inventory.differing(record.originals, self._originals) - record.made
        wanted = record.provided | dict.fromkeys(outdated, _NOT_IN_PLACE)
        # A file named .git leads to a submodule's repository, which a workspace does not have.
        for name in [*(outdated - self._originals.keys()), *(each for each in wanted if each.endswith(b"/.git"))]:
            wanted.pop(name, None)
        displaced = _displaced(wanted, tracked)
        wrong = inventory.differing(wanted, held) - displaced
        for name in sorted(wrong & held.keys(), reverse=True):
            inventory.remove(self._top / os.fsdecode(name))
        missing = wrong & wanted.keys()
        inventory.copy(missing & record.made, self._spare, self._top)
        inventory.copy(missing - record.made, self._checkout, self._top, through=self._copies)
        if missing or outdated:
            provided = self._survey()[0] | dict.fromkeys(displaced, _NOT_IN_PLACE)
            self._save(replace(record, provided=provided, originals=self._originals))

    @cached_property
    def _originals(self) -> Inventory:
        found = inventory.take(self._checkout, self._copies, through_links=True)
        linked = tuple(os.fsencode(f"{path}/") for path in self.links)
        return {name: stamp for name, stamp in found.items() if not name.startswith(linked)} if linked else found

    def _survey(self) -> tuple[Inventory, set[bytes]]:
        """What is in the provided paths and the submodules, and apart from that, the names there that are git's."""
        has_submodules = (self._top / ".gitmodules").exists()
        if not self.paths and not has_submodules:
            return {}, set()
        entries = self._index.entries([] if has_submodules else self.paths)
        submodules = {path for path, entry in entries.items() if entry.startswith(SUBMODULE)}
        places = _outermost([*self.paths, *submodules])
        for path in places:
            if not (self._top / path).parent.resolve().is_relative_to(self._top.resolve()):
                raise SetupError(f"{path} is behind a link that leaves the workspace")
        files = [path for path in entries if path not in submodules and _is_within(path, places)]
        folders = {*(submodules - {*self.links}), *(above for path in files for above in folders_above(path))}
        tracked = set(map(os.fsencode, [*files, *(f"{folder}/" for folder in folders)]))
        held = inventory.take(self._top, places)
        for name in tracked:
            held.pop(name, None)
        return held, tracked

    def _make_spare_link(self, path: str) -> None:
        if any(each != path for each in Index(self._workspace.repository.git).entries([path])):
            raise UsageError(f"{path} cannot be linked, as git tracks files there", "Move it to workspace.copy.")
        (self._spare / path).parent.mkdir(parents=True, exist_ok=True)
        (self._spare / path).symlink_to(self._checkout / path)

    def _set_up(self) -> None:
        record, (before, _) = self._record, self._survey()
        for command in self._setup:
            done = self._workspace.run(["sh", "-c", command], timeout=_SETUP_SECONDS, network=True)
            if done.exit_code:
                output = (done.stdout + done.stderr).strip()[-2000:]
                raise SetupError(f"The workspace's set-up failed: {command}", output)
        record.paths = _outermost([*record.paths, *self._untracked()])
        after, _ = self._survey()
        changed = inventory.differing(before, after)
        for link in changed & record.made:
            inventory.remove(self._spare / os.fsdecode(link))
        inventory.copy(changed & after.keys(), self._top, self._spare)
        record.made |= changed
        record.beside = {*os.listdir(self._top.parent)}
        record.provided = {name: stamp for name, stamp in record.provided.items() if name not in changed} | after

    def _untracked(self) -> list[str]:
        """Less the folders above what the user named, so that new files beside that still count."""
        above = {folder for path in self.paths for folder in folders_above(path)}
        found = (path.rstrip("/") for path in self._index.git.fields("ls-files", "--others", "--directory", "-z"))
        return [path for path in found if path not in above]

    def _key(self) -> str:
        named = [self._copies, self.links, self._setup]
        if not self._setup:
            return xxh3_128_hexdigest(msgspec.json.encode(named)) if any(named) else ""
        dependencies = self._index.git("ls-files", "--stage", "-z", "--", *_DEPENDENCY_FILES)
        copied = [(self._checkout / path).stat().st_mtime_ns for path in self._copies]
        return xxh3_128_hexdigest(msgspec.json.encode([named, copied]) + dependencies)

    def _present(self, paths: list[str]) -> list[str]:
        from_top = (posixpath.normpath(self._workspace.repository.prefix + path.strip("/")) for path in paths)
        return [path for path in from_top if (self._checkout / path).exists()]

    def _save(self, record: _Record) -> None:
        self._record = record
        write_atomically(self._record_file, msgspec.msgpack.encode(record))


def _displaced(wanted: Inventory, tracked: set[bytes]) -> set[bytes]:
    """What must wait for another tree. A document's has the user's untracked files too, unless git ignores them."""
    now_files = tuple(name + b"/" for name in tracked if name + b"/" in wanted)
    below = {name for name in wanted if name.startswith(now_files)} if now_files else set()
    return below | (wanted.keys() & {*tracked, *(name.rstrip(b"/") for name in tracked)})


def _is_within(path: str, places: Collection[str]) -> bool:
    return any(each in places for each in (path, *folders_above(path)))


def _outermost(paths: Collection[str]) -> set[str]:
    every = set(paths)
    return {path for path in every if every.isdisjoint(folders_above(path))}
