"""What a workspace gets besides the tracked files: `workspace.copy`, `link` and `setup`."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.errors import FlowError
from dodo_flow.base.files import write_atomically
from dodo_flow.base.layout import LOCK
from dodo_flow.base.settings import Provisions
from dodo_flow.base.workflow_language import as_list
from dodo_flow.workspace.index import Index

if TYPE_CHECKING:
    from dodo_flow.workspace.workspace import Workspace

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
    pass


class _Record(Struct):
    key: str = ""
    paths: list[str] = []


class Provisioner:
    """Provisions one workspace, again only when the settings or the project's dependency files change."""

    def __init__(self, workspace: "Workspace", index: Index, record_file: Path, wanted: Provisions) -> None:
        self._workspace = workspace
        self._index = index
        self._wanted = wanted
        self._record_file = record_file
        self._checkout = workspace.repository.checkout.top / workspace.repository.prefix
        self._record = (
            msgspec.json.decode(record_file.read_bytes(), type=_Record) if record_file.exists() else _Record()
        )

    @property
    def paths(self) -> list[str]:
        """Relative to the workspace's top. They survive a reset, and are no part of any diff."""
        return self._record.paths

    def refresh(self) -> bool:
        """Provision the freshly reset workspace if it needs it, and say whether it did."""
        key = self._key()
        if key == self._record.key and self._is_intact():
            return False
        self._save(_Record())
        self._index.git("clean", "-ffdxq")
        for path in self._present(self._wanted.link):
            self._vacate(path).symlink_to(self._checkout / path)
        for path in self._present(self._wanted.copy):
            if (self._checkout / path).is_dir():
                shutil.copytree(self._checkout / path, self._vacate(path), symlinks=True)
            else:
                shutil.copy2(self._checkout / path, self._vacate(path))
        # A sandbox must see the links' targets during set-up.
        self._record = _Record(paths=self._untracked())
        for command in as_list(self._wanted.setup):
            self._set_up(command)
        self._save(_Record(key, self._untracked()))
        return True

    def _is_intact(self) -> bool:
        root, links = self._workspace.root, self._present(self._wanted.link)
        are_true = all((root / path).resolve() == (self._checkout / path).resolve() for path in links)
        return are_true and all((self._workspace.top / path).exists() for path in self.paths)

    def _set_up(self, command: str) -> None:
        done = self._workspace.run(["sh", "-c", command], timeout=_SETUP_SECONDS, network=True)
        if done.exit_code:
            output = (done.stdout + done.stderr).strip()[-2000:]
            raise SetupError(
                f"The workspace's set-up failed: {command}", f"See workspace.setup in flow.yaml.\n{output}"
            )

    def _untracked(self) -> list[str]:
        """A folder that the user named is listed by that name, so that new files beside it still count."""
        prefix = self._workspace.repository.prefix
        named = [prefix + path for path in self._present(self._wanted.link + self._wanted.copy)]
        found = (path.rstrip("/") for path in self._index.git.fields("ls-files", "--others", "--directory", "-z"))
        return sorted({*named, *(path for path in found if not any(each.startswith(f"{path}/") for each in named))})

    def _key(self) -> str:
        if self._wanted == Provisions():
            return ""
        dependencies = self._index.git("ls-files", "--stage", "--", *_DEPENDENCY_FILES)
        copied = [(self._checkout / path).stat().st_mtime_ns for path in self._present(self._wanted.copy)]
        linked = self._present(self._wanted.link)
        return xxh3_128_hexdigest(msgspec.json.encode([self._wanted, copied, linked]) + dependencies)

    def _present(self, paths: list[str]) -> list[str]:
        return [path.strip("/") for path in paths if (self._checkout / path.strip("/")).exists()]

    def _vacate(self, path: str) -> Path:
        place = self._workspace.root / path
        place.parent.mkdir(parents=True, exist_ok=True)
        if place.is_dir() and not place.is_symlink():
            shutil.rmtree(place)
        place.unlink(missing_ok=True)
        return place

    def _save(self, record: _Record) -> None:
        self._record = record
        write_atomically(self._record_file, msgspec.json.encode(record))
