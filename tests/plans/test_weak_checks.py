"""The shell is the judge: `false` stands for the test that fails."""

import subprocess

import pytest

from dodo_flow.base.commands import Check
from dodo_flow.documents.weak_checks import weakness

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
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_check_is_warned_of_exactly_when_it_passes_despite_a_failure(command):
    passes = subprocess.run(["sh", "-c", command], capture_output=True).returncode == 0
    assert bool(weakness(Check(command))) == passes


def test_a_pipe_in_the_middle_hides_only_its_own_failure():
    assert weakness(Check("make | tail && test -f out")).startswith("hides a failure")


def test_an_expected_output_can_fail():
    assert weakness(Check("make | tail", stdout_matches="ok")) is None
