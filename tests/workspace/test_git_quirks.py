"""What flow assumes of git, under the settings and variables that people really have."""

import os
import random
import shutil
import subprocess
import time

import pytest

from dodo_flow.workspace import index
from dodo_flow.workspace.git import EXECUTABLE, REGULAR, Repository, version
from dodo_flow.workspace.git_tree import GitTree
from dodo_flow.workspace.hooks import HookObstacleError, run_hooks
from tests.support.workspaces import loaded, shell

SETTINGS = {
    "apply.whitespace": "error",
    "color.ui": "always",
    "core.abbrev": "5",
    "core.fsmonitor": "/usr/bin/false",
    "core.quotePath": "false",
    "core.splitIndex": "true",
    "core.untrackedCache": "true",
    "diff.external": "false",
    "diff.mnemonicPrefix": "true",
    "diff.noprefix": "true",
    "diff.renames": "copies",
    "diff.suppressBlankEmpty": "true",
    "i18n.commitEncoding": "ISO-8859-1",
    "index.version": "4",
    "safe.bareRepository": "explicit",
    "status.branch": "true",
    "status.showUntrackedFiles": "no",
}


def edited(project, script):
    """The patch that an agent would leave."""
    with loaded(project) as workspace:
        shell(workspace, script)
        return workspace.repository.patch(workspace.repository.head(), workspace.capture())


@pytest.mark.slow
def test_a_change_is_built_whatever_the_user_has_set(planned):
    for key, value in SETTINGS.items():
        planned.git("config", key, value)
    planned.configure(git={"message": "café: {summary}"})
    planned.write("calc/one.sh", "mine\n")
    assert "calc/one.sh" in planned.approve().flow("build", "task:1.1", exit=3).stdout
    (planned.root / "calc/one.sh").unlink()
    planned.flow("build", env={"GIT_LITERAL_PATHSPECS": "1", "GIT_DIFF_OPTS": "-u0"})
    assert planned.status()["complete"]
    assert planned.git("log", "-1", "--encoding=UTF-8", "--format=%s").startswith("café")
    assert planned.git("status", "--porcelain", "-uall") == " M flow.yaml"


@pytest.mark.parametrize("variable", ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"])
def test_a_variable_that_changes_pathspecs_hides_no_file(repository, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    found = Repository.around(repository.root)
    assert GitTree.of_index(found).files("") == GitTree.of_commit(found, "HEAD").files("") == ["README.md"]


def test_a_kept_patch_applies_to_a_later_commit_after_git_has_pruned_its_objects(repository, monkeypatch):
    shell(repository, r"seq 20 > numbers; printf '\0old' > image")
    repository.commit("Files")
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    patch = edited(repository, r"seq 20 | sed 's/^10$/ten /' > numbers; printf '\0new' > image; echo new > new")
    shell(repository, "seq 0 20 > numbers; git commit -qa --amend -m Later; git reflog expire --expire=now --all")
    repository.git("gc", "-q", "--prune=now")
    with loaded(repository) as workspace:
        head = workspace.repository.head()
        workspace.load(index.patched(workspace.repository, head, patch), head=head)
        assert shell(workspace, "sed -n '1p;11p' numbers; cat new image") == "0\nten \nnew\n\0new"


def test_line_endings_that_git_would_refuse_to_convert_do_not_stop_flow(repository):
    shell(repository, "git config core.autocrlf true; git config core.safecrlf true")
    assert b"+text\n" in edited(repository, "echo text > new")


def test_a_tree_with_entries_is_what_an_index_would_make(repository):
    chance, found = random.Random(1), Repository.around(repository.root)
    blobs = [found.store(b"a", mode=REGULAR), found.store(b"b", mode=EXECUTABLE)]
    staged, names = index.Index(found.git), ["a", "a.b", "é *", ":c\n"]
    for count in (3, 6, 6, 6, 6, 6, 900, 6, 0):
        before = staged.tree()
        depths = (1, 2, 3) if count < 100 else (5,)
        paths = ["/".join(chance.choices(names, k=chance.choice(depths))) for _ in range(count)]
        changes = {path: chance.choice(blobs) for path in paths if not any(p.startswith(f"{path}/") for p in paths)}
        staged.set({path: "" for path in staged.entries([]) if not count or chance.random() < 0.4} | changes)
        entries = {each.path: each.after for each in found.differences(before, staged.tree())}
        assert index.tree_with(found, before, entries) == staged.tree()


def test_a_git_that_is_too_old_is_named_before_any_call(approved, tmp_path):
    shim = approved.write("../bin/git", '#!/bin/sh\ncase "$*" in *version) echo git version 2.33.8;; ')
    shim.write_text(f'{shim.read_text()}*) exec {shutil.which("git")} "$@";; esac\n')
    shim.chmod(0o755)
    done = approved.flow("build", env={"PATH": f"{shim.parent}:{os.environ['PATH']}"}, exit=2)
    assert ("git 2.33 is too old" in done.stderr, approved.calls()) == (True, [])


@pytest.mark.parametrize("storage", ["files", "reftable"])
def test_a_cherry_pick_that_is_under_way_is_seen(folder, storage):
    if storage == "reftable" and version() < (2, 45):
        pytest.skip("needs git 2.45")
    folder.git("init", "-q", *(["--ref-format=reftable"] if storage == "reftable" else []))
    shell(folder, "for each in 1 2 3; do echo $each > file; git add file; git commit -qm $each; done")
    assert Repository.around(folder.root).operation() is None
    subprocess.run(["git", "cherry-pick", "HEAD~"], cwd=folder.root, capture_output=True)
    assert Repository.around(folder.root).operation() == "cherry-pick"
    with loaded(folder) as workspace:
        assert shell(workspace, "git log -1 --format=%s; git status -s") == "3\n"


def test_hooks_that_are_named_in_the_settings_run(repository):
    if version() < (2, 54):
        pytest.skip("needs git 2.54")
    for name, event, command in (("off", "pre-commit", "false"), ("ticket", "commit-msg", "echo Ticket >>")):
        repository.git("config", f"hook.{name}.event", event)
        repository.git("config", f"hook.{name}.command", command)
    repository.git("config", "hook.off.enabled", "false")
    with loaded(repository) as workspace:
        assert run_hooks(workspace, "Subject\n") == "Subject\nTicket\n"
        repository.git("config", "hook.off.enabled", "true")
        with pytest.raises(HookObstacleError, match="pre-commit"):
            run_hooks(workspace, "Subject\n")


@pytest.mark.slow
def test_an_edit_that_keeps_a_files_size_and_time_is_seen(repository):
    shell(repository, "git config core.trustctime false; git config core.checkStat minimal")
    with loaded(repository):
        time.sleep(1.1)  # git reads a file again anyway while it is as young as the index.
    assert b"+B project." in edited(repository, "cp -p README.md ../a; echo B project. > README.md; touch -r ../a *")
