"""Where an owner's socket is, and reaching it however deep that is."""

import os
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dodo_flow.workspace.git import Repository

_LONGEST_ADDRESS = 103  # macOS allows this many bytes, and Linux four more.


def socket_file(repository: Repository) -> Path:
    """The owner's socket. A project below the repository's top has its own, so it never commands another's owner."""
    project = f"-{zlib.crc32(os.fsencode(repository.prefix)):08x}" if repository.prefix else ""
    return repository.common_dir / f"flow-api{project}.sock"


@contextmanager
def listening(file: Path) -> Iterator[socket.socket]:
    """Listen on `file`. Only the holder of the owner's lock may, since this replaces what a killed owner left."""
    file.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        with _address_of(file) as address:
            listener.bind(address)
        try:
            # Nobody can connect before `listen`, so it is private from the start.
            file.chmod(0o600)
            listener.listen(socket.SOMAXCONN)
            yield listener
        finally:
            file.unlink(missing_ok=True)


def connect(peer: socket.socket, file: Path) -> None:
    with _address_of(file) as address:
        peer.connect(address)


@contextmanager
def _address_of(file: Path) -> Iterator[str]:
    """Yield a short address for `file`, by a link if need be: the limit is on the address, not on where it leads."""
    if len(os.fsencode(file)) <= _LONGEST_ADDRESS:
        yield str(file)
        return
    from tempfile import TemporaryDirectory

    # TMPDIR may itself be deep.
    with TemporaryDirectory(prefix="flow-", dir="/tmp") as folder:
        os.symlink(file.parent, f"{folder}/git")
        yield f"{folder}/git/{file.name}"
