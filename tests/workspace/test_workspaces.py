"""Set-up, and the ways in which a check could pass by running the user's checkout."""

import os
import subprocess
import sys

import pytest

from tests.support.sflow import CONTRACT


@pytest.mark.slow
def test_provisions_reach_checks_are_cached_and_are_no_part_of_the_diff(planned, tmp_path):
    planned.write(".gitignore", ".env\nvendor/\n")
    planned.write(".env", "KEY=1\n")
    planned.write("vendor/lib", "lib\n")
    planned.write("deps.lock", "1\n")
    setup = f"echo x >> {tmp_path}/setups; mkdir .venv; touch .venv/made"
    planned.configure(workspace={"copy": [".env"], "link": ["vendor"], "setup": setup}, execution={"mode": "inline"})
    planned.replace(CONTRACT, "run: sh", "run: cat .env vendor/lib .venv/made && sh")
    planned.commit("Provisions")
    planned.write(".git/hooks/pre-commit", "#!/bin/sh\ncat .venv/made\n").chmod(0o755)
    planned.approve().flow("build", "executing")
    assert (tmp_path / "setups").read_text() == "x\n"
    planned.finish()
    assert (tmp_path / "setups").read_text() == "x\nx\n", "the closing checks get a set-up of their own tree"
    assert planned.git("ls-files", ".env", "vendor", ".venv") == ""
    planned.write("deps.lock", "2\n")
    planned.flow("build")
    assert (tmp_path / "setups").read_text() == "x\nx\nx\n"


def test_a_failed_set_up_costs_no_call(approved):
    approved.configure(workspace={"setup": "echo no network; exit 1"})
    assert "no network" in approved.flow("build", exit=1).stderr
    assert approved.calls() == []


@pytest.mark.slow
def test_linked_node_modules_that_lead_into_the_checkout_lead_to_the_workspaces_code(planned):
    planned.write(".gitignore", "node_modules\n")
    planned.write("calc/one.sh", "echo 1\n")
    (planned.root / "node_modules/@acme").mkdir(parents=True)
    (planned.root / "node_modules/@acme/calc").symlink_to("../../calc")
    planned.replace(CONTRACT, "run: sh tests/one.sh", "run: test $(sh node_modules/@acme/calc/one.sh) = 1")
    planned.configure(workspace={"link": ["node_modules"]})
    planned.commit("A monorepo")
    planned.approve().script("write('calc/one.sh', 'echo broken'); done = True")
    assert "exited" in planned.flow("build", "task:1.1", exit=1).stderr


@pytest.mark.slow
def test_an_editable_install_of_the_checkout_is_refused_until_workspaces_have_their_own(approved, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (next((tmp_path / "venv").glob("lib/*/site-packages")) / "__editable__.calc.pth").write_text(f"{approved.root}\n")
    active = {"PATH": f"{tmp_path}/venv/bin:{os.environ['PATH']}"}
    assert "editable install" in approved.flow("build", env=active, exit=2).stderr
    assert approved.calls() == []
    approved.configure(workspace={"setup": f"{sys.executable} -m venv --without-pip .venv"})
    approved.flow("build", "task:1.1", env=active)


@pytest.mark.slow
def test_a_search_path_into_the_checkout_is_turned_to_the_workspace(planned):
    planned.write("calc/one.sh", "echo 1\n")
    planned.replace(CONTRACT, "run: sh tests/one.sh", "run: test $(sh $PYTHONPATH/one.sh) = 1")
    planned.commit("Working code")
    planned.approve().script("write('calc/one.sh', 'echo broken'); done = True")
    planned.flow("build", "task:1.1", env={"PYTHONPATH": str(planned.root / "calc")}, exit=1)


@pytest.mark.slow
def test_variables_that_a_git_hook_sets_do_not_mislead_flow_or_its_children(approved):
    approved.script("os.system('git add -A')")
    hooked = {"GIT_DIR": str(approved.root / ".git"), "GIT_INDEX_FILE": str(approved.root / ".git/index")}
    approved.flow("build", "executing", env=hooked)
    assert approved.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_a_link_that_an_agent_turned_is_put_back_before_the_checks(planned, tmp_path):
    planned.write(".gitignore", "vendor\n")
    planned.write("vendor/answer", "wrong\n")
    planned.configure(workspace={"link": ["vendor"]})
    planned.replace(CONTRACT, "run: sh tests/one.sh", "run: grep right vendor/answer")
    planned.commit("A link")
    (tmp_path / "answer").write_text("right\n")
    planned.approve().script(f"os.system('rm -r vendor'); os.symlink({str(tmp_path)!r}, 'vendor')")
    assert "`grep right vendor/answer` exited 1" in planned.flow("build", "task:1.1", exit=1).stderr


@pytest.mark.slow
def test_an_agent_cannot_pass_a_check_by_changing_a_provided_file(planned):
    planned.write(".gitignore", "vendor\n")
    planned.write("vendor/answer", "wrong\n")
    planned.configure(workspace={"copy": ["vendor"], "setup": "echo wrong > made"}, limits={"attempts": 1})
    planned.replace(CONTRACT, "run: sh tests/one.sh", "run: grep right vendor/answer made")
    planned.commit("Provisions")
    planned.approve().script("write('vendor/answer', 'right'); write('made', 'right')")
    assert "`grep right vendor/answer made` exited 1" in planned.flow("build", "task:1.1", exit=1).stderr


@pytest.mark.slow
def test_a_patch_that_breaks_the_set_up_goes_back_to_the_agent(approved):
    setup = "! grep -s no-such-package requirements.txt"
    approved.configure(workspace={"setup": setup}, shared_writes=["requirements.txt"])
    approved.script("write('requirements.txt', read('requirements.txt').replace('no-such-', '') or 'no-such-package')")
    approved.flow("build", "task:1.1", "--mode", "inline")
    assert approved.calls() == ["task:1.1", "task:1.1"]
    assert "no-such-package\n" in approved.last_prompt("task:1.1")
    assert approved.read("requirements.txt") == "package"


@pytest.mark.slow
def test_a_set_up_that_fails_with_or_without_the_patch_spends_no_attempt(approved, tmp_path):
    approved.configure(workspace={"setup": f"test ! -e {tmp_path}/offline"}, shared_writes=["requirements.txt"])
    approved.script(f"write('requirements.txt', 'package'); write('{tmp_path}/offline', '')")
    assert "set-up failed" in approved.flow("build", "task:1.1", "--mode", "inline", exit=1).stderr
    (tmp_path / "offline").unlink()
    approved.flow("build", "task:1.1", "--mode", "inline")
    assert approved.calls() == ["task:1.1"]
