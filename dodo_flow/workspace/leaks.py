"""Ways in which a check in a workspace would run other code than the workspace's, and so pass code that is broken."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from dodo_flow.base.errors import UsageError
from dodo_flow.workspace.workspace import Workspace

_OWN_ENVIRONMENT = """Give workspaces an environment of their own, in flow.yaml:
  workspace:
    setup: python3 -m venv .venv && .venv/bin/pip install -e . pytest"""

_CHOOSING_A_PYTHON = (".python-version", ".tool-versions", "mise.toml", ".mise.toml")
_prefixes_behind: dict[object, Path] = {}
"""By shim, workspace, and what the workspace's files ask of a shim. Starting one takes as long as flow's whole task."""


def refuse_leaks(workspace: Workspace) -> None:
    checkout = workspace.repository.checkout.top
    lent = workspace.linked

    def is_users_code(path: Path) -> bool:
        real = path.resolve()
        installed = "site-packages" in real.parts or any(real.is_relative_to(each) for each in lent)
        return real.is_relative_to(checkout) and not real.is_relative_to(workspace.top) and not installed

    for link in _package_links(workspace):
        if is_users_code(link):
            raise UsageError(
                f"{link.relative_to(workspace.top)} leads to {link.resolve()}, so checks would test your checkout",
                "In flow.yaml, move it from workspace.link to workspace.copy, or install it by workspace.setup.",
            )
    for marker, place in _editable_installs(workspace):
        if is_users_code(place):
            raise UsageError(
                f"The editable install {marker} leads to {place}, so checks would test your checkout", _OWN_ENVIRONMENT
            )
    if installed := next(_installed_copies(workspace), None):
        raise UsageError(
            f"Set-up installed a copy of the project ({installed.name}), so checks would not see edits to the code",
            "In workspace.setup in flow.yaml, install it as editable: pip install -e .",
        )


def _installed_copies(workspace: Workspace) -> Iterator[Path]:
    """The project's own installs that are not editable, by what installers record of their origin. See PEP 610."""
    for provided in workspace.provisioned:
        for file in provided.glob("lib/python*/*-packages/*.dist-info/direct_url.json"):
            origin = json.loads(file.read_bytes())
            is_project = Path(unquote(origin["url"]).removeprefix("file://")) == workspace.root
            if is_project and not origin.get("dir_info", {}).get("editable"):
                yield file.parent


def _package_links(workspace: Workspace) -> Iterator[Path]:
    """The links to folders among the provided packages. npm, yarn and pnpm link a monorepo's own packages so."""
    for provided in workspace.provisioned:
        for pattern in ("*", "@*/*", "node_modules/*", "node_modules/@*/*"):
            yield from (path for path in provided.glob(pattern) if path.is_symlink() and path.is_dir())


def _editable_installs(workspace: Workspace) -> Iterator[tuple[Path, Path]]:
    """Each absolute path named by a `.pth` file or import hook of a Python that a check could start."""
    search_path = workspace.environment.get("PATH", "")
    programs = (shutil.which(name, path=search_path) for name in ("python", "python3", "pytest"))
    prefixes = {Path(program).parent.parent for program in programs if program} | set(workspace.provisioned)
    if not any((prefix / "pyvenv.cfg").exists() for prefix in prefixes):
        prefixes |= {Path.home() / ".local", *_behind_shims(workspace)}
    for prefix in prefixes:
        for pattern in ("*.pth", "__editable__*.py", "_editable_impl_*.py", "*.egg-link"):
            for marker in prefix.glob(f"lib/python*/*-packages/{pattern}"):
                text = os.fsdecode(marker.read_bytes())
                for bare, quoted in re.findall(r"""^(/.*)$|['"](/[^'"\n]*)['"]""", text, re.MULTILINE):
                    yield marker, Path(bare or quoted)


def _behind_shims(workspace: Workspace) -> list[Path]:
    """The prefix of `python3`. Behind a shim of pyenv, asdf or mise, only starting it tells, which is slow."""
    if (found := shutil.which("python3", path=workspace.environment.get("PATH", ""))) is None:
        return []
    program = Path(found).resolve()
    if any(program.parent.parent.glob("lib/python3*/os.py")) and program.name.startswith("python3."):
        return [program.parent.parent]
    folders = (each for each in (workspace.root, *workspace.root.parents) if each.is_relative_to(workspace.top))
    choices = (folder / name for folder in folders for name in _CHOOSING_A_PYTHON)
    key = found, workspace.root, *((file, file.read_bytes()) for file in choices if file.is_file())
    if key not in _prefixes_behind:
        done = workspace.run(["python3", "-S", "-c", "import sys; print(sys.prefix)"], timeout=30)
        if done.exit_code != 0:
            return []
        _prefixes_behind[key] = Path(done.stdout.strip())
    return [_prefixes_behind[key]]
