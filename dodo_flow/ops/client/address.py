"""Where an owner's socket is, and reaching it however deep that is."""

import os
import socket
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.workspace.git import Repository

FOLDER_VARIABLE = "FLOW_SOCKET_DIR"
"""Names another folder for sockets, or is `off`. It is no setting, since a client reads none."""

_LONGEST_ADDRESS = 103  # macOS allows this many bytes, and Linux four more.


class NoSocketError(FlowError):
    """Some file systems hold no sockets, such as Windows' drives in WSL."""


def socket_file(repository: Repository) -> Path:
    """The owner's socket. A project below the repository's top has its own, so it never commands another's owner."""
    if os.environ.get(FOLDER_VARIABLE) and not is_socket_off():
        # One folder serves all of a user's projects.
        project = xxh3_64_hexdigest(os.fsencode(f"{repository.common_dir.resolve()}/{repository.prefix}"))
        return _private_folder(Path(os.environ[FOLDER_VARIABLE]).expanduser()) / f"flow-api-{project}.sock"
    project = f"-{zlib.crc32(os.fsencode(repository.prefix)):08x}" if repository.prefix else ""
    return repository.common_dir / f"flow-api{project}.sock"


def is_socket_off() -> bool:
    return os.environ.get(FOLDER_VARIABLE, "").lower() == "off"


def _private_folder(folder: Path) -> Path:
    """`folder`, made if need be. Whoever else could write there could put a socket in the owner's place."""
    fix = "Name a folder of your own, such as ~/.cache/flow-sockets."
    if not folder.is_absolute():
        raise UsageError(f"{FOLDER_VARIABLE} is '{folder}', which is neither an absolute path nor 'off'", fix)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if (status := folder.stat()).st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise UsageError(f"{FOLDER_VARIABLE} is {folder}, in which other users can write", fix)
    return folder


@contextmanager
def listening(file: Path) -> Iterator[socket.socket]:
    """Listen on `file`. Only the holder of the owner's lock may, since this replaces what a killed owner left."""
    file.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        with _address_of(file) as address:
            try:
                listener.bind(address)
            except OSError as error:
                fix = f"Keep sockets elsewhere: export {FOLDER_VARIABLE}=~/.cache/flow-sockets"
                raise NoSocketError(
                    f"The API's socket cannot be made in {file.parent} ({error.strerror})", fix
                ) from None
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
