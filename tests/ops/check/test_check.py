import json
import os
import shutil
from xml.etree import ElementTree

import pytest

from tests.support.project import Project
from tests.support.sflow import CHANGE, DESIGN, LOCK, SPEC

BROKEN_DELTA = "## ADDED Requirements\n\n### Requirement: Bare\n\nIt SHALL be.\n"
ARCHIVED = "openspec/changes/archive/2026-01-02-demo"


def make_stale(project):
    project.replace(SPEC, "return 1", "return 11")


def test_stale_documents_fail_with_their_cause_and_nothing_is_written(finished):
    finished.flow("check")
    make_stale(finished)
    before = finished.contents()
    assert f"{DESIGN}:1: design is stale: specs/calc/spec.md changed" in finished.flow("check", exit=1).stdout
    finished.flow("check", "closing", exit=1)
    finished.flow("check", "proposal")
    assert (finished.contents(), finished.calls()) == (before, [])


def test_only_a_target_runs_the_checks(finished):
    finished.flow("check", "closing")
    finished.write("calc/one.sh", "echo 7\n")
    finished.flow("check")
    assert "sh tests/one.sh" in finished.flow("check", "closing", "--stale", "warning", exit=1).stdout
    assert finished.calls() == []


def test_work_that_was_never_done_is_not_mere_staleness(planned):
    planned.flow("check")
    planned.flow("check", "approval", exit=3)
    planned.flow("check", "closing", "--stale", "warning", exit=1)


def test_staleness_can_be_a_warning_but_a_fault_cannot(finished):
    finished.configure(stale="warning")
    make_stale(finished)
    assert "warning: " in finished.flow("check").stdout
    finished.flow("check", "closing")
    finished.flow("check", "--stale", "error", exit=1)
    finished.write(SPEC, BROKEN_DELTA)
    finished.flow("check", exit=1)


def test_an_unmanaged_change_only_warns_unless_its_target_is_asked_about(finished):
    finished.write("openspec/changes/theirs/specs/a/spec.md", BROKEN_DELTA)
    finished.write("openspec/changes/odd/.openspec.yaml", "workflow: none-such\n")
    for arguments in ([], ["closing"], ["-c", "theirs"], ["closing", "--since", "HEAD"]):
        assert "warning: openspec/changes/theirs" in finished.flow("check", *arguments).stdout
    finished.flow("check", "specs", "-c", "theirs", exit=1)


def test_a_name_need_only_be_known_to_one_workflow(finished):
    finished.configure(workflows={"notes": {"targets": {"draft": {"in": "request.md", "out": "draft.md"}}}})
    finished.flow("new", "memo", "A memo.", "--workflow", "notes")
    finished.flow("check", "design")
    finished.flow("check", "design", "--since", "HEAD")
    assert "draft is missing" in finished.flow("check", "design", "draft", exit=1).stdout
    assert "Did you mean 'design'" in finished.flow("check", "desing", exit=2).stderr
    finished.flow("check", "design", "-c", "memo", exit=2)


def test_a_damaged_lock_and_a_broken_main_spec_fail(finished):
    finished.write(LOCK, "<<<<<<< HEAD\n")
    finished.write("openspec/specs/a/spec.md", "Nothing.\n")
    items = finished.json("check", "closing", exit=1)["items"]
    assert {item["id"]: item["ok"] for item in items} == {"demo": False, "a": False}


def test_without_git_documents_are_judged_and_checks_are_never_taken_as_passed(finished):
    shutil.copytree(finished.root / CHANGE, finished.root / "openspec/changes/second")
    shutil.rmtree(finished.root / ".git")
    finished.flow("check", "--format", "github")
    finished.flow("check", "bridging")
    for arguments in (["closing"], ["--staged"], ["--since", "main"]):
        assert "not in a git repository" in finished.flow("check", *arguments, exit=2).stderr


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_checkout_can_be_judged(finished):
    make_stale(finished)
    finished.git("add", "-A")
    folders = [folder for folder, _, _ in os.walk(finished.root)]
    for folder in folders:
        os.chmod(folder, 0o555)
    try:
        for arguments in ([], ["--staged"], ["--since", "HEAD"], ["closing"]):
            assert "design is stale" in finished.flow("check", *arguments, exit=1).stdout
    finally:
        for folder in folders:
            os.chmod(folder, 0o755)


def test_staged_judges_the_index_and_not_the_checkout(finished):
    sound = finished.read(SPEC)
    make_stale(finished)
    finished.write("notes.txt", "Unrelated.\n")
    finished.git("add", "notes.txt")
    assert finished.flow("check", "--staged").output == ""
    finished.git("add", SPEC)
    finished.write(SPEC, sound)
    assert f"git add {CHANGE}" in finished.flow("check", "--staged", exit=1).stdout
    finished.flow("check", "--staged", "-c", "demon", exit=2)


