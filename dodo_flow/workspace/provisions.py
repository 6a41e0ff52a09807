"""What a workspace gets besides the tracked files: `workspace.copy`, `link` and `setup`.

None of it is part of a diff, so whatever an agent or a check did to it is undone before the workspace is used again.
Copies come from the user's checkout once more. What set-up made comes from a spare, as set-up may take minutes.
The set-up before the present one is kept too, since proving a patch goes back and forth between two trees.
"""

import errno
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.process import Finished
from dodo_flow.base.settings.shape import Settings
from dodo_flow.base.settings.workflow_language import as_list
from dodo_flow.workspace import inventory
from dodo_flow.workspace.dependencies import is_installed
from dodo_flow.workspace.git import SUBMODULE, Repository, folders_above, is_within, literal, outermost
from dodo_flow.workspace.index import Index
from dodo_flow.workspace.inventory import Inventory
from dodo_flow.workspace.provided import copied_paths, linked_paths
from dodo_flow.workspace.secret_files import is_for_secrets
from dodo_flow.workspace.setups import Basis, Setup, basis_of, compiled_among, digest

_NOT_IN_PLACE = -1
"""A stamp that no file has."""
_UNFINISHED = Basis("unfinished")
"""It holds for no tree, and is what a crash leaves behind."""


class SetupError(FlowError):
    def __init__(self, problem: str, output: str = "") -> None:
        super().__init__(problem, f"See workspace in flow.yaml.\n{output}".strip())
        self.output = output


class _Record(Struct, forbid_unknown_fields=True):
    setup: Setup = msgspec.field(default_factory=Setup)
    spare: str = "none"
    """The name of the set-up's own folder."""
    provided: Inventory = {}
    originals: Inventory = {}
    """What the copies were made from, in the user's checkout."""


