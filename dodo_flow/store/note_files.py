"""Reading the files that hold notes. It stands apart from their meaning, so that a kept result can record it."""

import contextlib
import os


class NoteFiles:
    def names_in(self, folder: str) -> list[str]:
        return sorted(os.listdir(folder)) if os.path.isdir(folder) else []

    def content_of(self, file: str) -> bytes | None:
        with contextlib.suppress(FileNotFoundError), open(file, "rb") as opened:
            return opened.read()
        return None

    def time_of(self, file: str) -> int:
        with contextlib.suppress(FileNotFoundError):
            return os.stat(file).st_mtime_ns
        return 0
