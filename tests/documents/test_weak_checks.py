"""The shell is the judge: `false` stands for the test that fails."""

import subprocess

import pytest

from dodo_flow.base.commands import Check
from dodo_flow.documents.tasks.weak_checks import weakness

COMMANDS = [
    "false",
    "false 2>&1 | tail -20",
    "cd . && false | head -5",
    "false || true",
    "false || :",
    "false; echo $?",
    "false\necho done",
    "echo ok",
    "true",
    "# false",
    "false && echo OK || echo FAIL",
    "false || exit 0",
    "false &",
    "false | wc -l",
    "bash -c 'false | cat'",
    "false && echo OK",
    "false &&\n  echo OK",
    "false 'a | tail; echo'",
    "false # || true",
    "echo a | grep b",
    "false || { echo no; exit 1; }",
    "false || exit 1; echo ok",
    "set -e\nfalse\necho ok",
    "bash -c 'set -o pipefail; false | tail'",
    'test "$(false | wc -l)" = 1',
    "if true; then false; fi",
    "! true | cat",
    "if false; then echo PASS; else echo FAIL; fi",
    "if false\nthen\n  echo PASS\nelif false; then echo SO-SO\nelse\n  echo FAIL\nfi",
    "if false; then echo PASS; fi",
    "if ! false; then echo FAIL; fi >&2",
    "if false; then echo PASS; else echo FAIL; false; fi",
    "if false; then echo PASS; else echo FAIL; exit 1; fi",
    "if true; then if false; then echo PASS; else echo FAIL; fi; fi",
    "cd . && if false; then echo PASS; else echo FAIL; fi",
    "if false; then echo PASS; else echo FAIL; fi | grep PASS",
    "set -e; if false; then echo PASS; else echo FAIL; fi",
    "set -e; if true; then false; echo PASS; fi",
    "false; case $? in 0) echo PASS;; *) echo FAIL;; esac",
    "false; case $? in\n (0|2) echo PASS ;;\n *) echo FAIL\nesac",
    "false; case $? in 0) echo PASS;; *) false;; esac",
    "(false && echo PASS || echo FAIL)",
    "false && { echo PASS; } || { echo FAIL; }",
    "false || { echo FAIL; false; }",
    "false || failed=1",
    "for each in a b; do false && echo PASS || echo FAIL; done",
    "for each in false true; do $each; done",
    "for each in false true; do $each || exit 1; done",
    "set -e; for each in false true; do $each; done",
    "for each in a b; do false || break; done",
    "for each in a; do false || ok=0; done; test $ok = 1",
    "echo a | while read each; do false || echo FAIL; done",
    "check() { false; }; check",
    "echo if fi done; false",
    "python3 -c \"print('PASS' if False else 'FAIL')\"",
    "python3 -c \"assert False, 'FAIL'\"",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_check_is_warned_of_exactly_when_it_passes_despite_a_failure(command):
    passes = subprocess.run(["sh", "-c", command], capture_output=True).returncode == 0
    assert bool(weakness(Check(command))) == passes


def test_a_pipe_in_the_middle_hides_only_its_own_failure():
    assert weakness(Check("make | tail && test -f out")).startswith("hides a failure")


def test_an_expected_output_can_fail():
    assert weakness(Check("make | tail", stdout_matches="ok")) is None
