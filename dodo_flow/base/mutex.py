"""Locks between processes and between threads. The kernel holds them, so they die with their holder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def held(file: Path, *, wait: bool = True, shared: bool = False) -> Iterator[None]:
    """Hold the lock on `file`. Without `wait`, raise BlockingIOError if someone else has it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as handle:
        fcntl.flock(handle, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield
