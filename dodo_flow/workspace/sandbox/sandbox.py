"""Turns a command into one that runs in the sandbox that the settings ask for."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dodo_flow.base.errors import UsageError
from dodo_flow.base.process import Finished, capture, child_environment
from dodo_flow.base.secrets import looks_secret
from dodo_flow.base.settings.agents import Sandbox
from dodo_flow.base.settings.shape import Settings
from dodo_flow.workspace.sandbox import bubblewrap, container
from dodo_flow.workspace.sandbox.view import Mount, View

_HARMLESS_VARIABLES = (
    *("LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "NO_COLOR", "CI", "USER", "LOGNAME", "FLOW_*"),
    *("GIT_AUTHOR_*", "GIT_COMMITTER_*", "GIT_EDITOR", "PYTHONDONTWRITEBYTECODE", "PRE_COMMIT"),
)
_NETWORK_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_NO_PROGRAM = re.compile(r"^bwrap: execvp |^(Error|docker): .*\bOCI runtime ", re.MULTILINE)

_proven: set[str] = set()


def confine(
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    settings: Settings,
    top: Path,
    cwd: Path,
    readable: Sequence[Path] = (),
    own_files: Sequence[Mount] = (),
    network: bool = False,
    writable: bool = True,
    variables: Sequence[str] = (),
    home: Path | None = None,
) -> tuple[list[str], dict[str, str]]:
    """The command and environment that run `argv` so that it can change nothing outside `top`.

    It sees the variables that flow itself set in `env`, and those that match a pattern in `variables`. Its
    home folder is `home`, or else an empty one that is thrown away. `own_files` are the program's settings, and
    blanks over what they hide from it.
    """
    sandbox = settings.confinement
    if sandbox.use == "none":
        return list(argv), dict(env)
    require(sandbox)
    network = network or sandbox.network
    harmless = (*_HARMLESS_VARIABLES, *(_NETWORK_VARIABLES if network else ()))
    shown = {
        name: value
        for name, value in env.items()
        if os.environ.get(name) != value
        or _matches(name, (*sandbox.env, *variables))
        or (_matches(name, harmless) and not looks_secret(name))
    }
    also_readable = (Path(path).expanduser().absolute() for path in sandbox.readable)
    mounts = [Mount(path, path) for path in (*readable, *also_readable) if path.exists()]
    mounts += [mount for mount in own_files if mount.source.exists()]
    mounts.append(Mount(top, top, writable))
    return _wrap(sandbox, argv, env, View(top, cwd, mounts, shown, network, home))


def require(sandbox: Sandbox) -> None:
    """Stop unless the sandbox can start. Otherwise its failure would pass for a failing check or agent."""
    if sandbox.use == "none" or repr(sandbox) in _proven:
        return
    fix = "flow does not run without the sandbox that the settings ask for."
    env = child_environment()
    argv, env = _wrap(sandbox, ["true"], env, View(None, Path("/"), [], {}, sandbox.network, None))
    if shutil.which(argv[0]) is None:
        raise UsageError(f"The sandbox needs '{argv[0]}', which is not installed", f"Install it: {fix}")
    trial = capture(argv, cwd=Path("/"), env=env)
    if trial.returncode:
        reason = " ".join(trial.stderr.decode(errors="replace").split())[-400:].rstrip(".")
        raise UsageError(f"The {sandbox.use} sandbox does not start ({reason})", f"Mend that: {fix}")
    _proven.add(repr(sandbox))


def could_not_start(finished: Finished) -> bool:
    """Whether the sandbox found no such program inside it."""
    return finished.exit_code != 0 and not finished.stdout and bool(_NO_PROGRAM.search(finished.stderr))


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _wrap(
    sandbox: Sandbox, argv: Sequence[str], env: Mapping[str, str], view: View
) -> tuple[list[str], dict[str, str]]:
    kind = bubblewrap if sandbox.use == "bubblewrap" else container
    wrapped: tuple[list[str], dict[str, str]] = kind.wrap(sandbox, argv, env, view)
    return wrapped
