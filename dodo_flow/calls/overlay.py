"""Files that stand in a workspace for the length of one call, and are no part of the agent's work."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def laid_over(files: Mapping[Path, bytes | Path], is_output: Callable[[Path], bool]) -> Iterator[None]:
    """Each is given its content, or a file to copy. Afterwards it is as before, unless it is the agent's to write."""
    with ExitStack() as stack:
        for file, source in files.items():
            if is_plain(file) and not (file.exists() and is_output(file)):
                stack.enter_context(_standing_in(file, source, is_output(file)))
        yield


@contextmanager
def _standing_in(file: Path, source: bytes | Path, is_output: bool) -> Iterator[None]:
    content = source if isinstance(source, bytes) else source.read_bytes()
    before = file.read_bytes() if file.exists() else None
    new_folders = [folder for folder in file.parents if not folder.exists()]
    if content != before:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    if before is None and isinstance(source, Path):
        shutil.copymode(source, file)
    try:
        yield
    finally:
        if is_plain(file) and file.is_file():
            if before is not None and file.read_bytes() != before:
                file.write_bytes(before)
            elif before is None and not (is_output and file.read_bytes() != content):
                file.unlink()
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()


def is_plain(file: Path) -> bool:
    """This runs outside the sandbox, so it follows no link that an agent made."""
    return file.resolve() == file and (file.is_file() or not file.exists())
