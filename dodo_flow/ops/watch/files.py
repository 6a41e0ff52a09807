"""Hearing when files change: from the system's events where it sends them, and else by polling."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import psutil
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from dodo_flow.base.layout import OPENSPEC
from dodo_flow.ops.watch.reads import Reads, is_within

_POLL_SECONDS = 1.0
# On these a watch starts, but hears nothing that the other side does. Under WSL, a Windows drive is 9p or drvfs.
_SILENT_FILE_SYSTEMS = ("9p", "drvfs", "nfs", "nfs4", "cifs", "smb3", "smbfs", "vboxsf", "fuse.sshfs")
# On macOS every watch is deep, and watchdog makes a shallow one by dropping events. It also drops those for the
# folders directly inside, such as `.git/rebase-merge`.
_IS_FSEVENTS = getattr(Observer, "__name__", "") == "FSEventsObserver"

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


class _FolderHandler(events.FileSystemEventHandler):
    def __init__(self, folder: str, is_deep: bool, heard: Callable[[str], None]) -> None:
        self._folder = folder
        self._is_deep = is_deep
        self._heard = heard

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            if self._is_deep or self._folder in (path, os.path.dirname(path)):
                self._heard(path)


class FileWatcher(contextlib.ExitStack):
    """Calls `heard`, from another thread, with each path that changes in the folders that it covers.

    After events were lost, that path is the folder itself.
    """

    def __init__(self, root: Path, heard: Callable[[str], None], *, poll: bool) -> None:
        super().__init__()
        self._root = os.path.realpath(root)
        self._openspec = os.path.realpath(root / OPENSPEC)
        self._heard = heard
        self._always_polls = poll
        self._native = Observer()
        self._poller = PollingObserver(timeout=_POLL_SECONDS)
        self._file_systems = {disk.mountpoint.rstrip("/"): disk.fstype for disk in psutil.disk_partitions(all=True)}
        self._endings: dict[tuple[str, bool], Callable[[], None]] = {}
        """What ends the watch on each folder, deep or not."""

    def __enter__(self) -> "FileWatcher":
        self.enter_context(self._native)
        self.enter_context(self._poller)
        return self

    def cover(self, all_reads: Iterable[Reads], changed: Iterable[str]) -> bool:
        """Watch only these reads. Return True if a watch is new, since its folder's changes until now went unheard."""
        wanted = self._folders_for(all_reads)
        # A watch ends with its folder, even if another of that name comes at once, as when git switches branch.
        replaced = {key for path in changed for key in self._endings if is_within(key[0], path)}
        for key in (self._endings.keys() - wanted) | replaced:
            self._endings.pop(key)()
        new = wanted - self._endings.keys()
        for folder, is_deep in new:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                self._endings[folder, is_deep] = self._begin(folder, is_deep)
        return bool(new)

    def _folders_for(self, all_reads: Iterable[Reads]) -> set[tuple[str, bool]]:
        """The folders to watch. Each costs a thread, so `openspec/` shares one. An absent one is awaited from above."""
        wanted = set()
        for reads in all_reads:
            wanted |= {(folder, False) for folder in (*map(os.path.dirname, reads.files), *reads.listings)}
            wanted |= {(folder, True) for folder in reads.trees}
        found = set()
        for folder, is_deep in wanted:
            if is_within(folder, self._openspec):
                folder, is_deep = self._openspec, True
            while not (os.path.isdir(folder) and os.access(folder, os.R_OK | os.X_OK)):
                folder, is_deep = os.path.dirname(folder), False
            found.add((os.path.realpath(folder), is_deep))
        # A watch moves with its folder and says nothing of it. Only the folder above hears of a renaming.
        found |= {(above, False) for folder, _ in found for above in self._above(folder)}
        return {(folder, is_deep) for folder, is_deep in found if is_deep or (folder, True) not in found}

    def _above(self, folder: str) -> Iterator[str]:
        while folder != self._root and is_within(folder, self._root):
            yield (folder := os.path.dirname(folder))

    def _begin(self, folder: str, is_deep: bool) -> Callable[[], None]:
        def schedule(observer: BaseObserver, *, recursive: bool) -> Callable[[], None]:
            handler = _FolderHandler(folder, is_deep, self._heard)
            watch = observer.schedule(handler, folder, recursive=recursive, event_filter=_HEARD)
            return partial(observer.unschedule, watch)

        if not self._always_polls and self._sends_events(folder):
            try:
                return schedule(self._native, recursive=is_deep or _IS_FSEVENTS)
            except OSError as error:
                # These are inotify's limits, which an editor with a large project open often uses up.
                if error.errno not in (errno.ENOSPC, errno.EMFILE):
                    raise
        return schedule(self._poller, recursive=is_deep)

    def _sends_events(self, folder: str) -> bool:
        mount = max((place for place in self._file_systems if is_within(folder, place)), key=len, default="")
        return self._file_systems.get(mount) not in _SILENT_FILE_SYSTEMS
