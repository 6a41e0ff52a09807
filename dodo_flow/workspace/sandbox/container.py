"""The podman and docker sandboxes: the user's image, read-only, with the workspace mounted in it."""

import csv
import io
import os
import shlex
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from dodo_flow.base.guardian import CLEAN_UP_VARIABLE
from dodo_flow.base.settings.agents import Sandbox
from dodo_flow.workspace.sandbox.view import Mount, View, engine_command, outermost_first


def wrap(sandbox: Sandbox, argv: Sequence[str], env: Mapping[str, str], view: View) -> tuple[list[str], dict[str, str]]:
    engine = engine_command(sandbox, sandbox.use)
    name = f"flow-{uuid.uuid4().hex}"
    home = Path.home()
    command = [*engine, "run", "--rm", "--interactive", f"--name={name}", "--pull=never", "--read-only"]
    command += ["--cap-drop=ALL", "--security-opt=no-new-privileges", "--tmpfs=/tmp:exec,mode=1777"]
    # By default the engine would keep a copy of all output, and podman would take ten seconds over a removal.
    command += ["--log-driver=none", "--stop-timeout=0"]
    if sandbox.use == "podman":
        # podman would copy proxy variables in, and SELinux would bar the mounts unless they were relabelled.
        command += ["--http-proxy=false", "--security-opt=label=disable"]
        # The container's root is the user who runs podman. An image's own user could not write in the workspace.
        command += [] if any(option.startswith("--userns") for option in sandbox.options) else ["--user=0:0"]
    else:
        command.append(f"--user={os.getuid()}:{os.getgid()}")
    command.append(_mount(Mount(view.home, home, True)) if view.home else f"--tmpfs={home}:exec,mode=1777")
    command += map(_mount, outermost_first(view.mounts))
    # Only names go on the command line, where every user of the machine could read a value.
    command += (f"--env={variable}" for variable in view.variables if variable not in ("PATH", "HOME"))
    command += [f"--env=HOME={home}", "--env=TMPDIR=/tmp", f"--workdir={view.cwd}"]
    command += _options(sandbox.options, view.network)
    command += [f"--entrypoint={argv[0]}", str(sandbox.image), *argv[1:]]
    # A container belongs to its engine, and may outlive the client that started it.
    remove = [*engine, "rm", "--force", name]
    # The engine finds its helpers on PATH.
    return command, {**env, "PATH": os.environ.get("PATH", os.defpath), CLEAN_UP_VARIABLE: shlex.join(remove)}


def _options(options: list[str], network: bool) -> list[str]:
    """The user's choice of a network is for the programs that may have one."""
    if network:
        return options
    return [*(option for option in options if not option.startswith("--network=")), "--network=none"]


def _mount(mount: Mount) -> str:
    """Both engines read this option as a line of CSV."""
    line = io.StringIO()
    fields = ["type=bind", f"source={mount.source}", f"target={mount.place}"]
    csv.writer(line, lineterminator="").writerow(fields if mount.writable else [*fields, "readonly"])
    return f"--mount={line.getvalue()}"
