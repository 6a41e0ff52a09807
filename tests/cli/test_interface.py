import os
import pty
import subprocess

import pytest

from dodo_flow.cli.main import flow
from tests.support.project import FLOW


def on_a_terminal(project, *arguments, typed="", **env):
    ours, theirs = pty.openpty()
    child = subprocess.Popen(
        [FLOW, *arguments],
        cwd=project.root,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"} | env,
    )
    os.close(theirs)
    os.write(ours, typed.encode())
    output = b""
    with open(ours, "rb", buffering=0) as terminal:
        try:
            while chunk := terminal.read(4096):
                output += chunk
        except OSError:
            pass
    return child.wait(), output.decode()


def test_every_command_has_examples_in_its_help():
    for name in flow.list_commands(None):
        command = flow.get_command(None, name)
        assert f"flow {name}" in f"{command.help} {command.epilog}", name


@pytest.mark.parametrize(
    ("typed", "offered"), [("flow bu", "build"), ("flow build clo", "closing"), ("flow why -c d", "demo")]
)
def test_the_shell_completes_commands_targets_and_changes(repository, typed, offered):
    repository.flow("new", "demo", "Something")
    words = {"_FLOW_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(len(typed.split()) - 1)}
    assert f"plain,{offered}" in repository.flow(env=words).stdout.split()


@pytest.mark.slow
def test_progress_is_coloured_on_a_terminal_unless_told_otherwise(scenario):
    scenario.start()
    assert "\x1b[32mbuilt" in on_a_terminal(scenario, "build", "brief")[1]
    assert "\x1b[32m" not in on_a_terminal(scenario, "build", "proposal", NO_COLOR="1")[1]
    assert "\x1b" not in scenario.flow("build", "specs").output


def test_approval_asks_on_a_terminal(planned):
    assert on_a_terminal(planned, "approve", typed="n\n")[0] == 3
    assert on_a_terminal(planned, "approve", typed="y\n")[0] == 0
    assert planned.statuses()["approval"] == "fresh"


def test_flow_runs_from_elsewhere_and_from_a_subfolder(planned, tmp_path):
    elsewhere = type(planned)(tmp_path / "elsewhere")
    assert "demo: bridging" in elsewhere.flow("-C", str(planned.root / "openspec/changes"), "status").stdout


def test_the_graph_shows_only_direct_edges(planned):
    lines = [line.split() for line in planned.flow("graph").stdout.splitlines()]
    assert ["checks", "pending", "<-", "task:1.1,", "task:1.2"] in lines
    assert ["contract", "fresh", "<-", "tasks"] in lines


def test_help_is_also_a_word(folder):
    assert "Everyday commands" in folder.flow("help").stdout
    assert "flow why design" in folder.flow("help", "why").stdout


def test_status_says_how_to_redo_a_task_that_was_unticked(closed):
    closed.replace("openspec/changes/demo/tasks.md", "[x] 1.2", "[ ] 1.2")
    assert closed.status()["notes"] == ["task:1.2 is unticked, but proven; to do it again, run: flow build -B task:1.2"]
