"""Reading and writing single files, and finding those that come with flow."""

import os
import stat
from codecs import BOM_UTF8
from functools import cache
from pathlib import Path

from dodo_flow.base.errors import Finding, UnreadableError
from dodo_flow.base.memo import remembered


@remembered
def decode(path: str, data: bytes) -> str:
    """The text of a UTF-8 file, without its BOM and with LF line endings."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(Finding(path, line, "the file is not UTF-8", "Save it as UTF-8.")) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def encode_like(original: bytes, text: str) -> bytes:
    """The reverse of `decode`: `text` with the BOM and the line endings that `original` has."""
    encoded = text.encode("utf-8-sig" if original.startswith(BOM_UTF8) else "utf-8")
    return encoded.replace(b"\n", b"\r\n") if b"\r\n" in original else encoded


def is_utf8(name: str) -> bool:
    """Whether a file's name is UTF-8. Python gives other bytes as surrogates, which no lock or JSON can hold."""
    return name.encode(errors="replace").decode() == name


def write_atomically(path: Path, data: bytes, *, executable: bool | None = None) -> None:
    """Replace `path` so that a reader, or a crash, sees all of the old content or all of the new.

    An existing file keeps its permissions. The temporary name is fixed, so a repeat clears up after a crash.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_beside(path)
    if temporary.is_symlink():  # A repository can hold a link of this name, which may lead anywhere.
        temporary.unlink()
    try:
        with temporary.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        mode = stat.S_IMODE((path if path.is_file() else temporary).stat().st_mode)
        if executable is not None:
            mode = mode | (mode & 0o444) >> 2 if executable else mode & ~0o111
        temporary.chmod(mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def temporary_beside(path: Path) -> Path:
    """The path of the temporary file for `path`. A name may have 255 bytes, so a long name is cut to leave room."""
    return path.with_name(f".{os.fsdecode(os.fsencode(path.name)[:240])}.flow-tmp")


def bundled(name: str) -> Path:
    """The folder `templates` or `examples`, which is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


@cache
def protocol(name: str) -> str:
    """The text of `templates/protocol/<name>.md`, one of flow's fixed texts."""
    return (bundled("templates") / "protocol" / f"{name}.md").read_text(encoding="utf-8")
