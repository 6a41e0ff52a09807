"""`flow repair`, `flow gc` and the local folder, where several people or processes have been at work."""

import multiprocessing
import os
import subprocess

from dodo_flow.store.content import ContentStore
from tests.support.sflow import CHANGE, DESIGN, LOCK


def test_repair_waits_for_the_documents_to_be_resolved(approved):
    decisions = f"{CHANGE}/decisions.jsonl"
    for branch in ("left", "right"):
        approved.git("switch", "-qc", branch, "main")
        approved.write(DESIGN, f"{approved.read(DESIGN)}{branch}\n")
        approved.write(LOCK, f"{approved.read(LOCK)}# {branch}\n")
        approved.write(decisions, f'{approved.read(decisions)}{{"at":"now","by":"{branch}","kind":"decided"}}\n')
        approved.commit(branch)
    approved.write(".git/info/attributes", "")  # As in a clone that has no merge driver yet.
    subprocess.run(["git", "merge", "left"], cwd=approved.root, capture_output=True)
    damaged, refused = approved.read(LOCK), approved.flow("repair", exit=1)
    assert f"still merge markers in {DESIGN}." in refused.stderr
    assert "decisions of both sides" in refused.stdout
    assert approved.read(LOCK) == damaged
    approved.git("checkout", "--theirs", DESIGN)
    assert "git add" in approved.flow("repair").stdout
    assert "<<<<<<<" not in approved.read(LOCK) + approved.read(decisions)


def test_repair_mends_the_projects_own_lock(repository):
    repository.write("openspec/flow.lock", "<<<<<<< HEAD\n")
    repository.flow("repair")
    assert repository.read("openspec/flow.lock").endswith("targets: {}\nversion: 2\n")


def test_a_damaged_journal_is_named(planned):
    planned.write(".git/flow/journal-v1.json", "")
    assert "journal-v1.json is damaged" in planned.flow("build", exit=1).stderr


def test_gc_keeps_a_persons_report_the_projects_attempts_and_content_that_was_just_stored_again(repository):
    notes = ("elsewhere/inbox/Pushed-1", "@project/map/Attempts-1", "elsewhere/design/Attempts-1")
    files = [repository.write(f".git/flow/notes-v1/{note}.json", "{}") for note in notes]
    store = ContentStore(repository.root / ".git/flow/content")
    files += [store.folder / store.put(data) for data in (b"again", b"once")]
    for file in files:
        os.utime(file, (0, 0))
    store.put(b"again")
    repository.flow("gc")
    assert [file.exists() for file in files] == [True, True, False, True, False]


def store_numbers(folder):
    for number in range(40):
        ContentStore(folder).put(b"%d" % number)


def test_processes_can_store_the_same_content_at_once(tmp_path):
    with multiprocessing.get_context("fork").Pool(3) as pool:
        pool.map(store_numbers, [tmp_path / "content"] * 3)
    assert sorted(int(file.read_bytes()) for file in (tmp_path / "content").iterdir()) == list(range(40))


def test_what_writes_is_refused_where_git_fails(planned):
    for command in ("repair", "gc"):
        assert "'git' is not installed" in planned.flow(command, env={"PATH": "/absent"}, exit=2).stderr
