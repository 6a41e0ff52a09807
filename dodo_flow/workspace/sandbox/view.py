"""What a confined program sees, said once for every kind of sandbox."""

import os
import shutil
from pathlib import Path

from msgspec import Struct

from dodo_flow.base.settings.agents import Sandbox


class Mount(Struct, frozen=True):
    source: Path
    place: Path
    writable: bool = False


class View(Struct):
    top: Path | None
    """The workspace. An agent may have written anything in it, so nothing there may decide what else is shown."""
    cwd: Path
    mounts: list[Mount]
    variables: dict[str, str]
    network: bool
    home: Path | None
    """The folder that stands in for the user's home folder. None is an empty one, in memory."""


def engine_command(sandbox: Sandbox, program: str) -> list[str]:
    """The sandbox's own program, found on flow's PATH: a child's PATH leads into its workspace."""
    program, *arguments = sandbox.run or [program]
    return [os.path.abspath(found) if (found := shutil.which(program)) else program, *arguments]


def outermost_first(mounts: list[Mount]) -> list[Mount]:
    """One mount for each place, the last given, in an order in which none covers another."""
    return sorted({mount.place: mount for mount in mounts}.values(), key=lambda mount: len(mount.place.parts))
