"""flow's commits obey the repository, and leave the user's own work alone."""

import shutil
import subprocess

import pytest

from dodo_flow.base.layout import IMPORTED
from tests.support.sflow import CHANGE, CONTRACT, LOCK, TASKS


def hook(project, name, body, folder=".git/hooks"):
    project.write(f"{folder}/{name}", f"#!/bin/sh\n{body}\n").chmod(0o755)


def test_staged_and_unstaged_work_is_untouched(approved):
    approved.write("notes.txt", "staged\n")
    approved.git("add", "notes.txt")
    approved.write("notes.txt", "staged\nunstaged\n")
    approved.write(TASKS, approved.read(TASKS).replace("## 1. Constants\n", "## 1. Constants\n\n"))
    approved.flow("build", "executing")
    assert approved.git("status", "--porcelain").splitlines() == ["AM notes.txt", f" M {TASKS}"]
    assert approved.git("show", ":notes.txt") == "staged"
    assert approved.read(TASKS).count("[x]") == approved.git("show", f"HEAD:{TASKS}").count("[x]") == 2


def test_overlapping_work_is_named_before_any_call(approved):
    approved.write("calc/one.sh", "mine\n")
    assert "calc/one.sh" in approved.flow("build", "task:1.1", exit=3).stdout
    assert (approved.calls(), approved.statuses()["task:1.1"]) == ([], "waiting")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("interference", "remedy"),
    [
        ("write(CHECKOUT / 'calc/one.sh', 'mine')", "rm calc/one.sh"),
        ("os.system(f'git -C {CHECKOUT} switch -qc other')", "git switch -q main"),
        ("write(CHECKOUT / '.git/MERGE_HEAD', '')", "rm .git/MERGE_HEAD"),
    ],
)
def test_a_patch_that_cannot_land_yet_is_kept(approved, interference, remedy):
    approved.script(f"if role == 'code-reviewer': {interference}")
    head = approved.git("rev-parse", "HEAD")
    approved.flow("build", "task:1.1", exit=3)
    assert approved.git("rev-parse", "HEAD", "main").split() == [head, head]
    subprocess.run(remedy, shell=True, cwd=approved.root, check=True)
    approved.flow("build", "task:1.1")
    assert approved.calls() == ["task:1.1", "task:1.1/review"]


@pytest.mark.slow
def test_checks_run_again_when_head_has_moved(planned):
    planned.replace(CONTRACT, "run: sh tests/one.sh", "run: sh tests/one.sh && test ! -e poison")
    planned.approve().script("""
        if role == "code-reviewer":
            os.system(f"cd {CHECKOUT} && touch poison && git add poison && git commit -qm Poison")
    """)
    planned.flow("build", "task:1.1", exit=1)
    assert planned.subjects()[-1] == "Poison"


@pytest.mark.slow
def test_a_secret_scanner_stops_a_leak_and_the_agent_hears_of_it(approved):
    approved.git("config", "core.hooksPath", "hooks")
    approved.git("config", "scanner.word", "hunter2")
    hook(approved, "pre-commit", '! git diff --cached | grep "$(git config scanner.word)"', "hooks")
    approved.script("""
        if done := role == "build-executor" and attempt == 1:
            build("one", 1)
            write("calc/one.sh", "echo 1 # hunter2")
    """)
    approved.flow("build", "task:1.1")
    assert approved.calls() == ["task:1.1", "task:1.1", "task:1.1/review"]
    assert "hunter2" not in approved.git("log", "-p")


def test_hooks_see_the_approval_too(planned):
    hook(planned, "pre-commit", "echo no plans; exit 1")
    assert "no plans" in planned.flow("approve", "--yes", exit=1).stderr
    assert planned.statuses()["approval"] == "waiting"


@pytest.mark.slow
def test_what_a_formatting_hook_changes_is_committed(approved):
    hook(approved, "pre-commit", "grep -q tidy calc/one.sh || { echo '# tidy' >> calc/one.sh; exit 1; }")
    hook(approved, "commit-msg", 'printf "\\nTicket: 7\\n" >> "$1"')
    approved.flow("build", "task:1.1")
    assert approved.read("calc/one.sh") == "echo 1\n# tidy\n"
    assert "Ticket: 7" in approved.git("log", "-1")
    assert approved.calls() == ["task:1.1", "task:1.1/review"]


