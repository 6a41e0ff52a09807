"""What flow reads through git's batch commands is what git's own commands say, while the repository changes."""

import os
import random

import psutil
import pytest

from dodo_flow.workspace import index
from dodo_flow.workspace.git import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, GitError, Repository


def running_in(project):
    found = psutil.Process().children()
    return [each for each in found if each.name() == "git" and os.path.samefile(each.cwd(), project.root)]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_differences_and_entries_are_those_of_diff_tree_and_ls_tree(folder, object_format):
    folder.git("init", "-q", f"--object-format={object_format}")
    chance, found = random.Random(1), Repository.around(folder.root)
    entries = [found.store(b"a", mode=mode) for mode in (REGULAR, EXECUTABLE, SYMLINK)]
    entries += [found.store(b"b"), f"{SUBMODULE} {'1' * len(entries[0][7:])}", "", "", ""]
    names, old = ["a", "a.b", "a0", "é *", ":c\n"], found.make_folder({})
    with found.batches.kept():
        for _ in range(30):
            paths = ["/".join(chance.choices(names, k=chance.randint(1, 3))) for _ in range(6)]
            new = index.tree_with(found, old, {path: chance.choice(entries) for path in paths})
            ours = found.differences(old, new)
            listed = found.git.fields("diff-tree", "-r", "-z", "--no-renames", "--name-only", old, new)
            assert [each.path for each in ours] == listed
            before, after = (found.files_below(tree, ["."]) for tree in (old, new))
            assert all(
                (each.before, each.after) == (before.get(each.path, ""), after.get(each.path, "")) for each in ours
            )
            assert found.tree_entries(old, paths) == found.files_below(old, paths)
            old = new


def test_a_running_command_sees_new_commits_branches_and_packs(repository):
    found = Repository.around(repository.root)
    with found.batches.kept():
        for number, after in enumerate(
            [["pack-refs", "--all"], ["gc", "-q"], ["switch", "-qc", "other"], ["switch", "-qd"]]
        ):
            repository.write("file", f"{number}\n")
            repository.commit("Edit")
            repository.git(*after)
            assert found.head() == repository.git("rev-parse", "HEAD")
            assert found.branch() == repository.git("rev-parse", "--symbolic-full-name", "HEAD")
            assert found.blob(found.folder("HEAD")["file"]) == b"%d\n" % number
        assert len(running_in(repository)) == 1
    assert not running_in(repository)


def test_a_command_that_was_killed_is_started_again_and_a_missing_object_is_an_error(repository):
    found = Repository.around(repository.root)
    with found.batches.kept():
        head = found.head()
        running_in(repository)[0].kill()
        assert [found.head(), found.head()] == [head, head]
        with pytest.raises(GitError):
            found.blob(f"{REGULAR} {'1' * len(head)}")
        assert found.head() == head


@pytest.mark.parametrize(("setting", "packs"), [("gc.auto=6700", 1), ("gc.auto=0", 0), ("maintenance.auto=no", 0)])
def test_many_commits_are_packed_unless_housekeeping_is_off(repository, setting, packs):
    repository.git("config", *setting.split("="))
    found = Repository.around(repository.root)
    with found.batches.kept():
        commit = found.head()
        for number in range(40):
            commit = found.create_commit(found.tree_id(commit), commit, f"Commit {number}")
    counts = dict(line.split(": ") for line in repository.git("count-objects", "-v").splitlines())
    assert (int(counts["packs"]), int(counts["count"]) < 5) == (packs, bool(packs))
    assert int(repository.git("rev-list", "--count", commit)) > 40
