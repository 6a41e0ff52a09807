"""What a workspace is given is no part of any diff, so nothing that is done to it may last."""

import os
import shutil

import pytest

from dodo_flow.base.errors import FlowError
from dodo_flow.workspace.git import Repository
from dodo_flow.workspace.index import snapshot
from dodo_flow.workspace.leaks import refuse_leaks
from dodo_flow.workspace.workspace import pool_folder
from tests.support.project import Project
from tests.support.workspaces import loaded, shell

MAKE = "mkdir -p deps/a deps/empty; echo one > deps/a/lib; ln -s a/lib deps/bin"
SHOW = "find deps | sort | xargs ls -ld | cut -c1-10; cat deps/bin"
ALTERATIONS = (
    "echo two > deps/a/lib",
    "cp -p deps/a/lib old; echo two > deps/a/lib; touch -r old deps/a/lib",
    "chmod +x deps/a/lib",
    "mkdir deps/new; touch deps/new/file deps/a/new",
    "rm -r deps/a deps/empty",
    "rm deps/a/lib; mkdir deps/a/lib; rmdir deps/empty; touch deps/empty",
    "ln -sf empty deps/bin",
    "mv deps other; ln -s other deps",
)


@pytest.mark.parametrize("way", ["copy", "setup"])
def test_whatever_is_done_to_provided_files_is_undone_with_no_new_set_up(repository, tmp_path, way):
    shell(repository, MAKE)
    provisions = {"copy": ["./deps/"]} if way == "copy" else {"setup": f"{MAKE}; echo x >> {tmp_path}/setups"}
    for alteration in (*ALTERATIONS, "true"):
        with loaded(repository, **provisions) as workspace:
            assert shell(workspace, SHOW) == shell(repository, SHOW)
            shell(workspace, alteration)
    assert way == "copy" or (tmp_path / "setups").read_text() == "x\n"


def test_files_that_were_left_alone_are_not_written_again(repository):
    shell(repository, MAKE)
    with loaded(repository, copy=["deps"]) as workspace:
        before = (workspace.root / "deps/a/lib").stat().st_ctime_ns
        shell(workspace, "touch deps/a/cache; rm deps/bin")
    with loaded(repository, copy=["deps"]) as workspace:
        assert (workspace.root / "deps/a/lib").stat().st_ctime_ns == before


def test_a_copy_follows_the_checkout_but_keeps_what_set_up_did_to_it(repository):
    shell(repository, "mkdir -p deps/a; cd deps/a; echo old | tee edited patched gone pruned")
    provisions = {"copy": ["deps"], "setup": "echo patched > deps/a/patched; rm deps/a/pruned"}
    with loaded(repository, **provisions) as workspace:
        shell(workspace, "cd deps/a; echo spoilt | tee patched pruned")
    shell(repository, "cd deps/a; echo newer | tee edited added; rm gone")
    with loaded(repository, **provisions) as workspace:
        assert shell(workspace, "cd deps/a; grep . *").split() == ["added:newer", "edited:newer", "patched:patched"]


def test_tracked_files_in_a_copied_folder_are_the_trees_and_in_a_linked_one_are_refused(repository):
    repository.write("config/shared", "committed\n")
    repository.commit("Settings")
    shell(repository, "echo mine | tee config/shared config/local")
    with loaded(repository, copy=["config"]) as workspace:
        assert shell(workspace, "cat config/*; echo agent | tee config/*").split() == ["mine", "committed", "agent"]
        shell(workspace, "echo added > config/new")
        workspace.load(workspace.capture(), head=workspace.repository.head())
        assert shell(workspace, "cat config/*").split() == ["mine", "added", "agent"]
    with pytest.raises(FlowError, match="config cannot be linked"), loaded(repository, "bubblewrap", link=["config"]):
        pass


@pytest.mark.parametrize("way", ["none", "copy", "link", "setup"])
def test_a_submodule_holds_only_what_was_provided(repository, way):
    repository.git("clone", "-q", ".", "../lib")
    add = ["-c", "protocol.file.allow=always", "submodule", "add", "-q", str(repository.root.with_name("lib"))]
    repository.git(*add)
    repository.commit("A submodule")
    update = "git -c protocol.file.allow=always submodule -q update --init"
    provisions = {"none": {}, "setup": {"setup": update}}.get(way, {way: ["lib"]})
    with loaded(repository, **provisions) as workspace:
        shell(workspace, "true" if way == "link" else "git status -s; touch lib/stub")
        assert workspace.capture() == repository.git("rev-parse", "HEAD^{tree}")
    with loaded(repository, **provisions) as workspace:
        assert shell(workspace, "ls lib/").split() == ([] if way == "none" else ["README.md"])


