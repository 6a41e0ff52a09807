"""What `flow watch --status` sees and says."""

import os
import shutil
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.support.sflow import CHANGE, DESIGN, LOCK, SPEC

NOTES = {"notes": {"targets": {"draft": {"in": ["/docs/very/deep/*.md", "request.md"], "out": "draft.md"}}}}


def in_place(file, text):
    file.write_text(text)


def by_rename(file, text):
    file.with_name("save.tmp").write_text(text)
    file.with_name("save.tmp").replace(file)


def like_vim(file, text):
    file.rename(f"{file}~")
    file.write_text(text)
    os.unlink(f"{file}~")


@pytest.mark.parametrize("options", [[], ["--poll"]])
def test_each_way_of_saving_is_seen_and_nothing_is_written(planned, watch, options):
    before, text = planned.contents(), planned.read(SPEC)
    watching = watch(planned, "--status", "--settle", "0", *options)
    for save in [by_rename] if options else [in_place, by_rename, like_vim]:
        save(planned.root / SPEC, text.replace("return 1", "return 11"))
        watching.expect("stale design: specs/calc/spec.md changed")
        watching.enter()
        save(planned.root / SPEC, text)
        watching.expect("fresh design")
    assert (planned.contents(), planned.calls()) == (before, [])


def test_broken_files_are_named_and_outlived(planned, watch):
    watching = watch(planned, "--status")
    for path, damage, complaint, recovery in [
        ("flow.yaml", b"agents: [", "flow.yaml:", "resumed"),
        (LOCK, b"<<<<<<< HEAD\n", "flow.lock", "mended"),
        (f"{CHANGE}/.openspec.yaml", b"workflow: none-such\n", "none-such", "mended"),
        (DESIGN, b"\xff\xfe", "not UTF-8", "fresh design"),
    ]:
        sound = (planned.root / path).read_bytes()
        planned.write(path, damage)
        watching.expect(complaint)
        planned.write(path, sound)
        watching.expect(recovery)


@pytest.mark.slow
def test_an_input_folder_is_followed_as_it_comes_and_goes(scenario, watch):
    scenario.start(workflow="notes", workflows=NOTES).flow("build")
    watching = watch(scenario, "--status")
    for name, remove in [("a", shutil.rmtree), ("b", lambda folder: folder.rename(f"{folder}-old"))]:
        scenario.write(f"docs/very/deep/{name}.md", "News.\n")
        watching.expect(f"stale draft: /docs/very/deep/{name}.md is new")
        time.sleep(0.2)
        remove(scenario.root / "docs/very")
        watching.expect("fresh draft")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The queue is inotify's.")
def test_an_edit_is_found_even_if_the_kernel_dropped_its_event(planned, watch):
    watching = watch(planned, "--status")
    watching.process.send_signal(signal.SIGSTOP)
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 100):
        (planned.root / f"openspec/.noise-{number % 2}").touch()
    planned.replace(SPEC, "return 1", "return 11")
    watching.process.send_signal(signal.SIGCONT)
    watching.expect("stale design")


@pytest.mark.slow
def test_a_folder_that_is_replaced_at_once_stays_watched(planned, watch):
    watching = watch(planned, "--status")
    shutil.copytree(planned.root / "openspec", planned.root / "copy")
    shutil.rmtree(planned.root / "openspec")
    (planned.root / "copy").rename(planned.root / "openspec")
    time.sleep(1)
    planned.replace(SPEC, "return 1", "return 11")
    watching.expect("stale design")


def test_a_linked_document_is_watched_where_it_lives(planned, watch):
    planned.write("notes/request.md", planned.read(f"{CHANGE}/request.md"))
    (planned.root / CHANGE / "request.md").unlink()
    (planned.root / CHANGE / "request.md").symlink_to("../../../notes/request.md")
    watching = watch(planned, "--status")
    planned.replace("notes/request.md", "return 1", "return 11")
    watching.expect("stale brief")


def test_it_needs_no_git_and_finds_a_change_that_is_started_later(folder, watch):
    watching = watch(folder, "--status")
    folder.flow("new", "later", "Something.")
    watching.expect("missing brief")


@pytest.mark.slow
def test_it_sleeps_while_no_input_changes(planned, watch):
    process = psutil.Process(watch(planned, "--status").process.pid)
    time.sleep(0.3)
    switches = process.num_ctx_switches()
    planned.read(SPEC)
    time.sleep(1.2)
    assert process.num_ctx_switches() == switches


def test_bad_usage_is_refused_at_the_start(planned):
    for arguments, complaint in [
        (["desing"], "Did you mean 'design'"),
        (["-c", "demon"], "Did you mean 'demo'"),
        (["--agent", "nobody"], "nobody"),
        (["--settle", "-1"], "--settle"),
        (["--settle", "nan"], "--settle"),
    ]:
        assert complaint in planned.flow("watch", *arguments, exit=2).stderr
    shutil.rmtree(planned.root / ".git")
    assert "git init" in planned.flow("watch", exit=2).stderr