def test_a_commit_outside_every_change_passes_whatever_is_broken(finished):
    finished.write("flow.yaml", "agents: [")
    finished.git("add", "-A")
    for style in ("text", "json", "github", "junit"):
        finished.flow("check", "--staged", "--format", style)


def test_staged_sees_deletions_and_a_first_commit(finished):
    shutil.rmtree(finished.root / ".git")
    finished.git("init", "-q")
    finished.git("add", "-A")
    assert "Checked 1 change" in finished.flow("check", "--staged").stdout
    finished.commit("Start")
    finished.git("rm", "-q", DESIGN)
    assert "design is missing" in finished.flow("check", "--staged", exit=1).stdout


def test_since_judges_only_what_the_branch_touched(finished):
    finished.git("branch", "topic")
    make_stale(finished)
    finished.commit("Stale on main")
    finished.flow("check", "--since", "HEAD")
    finished.flow("check", "--since", "topic", exit=1)
    finished.git("switch", "-q", "topic")
    assert finished.json("check", "--since", "main")["items"] == []
    for ref in ("nowhere", "--output=x", ""):
        assert "There is no commit" in finished.flow("check", f"--since={ref}", exit=2).stderr


def test_a_complete_change_may_be_archived(finished):
    start = finished.git("rev-list", "--max-parents=0", "HEAD")
    finished.flow("archive", "demo", "--yes")
    finished.commit("Archive")
    for base in ("HEAD~1", start):
        items = finished.json("check", "closing", "--since", base)["items"]
        assert [item["type"] for item in items] == ["archived", "spec"]


@pytest.mark.parametrize(
    ("damage", "why"), [("VERIFICATION.md", "verification was missing"), ("flow.lock", "its lock is gone")]
)
def test_a_change_that_was_archived_too_soon_fails_once(finished, damage, why):
    os.renames(finished.root / CHANGE, finished.root / ARCHIVED)
    (finished.root / ARCHIVED / damage).unlink()
    finished.commit("Archive")
    assert why in finished.flow("check", "--since", "HEAD~1", "--stale", "warning", exit=1).stdout
    finished.flow("check", "--since", "HEAD~1", "-c", "demo", exit=1)
    finished.write(f"{ARCHIVED}/design.md", "Later.\n")
    finished.flow("check", "--since", "HEAD")


def test_an_unmanaged_change_may_be_archived_in_any_state(repository):
    repository.write(f"{ARCHIVED}/tasks.md", "- [ ] 1.1 Open\n")
    assert repository.json("check", "--since", "HEAD")["items"] == []


@pytest.mark.parametrize("name", ['a,b:c%0A\n::error::<&"]]>\x1b[2J\uffff', os.fsdecode(b"caf\xe9")])
def test_hostile_text_stays_text_in_every_format(repository, name):
    project = Project(repository.root / "sub")
    project.write("openspec/specs/fine/spec.md", "Nothing.\n")
    try:
        project.write(f"openspec/specs/{name}/spec.md", "Nothing.\n")
    except OSError:
        pytest.skip("this file system refuses the name")
    out = {
        style: project.flow("check", "--format", style, exit=1).stdout for style in ("text", "json", "github", "junit")
    }
    assert not any("\x1b" in each for each in out.values())
    issues = [issue for item in json.loads(out["json"])["items"] for issue in item["issues"]]
    *annotations, summary = out["github"].splitlines()
    assert summary.startswith("Checked")
    assert len(annotations) == len(issues) > 1
    for line in annotations:
        properties = line.split("::")[1].removeprefix("error ").split(",")
        assert [each.partition("=")[0] for each in properties] == ["file", "line", "title"]
        assert properties[0].startswith("file=sub/openspec/specs/")
    suite = ElementTree.fromstring(out["junit"])[0]
    assert suite.get("failures") == "2" == str(len(suite.findall("testcase/failure")))


def test_staged_follows_a_linked_document_and_passes_over_an_announced_one(finished):
    (finished.root / CHANGE / "request.md").rename(finished.root / "request.md")
    (finished.root / CHANGE / "request.md").symlink_to("../../../request.md")
    finished.git("add", "-A")
    finished.write(f"{CHANGE}/specs/later/spec.md", "Not yet.\n")
    finished.git("add", "-N", ".")
    assert "Checked 1 change" in finished.flow("check", "--staged").stdout


@pytest.mark.parametrize("scope", [[], ["--staged"], ["--since", "HEAD"]], ids=["all", "staged", "since"])
@pytest.mark.parametrize("has_unreadable_change", [False, True])
def test_a_mistyped_target_fails_with_no_change_to_judge(repository, scope, has_unreadable_change):
    if has_unreadable_change:
        repository.write("openspec/changes/old/.openspec.yaml", "workflow: gone\n")
        repository.write("openspec/changes/older/.openspec.yaml", "workflow: gone\n")
        repository.commit("Plan")
    assert "Did you mean 'closing'?" in repository.flow("check", "closng", *scope, exit=2).stderr
    repository.flow("check", "closing", *scope)
