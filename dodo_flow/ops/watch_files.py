"""Which files a verdict rests on, and hearing when they change.

Nothing here knows what a workflow declares. Whatever was read to judge a change is what gets watched, so the two
cannot disagree.
"""

import contextlib
import errno
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch
from watchdog.observers.polling import PollingObserver

from dodo_flow.base.errors import UsageError
from dodo_flow.base.tree import Checkout

_POLL_SECONDS = 1.0

# Opening and closing are left out, or flow's own reading would wake it. So is a folder's "modified", which only
# repeats what happened inside. A save by rename arrives as a move, or as a deletion and a creation.
_HEARD: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class Reads(Struct, frozen=True):
    """Absolute paths, present or not: files, folders read to any depth, and folders of which only the top was."""

    files: frozenset[str] = frozenset()
    trees: frozenset[str] = frozenset()
    listings: frozenset[str] = frozenset()

    def include(self, path: str) -> bool:
        if path in self.files or os.path.dirname(path) in self.listings:
            return True
        # Wildcards pass over hidden files, which is where editors and flow keep their temporary ones.
        if any(_is_within(path, tree) and "/." not in path[len(tree) :] for tree in self.trees):
            return True
        return any(_is_within(each, path) for each in (*self.files, *self.trees, *self.listings))


class RecordedCheckout(Checkout):
    """Notes what is asked of it, be the answer a file, an absence or an error."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._root = root
        self._asked: tuple[set[str], set[str], set[str]] = (set(), set(), set())

    def read(self, path: str) -> bytes | None:
        self._asked[0].add(path)
        return super().read(path)

    def files(self, folder: str) -> list[str]:
        self._asked[1].add(folder)
        return super().files(folder)

    def folders(self, folder: str) -> list[str]:
        self._asked[2].add(folder)
        return super().folders(folder)

    def reads(self) -> Reads:
        return Reads(*(places(self._root / path for path in paths) for paths in self._asked))


def places(paths: Iterable[Path]) -> frozenset[str]:
    """Each path, and where it leads if it passes through a link."""
    return frozenset(place for path in paths for place in (str(path), os.path.realpath(path)))


class Lookout(events.FileSystemEventHandler):
    """Calls `heard`, from another thread, with each path that changes in the folders that it covers."""

    def __init__(self, root: Path, heard: Callable[[str], None], *, poll: bool) -> None:
        self._openspec = os.path.realpath(root / "openspec")
        self._heard = heard
        self._observer = PollingObserver(timeout=_POLL_SECONDS) if poll else Observer()
        self._watches: dict[tuple[str, bool], ObservedWatch] = {}

    def __enter__(self) -> "Lookout":
        self._observer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._heard(os.fsdecode(path))

    def cover(self, all_reads: Iterable[Reads], changed: Iterable[str]) -> bool:
        """Watch these and no more. True if a watch is new: what happened there since the reading went unheard."""
        wanted = self._folders_for(all_reads)
        # A watch ends with its folder, even if another of that name comes at once, as when git switches branch.
        replaced = {key for path in changed for key in self._watches if _is_within(key[0], path)}
        for key in (self._watches.keys() - wanted) | replaced:
            self._observer.unschedule(self._watches.pop(key))
        new = wanted - self._watches.keys()
        for folder, recursive in new:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                self._watches[folder, recursive] = self._schedule(folder, recursive)
        return bool(new)

    def _folders_for(self, all_reads: Iterable[Reads]) -> set[tuple[str, bool]]:
        """Each costs a thread, so all of `openspec/` shares one. An absent folder is awaited from above."""
        wanted = set()
        for reads in all_reads:
            wanted |= {(folder, False) for folder in (*map(os.path.dirname, reads.files), *reads.listings)}
            wanted |= {(folder, True) for folder in reads.trees}
        found = set()
        for folder, recursive in wanted:
            if _is_within(folder, self._openspec):
                folder, recursive = self._openspec, True
            while not os.path.isdir(folder):
                folder, recursive = os.path.dirname(folder), False
            found.add((os.path.realpath(folder), recursive))
        return found

    def _schedule(self, folder: str, recursive: bool) -> ObservedWatch:
        try:
            return self._observer.schedule(self, folder, recursive=recursive, event_filter=_HEARD)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EMFILE):
                raise
            raise UsageError(f"{folder} cannot be watched ({error.strerror})", "Add --poll.") from None


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")
