"""A run that ends on the remote: the base that it fits, and the program that it needs."""

import shutil

import pytest

from tests.support.code_host import Host
from tests.support.fleet import phases
from tests.support.project import Project


def colleague_pushes(remote, path, text):
    clone = Project(remote.with_name("colleague"))
    clone.git("clone", "-q", str(remote), ".")
    clone.write(path, text)
    clone.commit("A colleague's work")
    clone.git("push", "-q")
    return clone.git("rev-parse", "HEAD")


def path_without_a_host(tmp_path):
    """This machine may have a real `gh`."""
    folder = tmp_path / "few-programs"
    folder.mkdir()
    for name in ("git", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    return {"PATH": str(folder)}


@pytest.mark.slow
def test_pushing_again_merges_in_what_the_remotes_base_has_gained(fleet, monkeypatch):
    fleet.plan("one", also="echo one >> registry.txt")
    host, start = Host(fleet, monkeypatch), fleet.git("rev-parse", "HEAD")
    fleet.run("--end", "push")
    theirs = colleague_pushes(host.home / "remote.git", "registry.txt", "first\ntheirs\n")

    assert phases(fleet.run("--end", "push", "one")) == {"one": "pushed"}

    assert host.git("merge-base", "main", "flow/one") == theirs
    assert sorted(host.git("show", "flow/one:registry.txt").split()) == ["first", "one", "theirs"]
    assert fleet.calls()["one resolve"] == 1
    assert fleet.git("rev-parse", "HEAD") == start


@pytest.mark.slow
def test_a_push_has_the_users_unpushed_code_as_well_as_the_remotes(fleet, monkeypatch):
    fleet.plan("one", body="sh mine.sh")
    host = Host(fleet, monkeypatch)
    fleet.write("mine.sh", "echo hello\n")
    fleet.commit("Only here")
    colleague_pushes(host.home / "remote.git", "notes.txt", "theirs\n")

    fleet.run("--end", "push")

    assert {"mine.sh", "notes.txt"} <= set(host.git("ls-tree", "--name-only", "flow/one").split())


@pytest.mark.slow
def test_a_push_to_a_fork_fits_the_remote_that_the_base_tracks(fleet, monkeypatch, tmp_path):
    fleet.plan("one")
    host = Host(fleet, monkeypatch)
    fleet.git("branch", "--set-upstream-to=origin/main")
    fleet.git("clone", "-q", "--bare", ".", str(tmp_path / "fork"))
    fleet.git("remote", "add", "fork", str(tmp_path / "fork"))
    fleet.git("config", "remote.pushDefault", "fork")
    theirs = colleague_pushes(host.home / "remote.git", "notes.txt", "theirs\n")

    fleet.run("--end", "push")

    assert fleet.git("merge-base", "origin/main", "fork/flow/one") == theirs


@pytest.mark.slow
@pytest.mark.parametrize("switch", [("-c", "mine"), ("--detach",)])
def test_a_push_from_a_base_that_the_remote_lacks_fits_the_local_one(fleet, monkeypatch, switch):
    fleet.plan("one")
    host = Host(fleet, monkeypatch)
    fleet.git("switch", "-q", *switch)
    fleet.write("mine.txt", "mine\n")
    fleet.commit("Only here")
    fleet.git("update-ref", "refs/remotes/origin/mine", "main")  # As is left of a branch that the remote has deleted.

    fleet.run("--end", "push")

    assert host.git("show", "flow/one:mine.txt") == "mine"


@pytest.mark.slow
def test_a_missing_host_program_is_found_by_doctor_and_a_push_is_offered(fleet, monkeypatch, tmp_path):
    fleet.configure(run={"end": "pull-request"})
    fleet.plan("one")
    without = path_without_a_host(tmp_path)
    assert "There is no remote 'origin'" in fleet.flow("doctor", exit=1).stdout
    Host(fleet, monkeypatch)
    assert "Ready to build" in fleet.flow("doctor").stdout

    found = fleet.flow("doctor", env=without, exit=1).stdout
    assert "'gh' is not installed" in found
    assert "flow run --end push" in found
    assert "flow run --end push one" in fleet.flow("run", "--afk=1", env=without, exit=1).output
    assert not fleet.calls()

    fleet.configure(run={"end": "push"})
    assert "Ready to build" in fleet.flow("doctor", env=without).stdout


def test_a_host_that_cannot_be_asked_is_not_taken_for_one_with_no_pull_request(fleet, monkeypatch, tmp_path):
    fleet.plan("one")
    fleet.git("branch", "flow/one")
    Host(fleet, monkeypatch).log_out()

    for env, cause in ((None, "gh auth login"), (path_without_a_host(tmp_path), "'gh' is not installed")):
        done = fleet.flow("team", "frontier", "--host", env=env, exit=None)
        assert done.returncode
        assert cause in done.stderr
        assert "cannot be read" not in done.stderr
        assert done.stdout == ""


@pytest.mark.slow
def test_an_update_that_follows_a_resolved_conflict_costs_no_call(fleet, monkeypatch):
    fleet.plan("one", also="echo one >> registry.txt")
    host = Host(fleet, monkeypatch)
    fleet.run("--end", "push")
    colleague_pushes(host.home / "remote.git", "registry.txt", "first\ntheirs\n")
    fleet.run("--end", "push", "one")
    paid = fleet.calls()
    shutil.rmtree(host.home / "colleague")
    theirs = colleague_pushes(host.home / "remote.git", "notes.txt", "theirs\n")

    fleet.run("--end", "push", "one")

    assert host.git("merge-base", "main", "flow/one") == theirs
    assert fleet.calls() == paid
