"""Local copies of content, found by hash: earlier versions of documents, inputs and patches."""

from contextlib import AbstractContextManager
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from dodo_flow.base import mutex
from dodo_flow.base.files import write_atomically


class ContentStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, data: bytes, key: str | None = None) -> str:
        """Keep `data` under its xxh3-128 hash, or under another hash of it, and return that key."""
        key = key or xxh3_128_hexdigest(data)
        with self.locked():
            if self.get(key) == data:
                (self.folder / key).touch()  # `flow gc` spares what is young, as nothing may refer to it yet.
            else:
                write_atomically(self.folder / key, data)
        return key

    def locked(self) -> AbstractContextManager[None]:
        """Hold the store's lock. Builds of several changes store the same content at once, each in its own process."""
        return mutex.held(self.folder.with_suffix(".lock"))

    def get(self, key: str) -> bytes | None:
        # Keys also come from lock files, which anyone can edit.
        if not key.isalnum():
            return None
        try:
            return (self.folder / key).read_bytes()
        except FileNotFoundError:
            return None
