"""The bubblewrap sandbox: this machine's own programs, read-only, and none of its users' files."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from dodo_flow.base.settings.agents import Sandbox
from dodo_flow.workspace.sandbox.view import Mount, View, engine_command, outermost_first

# A list of what is shown, since a read-only view of everything would still show sockets and other homes.
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store")
_TOOL_VARIABLES = ("PATH", "VIRTUAL_ENV", "PYENV_ROOT", "PYENV_VERSION", "JAVA_HOME", "GOROOT")
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "pyvenv.cfg")


def wrap(sandbox: Sandbox, argv: Sequence[str], env: Mapping[str, str], view: View) -> tuple[list[str], dict[str, str]]:
    home = Path.home()
    command = [*engine_command(sandbox, "bwrap"), "--unshare-all", "--die-with-parent", "--new-session"]
    command += ["--cap-drop", "ALL", *(["--share-net"] if view.network else [])]
    for folder in _SYSTEM:
        command += ["--ro-bind-try", folder, folder]
    command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    command += ["--bind", str(view.home), str(home)] if view.home else ["--tmpfs", str(home)]
    tools = [Mount(path, path) for path in _tools(argv[0], env.get("PATH", ""), home, view)]
    for mount in outermost_first([*tools, *view.mounts]):
        command += ["--bind" if mount.writable else "--ro-bind", str(mount.source), str(mount.place)]
    command += [*sandbox.options, "--remount-ro", "/", "--chdir", str(view.cwd), "--", *argv]
    inherited = {name: env[name] for name in _TOOL_VARIABLES if name in env}
    return command, inherited | view.variables | {"HOME": str(home), "TMPDIR": "/tmp"}


def _tools(program: str, search_path: str, home: Path, view: View) -> list[Path]:
    """What it takes, beyond the system's folders, to run `program` and the others on PATH."""
    folders = (_out_of_reach(folder, view) for folder in search_path.split(os.pathsep))
    needed = {path for folder in folders if folder for path in _installation(folder)}
    if found := _out_of_reach(shutil.which(program, path=search_path) or "", view):
        real = found.resolve()
        packages = [folder for folder in real.parents if folder.name == "node_modules"]
        needed |= {found, *(packages[-1:] or [real])}
        needed.update(_installation(real.parent) if real.parent.name == "bin" else ())
    # systemd keeps the real file under /run.
    needed.add(Path("/etc/resolv.conf").resolve())
    usable = {path for path in needed if path.exists() and not home.resolve().is_relative_to(path.resolve())}
    covering = usable | {Path(folder) for folder in _SYSTEM}
    return sorted(path for path in usable if covering.isdisjoint((*path.parents,)) and str(path) not in _SYSTEM)


def _out_of_reach(name: str, view: View) -> Path | None:
    """The path, unless an agent could have made it. A link in the workspace counts only if it leads to a mount."""
    path = Path(name)
    if not path.is_absolute():
        return None
    if view.top is None or not path.is_relative_to(view.top):
        return path
    real = Path(os.path.realpath(path))
    lent = (mount.source for mount in view.mounts if mount.source != view.top)
    return real if any(map(real.is_relative_to, lent)) and not real.is_relative_to(view.top) else None


def _installation(folder: Path) -> Iterator[Path]:
    """A folder of programs and their libraries, but not its parent: ~/.cargo and ~/.local hold logins."""
    yield folder
    if folder.is_dir() and (folder.name == "shims" or folder.parent.name == "node_modules"):
        yield folder.parent
    elif folder.name == "bin":
        yield from (folder.parent / name for name in _BESIDE_BIN)
        if (folder.parent / "pyvenv.cfg").is_file() and (folder / "python").is_symlink():
            for base in {(folder / "python").resolve().parent, folder / (folder / "python").readlink().parent}:
                yield from (base, base.parent / "lib")
