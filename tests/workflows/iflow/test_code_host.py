import subprocess

import pytest

from dodo_flow.base.errors import FlowError, UsageError
from dodo_flow.workspace.code_host import CodeHost
from dodo_flow.workspace.git import Repository
from tests.support.code_host import Host


@pytest.fixture
def host(repository, monkeypatch):
    return Host(repository, monkeypatch)


def work(repository, text):
    repository.write("work.txt", text)
    repository.commit(text)


def publish(repository, title="Add work", body="It works."):
    git = Repository.around(repository.root)
    return CodeHost(git).publish(git.head(), "flow/work", title=title, body=body)


@pytest.mark.parametrize("program", ["gh", "glab"])
def test_a_branch_has_one_pull_request_until_it_is_merged(repository, host, program):
    repository.git("config", "flow.codeHost", program)
    work(repository, "one")
    first = publish(repository, title="--web $(touch x)", body="/merge")
    work(repository, "two")
    assert publish(repository).url == first.url
    assert host.git("rev-parse", "flow/work") == repository.git("rev-parse", "HEAD")
    [request] = host.pull_requests()
    assert (request["title"], request["body"]) == (
        "--web $(touch x)",
        {"gh": "/merge\n", "glab": "\\/merge\n"}[program],
    )

    host.merge(1)
    assert publish(repository).state == "merged"
    work(repository, "three")
    assert publish(repository).number == 2


def test_a_refused_login_pushes_nothing(repository, host):
    work(repository, "one")
    host.log_out()
    with pytest.raises(FlowError, match="gh auth login"):
        publish(repository)
    assert host.branches() == ["main"]


def test_a_branch_that_has_moved_on_the_host_is_not_overwritten(repository, host):
    work(repository, "one")
    theirs = publish(repository).commit
    repository.git("commit", "-q", "--amend", "-m", "Rewritten")
    with pytest.raises(FlowError, match="could not be pushed"):
        publish(repository)
    assert host.git("rev-parse", "flow/work") == theirs


@pytest.mark.parametrize(
    ("url", "program"),
    [
        ("git@gitlab.example.invalid:team/project.git", "glab"),
        ("https://gitlab.example.invalid/team/project", "glab"),
        ("https://example.invalid/team/gitlab-tools/", "gh"),
        ("git@example.invalid:gitlab-fans/project.git", "gh"),
    ],
)
def test_the_program_follows_from_the_remotes_host(repository, url, program):
    with pytest.raises(UsageError, match="git remote add"):
        CodeHost(Repository.around(repository.root))
    repository.git("remote", "add", "origin", url)
    assert CodeHost(Repository.around(repository.root)).program == program


def test_the_stand_in_refuses_a_flag_that_gh_lacks(host):
    done = subprocess.run(["gh", "pr", "list", "--source-branch=x"], capture_output=True, text=True)
    assert "unrecognized arguments" in done.stderr


def test_the_remote_is_the_one_that_git_would_push_to(repository):
    for name in ("origin", "tracked", "default", "own"):
        repository.git("remote", "add", name, f"../{name}")
    for key, value, chosen in (
        ("branch.main.remote", ".", "origin"),
        ("branch.main.remote", "tracked", "tracked"),
        ("remote.pushDefault", "default", "default"),
        ("branch.main.pushRemote", "own", "own"),
    ):
        repository.git("config", key, value)
        assert CodeHost(Repository.around(repository.root)).remote == chosen
