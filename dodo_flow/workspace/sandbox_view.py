"""What a confined program sees, said once for every kind of sandbox."""

from pathlib import Path

from msgspec import Struct


class Mount(Struct, frozen=True):
    source: Path
    place: Path
    writable: bool = False


class View(Struct):
    cwd: Path
    mounts: list[Mount]
    variables: dict[str, str]
    network: bool
    home: Path | None
    """The folder that stands in for the user's home folder. None is an empty one, in memory."""


def outermost_first(mounts: list[Mount]) -> list[Mount]:
    """One mount for each place, the last given, in an order in which none covers another."""
    return sorted({mount.place: mount for mount in mounts}.values(), key=lambda mount: len(mount.place.parts))
