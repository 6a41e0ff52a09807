"""Hooks see what they see under git, and cost an attempt only where the patch is at fault."""

import pytest

from dodo_flow.workspace.hooks import run_hooks
from tests.support.workspaces import loaded, shell

REPORT = """echo "$(basename $0) [$*] on $(git symbolic-ref --short HEAD)
$(git rev-parse HEAD main origin/main | xargs)
$(git diff --cached --name-only) $GIT_EDITOR $GIT_INDEX_FILE $GIT_AUTHOR_NAME $GIT_AUTHOR_EMAIL" >> {}"""


def hook(project, name, body):
    project.write(f".git/hooks/{name}", f"#!/bin/sh\n{body}\n").chmod(0o755)


def test_hooks_see_and_make_what_they_do_under_git(repository, tmp_path):
    shell(repository, "git update-ref refs/remotes/origin/main HEAD; git switch -qc feature/a; touch new; git add new")
    for name in ("pre-commit", "prepare-commit-msg", "commit-msg"):
        hook(repository, name, REPORT.format(tmp_path / "seen") + '\n[ -z "$1" ] || printf "\\n\\n$#  \\n" >> "$1"')
    with loaded(repository, tree=repository.git("write-tree")) as workspace:
        message = run_hooks(workspace, "Subject\n")
    under_flow = (tmp_path / "seen").rename(tmp_path / "flow").read_text()
    repository.git("commit", "-qm", "Subject")
    assert under_flow == (tmp_path / "seen").read_text()
    assert message == repository.git("log", "-1", "--format=%B") + "\n" == "Subject\n\n2\n\n1\n"


def test_the_hooks_of_a_merge_are_told_of_it(repository):
    hook(repository, "pre-commit", "exit 1")
    hook(repository, "prepare-commit-msg", 'echo "$* $(git rev-parse MERGE_HEAD) $(git branch --show-current)" > $1')
    head = repository.git("rev-parse", "HEAD")
    with loaded(repository) as workspace:
        message = run_hooks(workspace, "Merge\n", branch="refs/heads/base", merging=head)
    assert message == f".git/MERGE_MSG merge {head} base\n"


@pytest.mark.slow
def test_a_rule_about_branches_stops_flow_and_costs_no_attempt(approved):
    hook(approved, "pre-commit", 'git branch --show-current | grep -q ^feature/ || { echo "wrong branch"; exit 1; }')
    head = approved.git("rev-parse", "HEAD")
    assert "wrong branch" in approved.flow("build", "task:1.1", "--mode", "inline", exit=1).stderr
    assert approved.git("rev-parse", "HEAD") == head
    approved.git("switch", "-qc", "feature/one")
    approved.flow("build", "task:1.1", "--mode", "inline")
    assert approved.calls() == ["task:1.1"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pre-commit", "prepare-commit-msg", "commit-msg"])
def test_a_hook_that_lacks_an_ignored_tool_names_the_setting_and_costs_no_attempt(approved, name):
    approved.write(".git/info/exclude", "node_modules\n")
    approved.write("node_modules/.bin/fmt", "#!/bin/sh\n").chmod(0o755)
    hook(approved, name, "git diff --cached --quiet || node_modules/.bin/fmt")
    assert "workspace.link" in approved.flow("build", "task:1.1", "--mode", "inline", exit=1).stderr
    approved.configure(workspace={"link": ["node_modules"]})
    approved.flow("build", "task:1.1", "--mode", "inline")
    assert approved.calls() == ["task:1.1"]
