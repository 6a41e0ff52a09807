"""Local copies of content, found by hash: earlier versions of documents, inputs and patches."""

from pathlib import Path
from threading import Lock

from xxhash import xxh3_128_hexdigest

from dodo_flow.base.files import write_atomically

_writing = Lock()


class ContentStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, data: bytes, key: str | None = None) -> str:
        """Keep `data` under its xxh3-128 hash, or under another hash of it, and return that key."""
        key = key or xxh3_128_hexdigest(data)
        with _writing:
            if self.get(key) != data:
                write_atomically(self.folder / key, data)
        return key

    def get(self, key: str) -> bytes | None:
        # Keys also come from lock files, which anyone can edit.
        if not key.isalnum():
            return None
        try:
            return (self.folder / key).read_bytes()
        except FileNotFoundError:
            return None