def test_a_mode_or_a_line_ending_that_git_does_not_record_is_gone_before_the_checks(repository):
    repository.git("config", "core.fileMode", "false")
    repository.write(".git/info/attributes", "* text eol=lf\n")
    with loaded(repository) as workspace:
        shell(workspace, r"printf 'true\r\n' > run; chmod +x run")
        workspace.load(workspace.capture(), head=workspace.repository.head())
        assert Project(workspace.root).contents()["run"] == b"true\n"
        assert not os.access(workspace.root / "run", os.X_OK)


@pytest.mark.parametrize("part", ["index", "spare", "provisions.msgpack"])
def test_a_workspace_that_was_damaged_in_the_cache_is_made_again(repository, part):
    with loaded(repository, setup=MAKE) as workspace:
        shell(workspace, "echo two | tee deps/a/lib README.md")
    place = pool_folder(workspace.repository) / "0" / part
    shutil.rmtree(place) if place.is_dir() else place.write_text("damaged")
    with loaded(repository, setup=MAKE) as workspace:
        assert shell(workspace, "cat deps/bin README.md") == "one\nA project.\n"


@pytest.mark.parametrize("kind", ["shim", "link"])
def test_an_editable_install_is_found_behind_the_python_on_path(repository, tmp_path, monkeypatch, kind):
    home = Project(tmp_path / "python")
    home.write("lib/python3.11/os.py", "")
    home.write("lib/python3.11/site-packages/calc.pth", f"{repository.root}\n")
    home.write("bin/python3.11", f"#!/bin/sh\necho {home.root}\n").chmod(0o755)
    (tmp_path / "shims").mkdir()
    (os.symlink if kind == "link" else shutil.copy)(home.root / "bin/python3.11", tmp_path / "shims/python3")
    for program in ("git", "sh"):
        (tmp_path / "shims" / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path / "shims"))
    with loaded(repository) as workspace, pytest.raises(FlowError, match="editable install"):
        refuse_leaks(workspace)


@pytest.mark.parametrize("way", ["copy", "link"])
def test_what_git_does_not_ignore_is_provided_for_a_task_after_a_document_has_had_it(repository, way):
    shell(repository, "mkdir data ../far; echo 1 > .env; echo 2 > data/file; echo 3 > ../far/file; ln -s $PWD/../far .")
    named = {way: [".env", "data", "far"]}
    found = Repository.around(repository.root)
    for tree in (snapshot(found)[0], None) * 2:
        with loaded(repository, tree=tree, **named) as workspace:
            assert shell(workspace, "cat .env data/file far/file").split() == ["1", "2", "3"]
            assert workspace.capture() == (tree or repository.git("rev-parse", "HEAD^{tree}"))


def test_a_set_up_that_replaces_a_link_leaves_the_users_folder_alone(repository):
    repository.write("deps/lib", "mine\n")
    for _ in range(2):
        with loaded(repository, link=["deps"], setup="rm deps; mkdir deps; echo made > deps/lib") as workspace:
            assert shell(workspace, "cat deps/lib; rm -r deps") == "made\n"
    assert repository.read("deps/lib") == "mine\n"


def test_a_set_up_that_installs_a_copy_of_the_project_is_refused(repository):
    def installing(details):
        folder = ".venv/lib/python3.11/site-packages/calc-1.dist-info"
        origin = f"""{{"url": "file://%s", "dir_info": {details}}}"""
        return loaded(repository, setup=f"mkdir -p {folder}; printf '{origin}' $PWD > {folder}/direct_url.json")

    with installing('{"editable": true}') as workspace:
        refuse_leaks(workspace)
    with installing("{}") as workspace, pytest.raises(FlowError, match=r"a copy of the project \(calc-1"):
        refuse_leaks(workspace)


def test_beside_a_workspace_only_what_set_up_put_there_lasts(repository):
    for _ in range(2):
        with loaded(repository, setup="mkdir ../target") as workspace:
            assert shell(workspace, "ls ..; mkdir ../node_modules").split() == ["project", "target"]


@pytest.mark.parametrize("name", ["CARGO_TARGET_DIR", "UV_PROJECT_ENVIRONMENT"])
def test_a_workspace_shares_no_build_folder_with_another_tree(repository, monkeypatch, tmp_path, name):
    monkeypatch.setenv(name, str(tmp_path / "shared"))
    with loaded(repository) as workspace:
        assert workspace.run(["sh", "-c", f'echo "${name}"'], timeout=30).stdout == "\n"
