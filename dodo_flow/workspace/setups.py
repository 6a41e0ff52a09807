"""What one run of `workspace.setup` went by and made, and so for which trees it holds."""

import json
import os
import posixpath
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from dodo_flow.base.layout import OPENSPEC
from dodo_flow.workspace.dependencies import is_dependency_file, is_installed, names_in
from dodo_flow.workspace.git import SUBMODULE


class Basis(Struct, frozen=True):
    """Hashes of what set-up may go by."""

    dependencies: str = ""
    """The settings, the dependency files, the files that the commands name, and the submodules."""
    code: str = ""
    """Everything but the plans, of any root."""


class Setup(Struct):
    basis: Basis = Basis()
    has_compiled: bool = False
    paths: set[str] = set()
    """The outermost of all that is provided."""
    made: set[bytes] = set()
    """The links, and what set-up added, changed or removed."""
    beside: set[str] = set()
    """The names that set-up left in the folder above the workspace."""

    def holds_for(self, basis: Basis, *, exactly: bool) -> bool:
        return self.basis == basis if exactly or self.has_compiled else self.basis.dependencies == basis.dependencies


def digest(*parts: object) -> str:
    return xxh3_128_hexdigest(msgspec.msgpack.encode(parts))


def basis_of(entries: dict[str, str], commands: list[str], *, settings: str, given: str) -> Basis:
    """The basis of a set-up for a tree's `entries`. `settings` and `given` hash the settings and the copied files."""
    named = names_in(commands)
    code = {path: entry for path, entry in entries.items() if f"/{OPENSPEC}/" not in f"/{path}"}
    dependencies = {
        path: entry
        for path, entry in code.items()
        if entry.startswith(SUBMODULE) or posixpath.basename(path) in named or is_dependency_file(path)
    }
    return Basis(digest(settings, ascii(dependencies)), digest(given, ascii(code)))


def compiled_among(names: Iterable[bytes], top: Path, submodules: Collection[str]) -> list[str]:
    """The files, of those that set-up made, which may have come from the code."""
    paths = [os.fsdecode(name) for name in names if not name.endswith(b"/")]
    environments = (posixpath.dirname(path) for path in paths if path.endswith("/pyvenv.cfg"))
    fetched = tuple(f"{folder}/" for folder in (*submodules, *environments))
    return [
        path
        for path in paths
        if _marks_a_copy_of_code(top, path)
        or not (is_installed(path) or path.startswith(fetched) or is_dependency_file(path))
    ]


def _marks_a_copy_of_code(top: Path, path: str) -> bool:
    """A package that was installed from a folder, and not as a link to it, as pnpm and PEP 610 record that."""
    if not path.endswith(".dist-info/direct_url.json"):
        return "/.pnpm/" in path and "file+" in path
    folder = json.loads((top / path).read_bytes()).get("dir_info")
    return folder is not None and not folder.get("editable")
