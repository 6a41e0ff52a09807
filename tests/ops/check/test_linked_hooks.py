"""A hook that is a link leads to a script that others may use, and that may go by the name that it is run as."""

import os

import pytest

BY_NAME = '#!/bin/sh\nif [ "$(basename "$0")" = pre-commit ]; then echo theirs; exit 1; fi\n'


def link_hook(project, folder):
    project.write("scripts/hooks", BY_NAME).chmod(0o755)
    (hook := project.root / folder / "pre-commit").parent.mkdir(parents=True, exist_ok=True)
    hook.symlink_to(os.path.relpath(project.root / "scripts/hooks", hook.parent))
    project.git("add", "-A")
    project.git("commit", "-qnm", "Share a hook")
    return hook


@pytest.mark.parametrize(
    ("place", "setting"), [(".git/hooks", None), ("tools/hooks", "tools/hooks"), (".husky", ".husky/_")]
)
def test_a_linked_hook_and_its_script_are_left_as_they_are(repository, place, setting):
    hook = link_hook(repository, place)
    if setting:
        repository.git("config", "core.hooksPath", setting)
    said = repository.flow("install", "hooks", exit=2).stderr
    assert "scripts/hooks" in said
    assert "dodo-flow check --staged" in said
    assert hook.is_symlink()
    assert repository.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_the_line_that_is_offered_installs_the_check(finished, try_commit):
    link_hook(finished, ".git/hooks")
    line = finished.flow("install", "hooks", exit=2).stderr.rstrip().rpartition(": ")[2]
    finished.replace("scripts/hooks", "#!/bin/sh\n", f"#!/bin/sh\n{line}\n")
    assert "already" in finished.flow("install", "hooks").stdout
    assert try_commit(finished, "-a").stdout == "theirs\n"
    finished.replace("openspec/changes/demo/specs/calc/spec.md", "return 1", "return 11")
    assert "design is stale" in try_commit(finished, "-a").stdout


def test_a_tracked_folder_that_git_reaches_by_a_link_gets_no_path_of_this_machine(repository):
    repository.write("tools/hooks/pre-commit", "#!/bin/sh\n").chmod(0o755)
    (repository.root / ".git/hooks").rename(repository.root / ".git/samples")
    (repository.root / ".git/hooks").symlink_to("../tools/hooks")
    assert "Commit it" in repository.flow("install", "hooks").stdout
    assert "PATH" not in repository.read("tools/hooks/pre-commit")
