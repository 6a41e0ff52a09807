"""Hearing of changes where the system's own events fall short."""

import errno
import queue
from types import SimpleNamespace

import psutil
import pytest

from dodo_flow.ops.watch import files
from dodo_flow.ops.watch.files import FileWatcher
from dodo_flow.ops.watch.reads import Reads, RecordedCheckout, places


def first_heard(root, act):
    heard = queue.SimpleQueue()
    with FileWatcher(root, heard.put, poll=False) as lookout:
        lookout.cover([Reads(listings=frozenset([str(root)]))], [])
        act()
        return heard.get(timeout=20)


@pytest.fixture
def no_watches_left(monkeypatch):
    """The machine's limit is not a test's to lower. Gives the folders that were asked for."""
    asked = []

    def refuse(observer, handler, folder, **_):
        asked.append(folder)
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(files.Observer, "schedule", refuse)
    monkeypatch.setattr(files, "_POLL_SECONDS", 0.02)
    return asked


def test_a_folder_past_the_systems_limit_is_polled(tmp_path, no_watches_left):
    assert first_heard(tmp_path, (tmp_path / "a.md").touch) == str(tmp_path / "a.md")
    assert no_watches_left == [str(tmp_path)]


def test_a_windows_drive_under_wsl_is_polled_unasked(tmp_path, no_watches_left, monkeypatch):
    mounts = {str(tmp_path): "9p", "/": "ext4"}
    disks = [SimpleNamespace(mountpoint=place, fstype=kind) for place, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: disks)
    assert first_heard(tmp_path, (tmp_path / "a.md").touch) == str(tmp_path / "a.md")
    assert no_watches_left == []


def test_a_watch_that_must_be_deep_passes_on_only_its_top(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_IS_FSEVENTS", True)
    (tmp_path / "objects").mkdir()

    def start_a_rebase():
        (tmp_path / "objects/ab").touch()
        (tmp_path / "rebase-merge").mkdir()

    assert first_heard(tmp_path, start_a_rebase) == str(tmp_path / "rebase-merge")


def test_a_path_is_also_watched_where_its_links_lead(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    paths = [tmp_path / "link/absent/a.md", tmp_path / "link/../b.md"]
    assert places(paths) == {*map(str, paths), str(tmp_path / "real/absent/a.md"), str(tmp_path / "b.md")}


def test_every_way_of_reading_a_folder_is_watched(tmp_path):
    for method in ("files", "folders", "listing"):
        tree = RecordedCheckout(tmp_path)
        getattr(tree, method)("designs")
        assert tree.reads().include(str(tmp_path / "designs/new")), method