@pytest.mark.slow
def test_a_refused_message_costs_no_second_call(approved):
    hook(approved, "commit-msg", 'grep -q "^feat" "$1"')
    assert "git.message" in approved.flow("build", "task:1.1", exit=1).stderr
    approved.configure(git={"message": "feat({change}): {summary}"})
    approved.flow("build", "task:1.1")
    assert approved.subjects()[-1] == "feat(demo): 1.1 Build one"
    assert approved.calls() == ["task:1.1", "task:1.1/review"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is absent")
def test_commits_are_signed_where_git_is_set_to_sign(planned, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    (tmp_path / "signers").write_text(f"test@example.invalid {(tmp_path / 'key.pub').read_text()}")
    settings = {"commit.gpgsign": "yes", "gpg.format": "ssh", "user.signingkey": tmp_path / "key"}
    for key, value in (settings | {"gpg.ssh.allowedSignersFile": tmp_path / "signers"}).items():
        planned.git("config", key, str(value))
    planned.approve().finish()
    assert planned.git("log", "-4", "--format=%G?").split() == ["G"] * 4


def test_each_change_can_have_its_own_branch(planned):
    planned.configure(git={"branch": "change/{change}"})
    assert "Commits go to: change/demo" in planned.flow("approve", "--yes").stdout
    assert planned.git("branch", "--show-current") == "change/demo"
    assert planned.git("log", "--format=%s", "main") == "Start"


@pytest.mark.slow
def test_shared_writes_are_inside_every_boundary(approved):
    approved.configure(shared_writes=["*.lock"])
    approved.script("if role == 'build-executor': write('deps.lock', 'pinned')")
    approved.flow("build", "task:1.1")
    assert approved.read("deps.lock") == "pinned"


@pytest.mark.slow
def test_a_blocked_agent_proposes_paths_and_its_patch_lands_once_they_are_approved(approved):
    approved.script("""
        if role == "build-executor":
            write("calc/index.txt", "one")
            print('I need more.', json.dumps({"status": "blocked", "reason": "no index", "paths": ["calc/index.txt"]}))
    """)
    assert "calc/index.txt" in approved.flow("build", "task:1.1", exit=3).stdout
    assert approved.statuses()["task:1.1"] == "waiting"
    approved.flow("build", "task:1.1", exit=3)
    approved.flow("accept", "task:1.1", "--candidate")
    assert 'writes: [calc/one.sh, tests/one.sh, "calc/index.txt"]' in approved.read(CONTRACT)
    approved.flow("build", "task:1.1", exit=3)
    approved.approve().flow("build", "task:1.1")
    assert approved.calls() == ["task:1.1", "task:1.1/review"]
    assert approved.read("calc/index.txt") == "one"


@pytest.mark.slow
def test_an_agent_shares_no_remote_stash_or_branch_with_the_user(approved):
    approved.git("remote", "add", "origin", "../nowhere")
    approved.script(
        "os.system(f'(git remote; git for-each-ref; git log -1 --format=%s) > {HOME}/seen; git branch evil')"
    )
    approved.flow("build", "task:1.1")
    seen = (approved.agent_home / "seen").read_text()
    assert "origin" not in seen
    assert "refs/heads" not in seen
    assert "demo: record approval" in seen
    assert "evil" not in approved.git("branch")


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["autocrlf", "detached", "worktree", "shallow"])
def test_unusual_checkouts_build(approved, setting):
    project = approved
    if setting == "detached":
        approved.git("switch", "-q", "--detach")
    else:
        project = type(approved)(approved.root.with_name("other"))
        options = {"autocrlf": ["-c", "core.autocrlf=true"], "shallow": ["--depth=1"]}.get(setting)
        if options:
            approved.git("clone", "-q", *options, approved.root.as_uri(), str(project.root))
        else:
            approved.git("worktree", "add", "-q", str(project.root))
    if setting == "autocrlf":
        project.write(".git/info/attributes", "*.sh eol=lf\n")
    project.flow("build")
    assert project.status()["complete"]
    assert project.git("status", "--porcelain") == ""
    assert "verification" in project.git("show", f"HEAD:{LOCK}")


@pytest.mark.slow
def test_wide_writes_do_not_wait_for_uncommitted_settings_or_the_imported_plan(planned):
    planned.replace(CONTRACT, "[calc/one.sh, tests/one.sh]", '[calc/one.sh, "**"]')
    for path in ("plan.json", f"{CHANGE}/{IMPORTED}/plan.json"):
        planned.write(path, "{}")
    planned.approve().configure(review="broad")
    planned.flow("build", "task:1.1")
    assert planned.git("status", "--porcelain").splitlines() == [" M flow.yaml", "?? plan.json"]


@pytest.mark.slow
@pytest.mark.parametrize("obstacle", ["calc", "calc/one.sh/deep/notes"])
def test_an_ignored_file_that_is_in_the_way_of_a_new_one_stops_the_commit(approved, obstacle):
    approved.write(".git/info/exclude", "/calc\n!/calc/\nnotes\n")
    mine, head = approved.write(obstacle, "mine\n"), approved.git("rev-parse", "HEAD")
    assert f"writes: {obstacle}." in approved.flow("build", "task:1.1", exit=3).stdout
    assert (mine.read_text(), approved.git("rev-parse", "HEAD")) == ("mine\n", head)
    mine.unlink()
    approved.flow("build", "task:1.1")
    assert (approved.read("calc/one.sh"), approved.calls()) == ("echo 1\n", ["task:1.1", "task:1.1/review"])


@pytest.mark.slow
def test_a_tasks_text_makes_no_trailer_and_no_message_that_git_refuses(scenario):
    task = {"id": "1", "text": ": a\0b\x1b", "kind": "check", "checks": ["true"]}
    workflows = {"one": {"targets": {"code": {"type": "tasks", "tasks": [task]}}}}
    scenario.start(workflow="one", workflows=workflows, git={"message": "{change}\n\n{summary}"}).flow("build")
    assert scenario.git("log", "-1", "--format=%B") == "demo\n\n1 a b\n\nTask: 1 : a b\nCheck: true\nProof: checks"
