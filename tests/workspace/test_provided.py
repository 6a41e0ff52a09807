"""Which of the checkout's untracked files reach a workspace, and what a command there can do to them."""

import sys

import msgspec
import pytest

from dodo_flow.base.settings.shape import Provisions
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.ignored import missing_ignored_hint
from dodo_flow.workspace.provided import provided_key
from tests.support.workspaces import loaded, shell

LIST = "find . -name .git -prune -o -type f -print | cut -c3- | sort"


@pytest.fixture
def project(repository):
    repository.write(".gitignore", ".env*\ndata\nnode_modules\nbuild\n*.log\n")
    repository.write("web/page", "")
    repository.commit("Ignore rules")
    for path in (".env", ".env.local", "web/.env", "data/a.csv", "data/[b].txt", "node_modules/x/.env", "build/app"):
        repository.write(path, "mine\n")
    return repository


def given(workspace):
    return set(shell(workspace, LIST).split()) - {".gitignore", "README.md", "web/page"}


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        (".env*", {".env", ".env.local"}),
        ("**/.env", {".env", "web/.env"}),
        ("*/a.csv", {"data/a.csv"}),
        ("data/**.csv", {"data/a.csv"}),
        ("data/[b].*", {"data/[b].txt"}),
        ("nothing*", set()),
    ],
)
def test_a_glob_is_matched(project, glob, expected):
    with loaded(project, copy=[glob]) as workspace:
        assert given(workspace) == expected


def test_the_include_file_gives_those_of_its_files_that_git_ignores(project):
    project.write(".worktreeinclude", "# Local settings\r\n.env*\r\n!.env.local\r\ndata/\r\ndraft\r\n")
    shell(project, "touch draft node_modules/x/index.js")
    with loaded(project) as workspace:
        assert given(workspace) == {".env", "web/.env", "data/a.csv", "data/[b].txt"}


@pytest.mark.parametrize("way", ["link", "copy"])
@pytest.mark.parametrize("tidying", ["rm data/*", "echo x > data/a.csv", "echo x >> data/large", "echo x > data/last"])
def test_tidying_costs_the_user_nothing_and_does_not_last(project, way, tidying):
    shell(project, "seq 100000 > data/large; ln -s $PWD/data/a.csv data/last; echo far > ../far; ln -s ../../far data")
    before = shell(project, "cksum data/*")
    for _ in range(2):
        with loaded(project, **{way: ["data"]}) as workspace:
            assert shell(workspace, f"cksum data/*; {tidying}") == before
        assert shell(project, "cksum data/*") == before


def test_tidying_behind_a_link_that_leaves_the_checkout_costs_the_user_nothing(project):
    shell(project, "mkdir ../raw; echo only > ../raw/copy; ln -s . ../raw/again; ln -s ../../raw data")
    for _ in range(2):
        with loaded(project, copy=["data"]) as workspace:
            assert shell(workspace, "cat data/raw/again/copy; rm data/raw/again/copy") == "only\n"
    assert shell(project, "cat ../raw/copy") == "only\n"


def test_the_programs_of_a_linked_python_environment_act_on_the_workspaces_own(project):
    shell(project, f"{sys.executable} -m venv --without-pip .venv; touch .venv/package")
    uninstall = f"#!{project.root}/.venv/bin/python\nimport os, sys; os.remove(sys.prefix + '/package')\n"
    project.write(".venv/bin/uninstall", uninstall).chmod(0o755)
    with loaded(project, link=[".venv"]) as workspace:
        assert workspace.run(["sh", "-c", "uninstall"], timeout=30).exit_code == 0
        assert not (workspace.root / ".venv/package").exists()
    assert (project.root / ".venv/package").exists()


def test_the_key_follows_what_is_provided_and_nothing_else(project):
    def key(**provisions):
        return provided_key(Repository.around(project.root), msgspec.convert(provisions, Provisions))

    named = {"copy": [".env"], "link": ["data"]}
    keys = [key(), key(**named), key(**named, build="make")]
    for edit in ("echo other > .env", "echo other > data/a.csv", "rm data/a.csv"):
        shell(project, edit)
        keys.append(key(**named))
    assert keys[0] == ""
    assert len(set(keys)) == len(keys)
    shell(project, "echo other > .env.local; mkdir data/__pycache__; touch data/__pycache__/a.pyc")
    assert key(**named) == keys[-1]


def test_ignored_outputs_are_those_written_since_the_load(project):
    with loaded(project, copy=[".env", "data/a.csv"]) as workspace:
        assert workspace.ignored_outputs() == []
        shell(workspace, "mkdir -p build/a; touch build/a/b web/run.log data/new code .env")
        assert workspace.ignored_outputs() == ["build/", "data/new", "web/run.log"]


@pytest.mark.parametrize(
    ("said", "named"),
    [
        ("grep: .env.local: No such file or directory", ".env.local"),
        ("sh: build/app: not found", "build"),
        ("Error: Cannot find module 'x'", "node_modules"),
        ("the build has no data", None),
        ("cat data/a.csv: wrong", None),
    ],
)
def test_the_hint_names_what_only_the_checkout_has(project, said, named):
    with loaded(project, copy=["data"]) as workspace:
        hint = missing_ignored_hint(workspace, said)
    assert (f"has {named}," in hint and "workspace." in hint) if named else hint == ""


def test_a_command_gets_variables_a_scratch_folder_and_the_tags(project):
    project.git("tag", "-a", "v1.0", "-m", "Release")
    with loaded(project) as workspace:
        report = workspace.scratch / "report"
        workspace.run(["sh", "-c", "git describe > $REPORT"], timeout=30, variables={"REPORT": str(report)})
        assert report.read_text() == "v1.0\n"
        assert workspace.capture() == project.git("rev-parse", "HEAD^{tree}")
        workspace.load("HEAD", head=workspace.repository.head())
        assert list(workspace.scratch.iterdir()) == []