class Provisioner:
    """Provisions one workspace. Its paths are relative to the workspace's top."""

    def __init__(
        self,
        repository: Repository,
        index: Index,
        slot: Path,
        settings: Settings,
        *,
        run: Callable[[str], Finished],
        build: Callable[[], Finished | None],
    ) -> None:
        self._repository = repository
        self._top = index.git.cwd
        self._checkout = repository.checkout.top
        self._index = index
        self._run, self._run_build = run, build
        self._setup, self._build = as_list(settings.workspace.setup), as_list(settings.workspace.build)
        self.copied = copied_paths(repository, settings.workspace)
        self.linked = linked_paths(repository, settings.workspace)
        # Only a sandbox can keep a program from writing through a link, so without one it gets a copy.
        self._links = self.linked if settings.confinement.use != "none" else []
        self._copies = [path for path in (*self.copied, *self.linked) if not is_within(path, self._links)]
        self._followed = self._copies
        self._spares = slot / "spare"
        self._record_file = slot / "provisions.msgpack"
        self._record = _read(self._record_file) or _Record()

    @property
    def paths(self) -> set[str]:
        """The provided paths, which survive a reset and are no part of any diff."""
        return self._record.setup.paths

    @property
    def has_compiled(self) -> bool:
        """Whether set-up made more than installed dependencies, and so must run again for other code."""
        return self._record.setup.has_compiled

    def new_files(self) -> list[str]:
        """The files added to a provided folder in which git tracks files. Such a folder is part of the code."""
        tracked = self._index.entries(self.paths) if self.paths else {}
        if not (shared := self.paths & {folder for path in tracked for folder in folders_above(path)}):
            return []
        found = self._index.git.fields("ls-files", "--others", "--exclude-standard", "-z", "--", *literal(shared))
        return [path for path in found if os.fsencode(path) not in self._record.provided]

    def made_for_secrets(self) -> list[str]:
        """The paths of files such as `.env` that set-up made."""
        return [path for path in self.paths if is_for_secrets(path) and os.fsencode(path) in self._record.setup.made]

    def forget(self) -> None:
        self._save(_Record())
        inventory.remove(self._spares)
        vars(self).pop("_originals", None)

    def provide(self, *, exactly: bool) -> bool:
        """Provision the tree that was just checked out. True if that took work, after which the tree needs a reset."""
        basis, last = self._basis(), self._record
        if last.setup.holds_for(basis, exactly=exactly):
            return False
        self._set_aside()
        kept = filter(None, map(_read, self._spares.glob("*/record")))
        if earlier := next((each for each in kept if each.setup.holds_for(basis, exactly=exactly)), None):
            self._take_back(earlier)
            return True
        self._keep_spares(last.spare)
        try:
            self._make(basis)
        except SetupError:
            # Whether set-up works for another tree can then be seen afresh. The network may be down.
            self._keep_spares(self._record.spare)
            raise
        return True

    def restore(self) -> None:
        """Make the provided paths hold just what was provided, and any other submodule nothing."""
        record, made = self._record, self._record.setup.made
        # Node and pytest, among others, look in the folders above a project.
        for stray in {*os.listdir(self._top.parent)} - {self._top.name, *record.setup.beside}:
            inventory.remove(self._top.parent / stray)
        held, tracked = self._survey()
        outdated = inventory.differing(record.originals, self._originals) - made
        wanted = record.provided | dict.fromkeys(outdated, _NOT_IN_PLACE)
        # A file named .git leads to a submodule's repository, which a workspace does not have.
        for name in [*(outdated - self._originals.keys()), *(each for each in wanted if each.endswith(b"/.git"))]:
            wanted.pop(name, None)
        displaced = _displaced(wanted, tracked)
        wrong = inventory.differing(wanted, held) - displaced
        for name in sorted(wrong & held.keys(), reverse=True):
            inventory.remove(self._top / os.fsdecode(name))
        missing = wrong & wanted.keys()
        inventory.copy(missing & made, self._spare, self._top)
        self._copy_from_checkout(missing - made)
        if missing or outdated:
            provided = self._survey()[0] | dict.fromkeys(displaced, _NOT_IN_PLACE)
            self._save(replace(record, provided=provided, originals=self._originals))

    @property
    def _spare(self) -> Path:
        return self._spares / self._record.spare / "files"

    @cached_property
    def _originals(self) -> Inventory:
        found, self._followed = inventory.take_originals(self._checkout, self._copies)
        linked = tuple(os.fsencode(f"{path}/") for path in self._links)
        return {name: stamp for name, stamp in found.items() if not name.startswith(linked)} if linked else found

    def _copy_from_checkout(self, names: set[bytes]) -> None:
        try:
            inventory.copy(names, self._checkout, self._top, through=self._followed, turning_links=True)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            fix = "Make room, or turn on the sandbox, in which what workspace.link names is read in place."
            raise FlowError(f"There is no room in {self._top} for copies of {', '.join(self._copies)}", fix) from None
        self._turn_scripts(names)

    def _turn_scripts(self, copied: set[bytes]) -> None:
        """Point a copied Python environment's scripts at the copy, or its pip would change the user's environment."""
        for script in (Path(os.fsdecode(name)) for name in copied if os.path.dirname(name).endswith(b"/bin")):
            file, environment = self._top / script, script.parent.parent
            if (self._top / environment / "pyvenv.cfg").exists() and file.is_file() and not file.is_symlink():
                old, new = (os.fsencode(top / environment) for top in (self._checkout, self._top))
                if old in (text := file.read_bytes()) and b"\0" not in text:
                    write_atomically(file, text.replace(old, new))

    def _survey(self) -> tuple[Inventory, set[bytes]]:
        """The untracked names in the provided paths and the submodules, with stamps, and the tracked names there."""
        has_submodules = (self._top / ".gitmodules").exists()
        if not self.paths and not has_submodules:
            return {}, set()
        entries = self._index.entries([] if has_submodules else self.paths)
        submodules = _submodules(entries)
        places = outermost([*self.paths, *submodules])
        if escaping := next((path for path in places if not self._is_inside(path)), None):
            raise SetupError(f"{escaping} is behind a link that leaves the workspace")
        files = [path for path in entries if path not in submodules and is_within(path, places)]
        folders = {*(submodules - {*self._links}), *(above for path in files for above in folders_above(path))}
        tracked = set(map(os.fsencode, [*files, *(f"{folder}/" for folder in folders)]))
        held = inventory.take(self._top, places)
        for name in tracked:
            held.pop(name, None)
        return held, tracked

    def _is_inside(self, path: str) -> bool:
        return (self._top / path).parent.resolve().is_relative_to(self._top.resolve())

    def _basis(self) -> Basis:
        named = ascii([self._copies, self._links, self._setup])
        if not self._setup:
            return Basis(digest(named)) if self._copies or self._links else Basis()
        times = [(self._checkout / path).stat().st_mtime_ns for path in self.copied]
        settings, given = digest(named, self._build, times), digest(sorted(self._originals.items()))
        return basis_of(self._index.entries([]), self._setup, settings=settings, given=given)

    def _set_aside(self) -> None:
        """Keep the present set-up for later, and leave on record only the copies that it did not touch."""
        record, folder = self._record, self._spares / self._record.spare
        originals = {name: stamp for name, stamp in record.originals.items() if name not in record.setup.made}
        provided = {name: stamp for name, stamp in record.provided.items() if name in originals}
        self._save(_Record(Setup(_UNFINISHED), provided=provided, originals=originals))
        if record.setup.basis.code and not record.setup.beside and folder.is_dir():
            self._move(record.setup.paths, self._top, folder / "parked")
            write_atomically(folder / "record", msgspec.msgpack.encode(record))

    def _take_back(self, earlier: _Record) -> None:
        folder, made = self._spares / earlier.spare, earlier.setup.made
        (folder / "record").unlink()
        self._index.clean(keeping=self._copies)
        self._move(earlier.setup.paths, folder / "parked", self._top)
        inventory.remove(folder / "parked")
        copies = {name: stamp for name, stamp in self._record.provided.items() if name not in made}
        provided = copies | {name: stamp for name, stamp in earlier.provided.items() if name in made}
        self._save(replace(earlier, provided=provided, originals=self._record.originals))

    def _move(self, paths: set[str], source: Path, destination: Path) -> None:
        """Move folders to `destination` where possible. That only saves time: the rest comes from the spare."""
        taken = {*self._index.entries(paths), *self._copies, *self._links} if paths else set()
        for path in paths - taken - {folder for each in taken for folder in folders_above(each)}:
            if self._is_inside(path) and (source / path).is_dir() and not os.path.lexists(destination / path):
                (destination / path).parent.mkdir(parents=True, exist_ok=True)
                (source / path).rename(destination / path)

    def _keep_spares(self, name: str) -> None:
        for folder in list(self._spares.glob("*")):
            if folder.name != name:
                inventory.remove(folder)

    def _make(self, basis: Basis) -> None:
        self._index.clean(keeping=self._copies)
        links = set(map(os.fsencode, self._links))
        setup = Setup(_UNFINISHED, paths=outermost([*self._copies, *self._links]), made=links)
        provided = self._record.provided | dict.fromkeys(links, _NOT_IN_PLACE)
        self._record = replace(self._record, setup=setup, spare=os.urandom(8).hex(), provided=provided)
        self._spare.mkdir(parents=True)
        for path in self._links:
            self._make_spare_link(path)
        self.restore()
        if self._setup:
            self._set_up()
        self._record.setup.basis = basis
        self._save(self._record)

    def _make_spare_link(self, path: str) -> None:
        if any(each != path for each in Index(self._repository.git).entries([path])):
            raise UsageError(f"{path} cannot be linked, as git tracks files there", "Move it to workspace.copy.")
        (self._spare / path).parent.mkdir(parents=True, exist_ok=True)
        (self._spare / path).symlink_to(self._checkout / path)

    def _set_up(self) -> None:
        record, setup, (before, _) = self._record, self._record.setup, self._survey()
        for command in self._setup:
            if (done := self._run(command)).exit_code:
                output = (done.stdout + done.stderr).strip()[-2000:]
                raise SetupError(f"The workspace's set-up failed: {command}", output)
        added = {path.rstrip("/") for path in self._index.untracked(beside=setup.paths)}
        setup.paths = outermost([*setup.paths, *added])
        after, _ = self._survey()
        changed = inventory.differing(before, after)
        for link in changed & setup.made:
            inventory.remove(self._spare / os.fsdecode(link))
        inventory.copy(changed & after.keys(), self._top, self._spare)
        setup.made |= changed
        setup.beside = {*os.listdir(self._top.parent)} - {self._top.name}
        record.provided = {name: stamp for name, stamp in record.provided.items() if name not in changed} | after
        compiled = compiled_among(changed & after.keys(), self._top, _submodules(self._index.entries([])))
        setup.has_compiled = bool(setup.beside or (compiled and not self._leave_to_build(compiled, added)))

    def _leave_to_build(self, compiled: list[str], added: set[str]) -> bool:
        """Give up what set-up compiled, if `workspace.build` makes all of it again from nothing."""
        outputs = added & {each for path in compiled for each in (path, *folders_above(path))}
        if not self._build or not all(is_within(path, outputs) and not is_installed(path) for path in compiled):
            return False
        names = inventory.take(self._top, outputs).keys()
        for path in outputs:
            inventory.remove(self._top / path)
        if self._run_build() or names - inventory.take(self._top, outputs).keys():
            return False
        self._record.setup.paths -= outputs
        self._record.setup.made -= names
        self._record.provided = {name: stamp for name, stamp in self._record.provided.items() if name not in names}
        return True

    def _save(self, record: _Record) -> None:
        self._record = record
        write_atomically(self._record_file, msgspec.msgpack.encode(record))


def _read(file: Path) -> _Record | None:
    try:
        return msgspec.msgpack.decode(file.read_bytes(), type=_Record)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _submodules(entries: dict[str, str]) -> set[str]:
    return {path for path, entry in entries.items() if entry.startswith(SUBMODULE)}


def _displaced(wanted: Inventory, tracked: set[bytes]) -> set[bytes]:
    """The wanted names whose place a tracked file has. A document's tree tracks the user's untracked files too."""
    now_files = tuple(name + b"/" for name in tracked if name + b"/" in wanted)
    below = {name for name in wanted if name.startswith(now_files)} if now_files else set()
    return below | (wanted.keys() & {*tracked, *(name.rstrip(b"/") for name in tracked)})
