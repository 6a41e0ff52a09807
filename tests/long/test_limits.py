"""Each limit of docs/limits.md, through the command, under a cap on memory and CPU time."""

import re

import pytest

from tests.hardening.test_limits import LAUGHS
from tests.support.capped import SHAPES, capped, write_tasks
from tests.support.sflow import CHANGE, CONTRACT, DESIGN, LOCK, SPEC, TASKS

YAML = {"deep": "a: " + "[" * 1_000_000, "aliases": LAUGHS, "many": "a: [" + "a," * 3_000_000 + "]"}


@pytest.mark.parametrize("path", ["openspec/config.yaml", f"{CHANGE}/.openspec.yaml", LOCK, CONTRACT])
@pytest.mark.parametrize("kind", YAML)
def test_yaml(planned, path, kind):
    planned.write(path, (f"```yaml\ntasks: []\n{YAML[kind]}\n```\n" if path == CONTRACT else YAML[kind]).encode())
    assert re.search("expands to over|nesting depth", capped(planned, "check", seconds=30).output)


def test_deep_json(planned):
    planned.write("plan.json", '{"tasks": ' + "[" * 1_000_000)
    assert capped(planned, "import", "plan.json").returncode == 1


@pytest.mark.parametrize("options", [[], ["--staged"]])
def test_a_file_that_is_too_large(planned, options):
    planned.write(DESIGN, b"word " * 4_000_000)
    planned.git("add", "-A")
    assert "the file is over 16 MiB" in capped(planned, "check", *options).output


@pytest.mark.parametrize("path", [DESIGN, SPEC, TASKS])
def test_a_very_long_line(planned, path):
    planned.write(path, f"{planned.read(path)}\n{'word, ' * 200_000}\n".encode())
    assert capped(planned, "status", seconds=20).returncode == 0


def test_an_agent_that_prints_without_end(approved):
    approved.script("while True: sys.stdout.write('x' * 1_000_000)")
    assert "printed over 64 MiB" in capped(approved, "build", "task:1.1", seconds=60).output


def test_a_check_that_prints_without_end(planned):
    planned.replace(CONTRACT, "run: sh tests/one.sh", "run: yes")
    assert "printed without end" in capped(planned.approve(), "build", "task:1.1", seconds=60).output


def test_a_prompt_that_is_too_large(scenario):
    scenario.start(workflow="big", workflows={"big": {"targets": {"note": {"in": "/data/*.txt", "out": "note.md"}}}})
    for number in range(30):
        scenario.write(f"data/{number}.txt", b"word " * 50_000)
    assert "is over 4,000,000 characters" in capped(scenario, "build").output
    assert scenario.calls() == []


def test_too_many_tasks(planned):
    write_tasks(planned, 2001, SHAPES["apart"])
    assert "there are over 2000 tasks" in capped(planned, "check").output


@pytest.mark.parametrize("shape", SHAPES)
def test_as_many_tasks_as_are_allowed(planned, shape):
    write_tasks(planned, 2000, SHAPES[shape])
    planned.flow("accept", "contract", exit=None)
    is_valid = shape not in ("all wrong", "cycles")
    assert capped(planned, "approve", "--yes", seconds=20).returncode == (0 if is_valid else 1)
    for command in ("status", "build -n", "graph"):
        assert capped(planned, *command.split(), seconds=20).returncode == 0
