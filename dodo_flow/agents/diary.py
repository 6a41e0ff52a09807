"""The file in which a program keeps a conversation. Codex and Gemini write their tokens there long before they say."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec


class Diary:
    def __init__(self, folder: Path, pattern: str) -> None:
        self._folder, self._pattern = folder, pattern
        self._offsets: dict[Path, int] = {}

    def new_entries(self, word: bytes) -> Iterator[dict[str, Any]]:
        """The whole lines that have this word, of those written since the last reading."""
        self._offsets = self._offsets or dict.fromkeys(sorted(self._folder.glob(self._pattern)), 0)
        for file in filter(Path.is_file, self._offsets):
            with file.open("rb") as lines:
                lines.seek(self._offsets[file])
                for line in lines:
                    if line.endswith(b"\n"):
                        self._offsets[file] += len(line)
                        yield from [msgspec.json.decode(line)] if word in line else []
