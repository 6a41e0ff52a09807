"""The bridge to doit, and how much a build does besides its targets' own work."""

import json
import subprocess
import threading
from unittest import mock

from dodo_flow.engine.build import BuildOptions, build
from dodo_flow.engine.doit_bridge import run_graph
from dodo_flow.graph.project import Project
from dodo_flow.graph.status.freshness import Assessment


def test_the_longest_paths_start_first_also_among_targets_that_had_to_wait():
    graph = {"gate": []} | {f"short{number}": ["gate"] for number in range(30)}
    graph |= {"long1": ["gate"], "long2": ["gate"], "end": ["long1", "long2"]}
    started, first_two = [], threading.Barrier(2, timeout=10)

    def action(name):
        started.append(name)
        if name != "gate" and name in started[1:3]:
            first_two.wait()
        return True

    run_graph(graph, is_fresh=lambda name: False, action=action, jobs=2)
    assert (set(started[1:3]), sorted(started)) == ({"long1", "long2"}, sorted(graph))


def test_no_name_means_anything_to_doit_and_a_failure_stops_only_its_dependents():
    graph = {"done": [], "a*": ["done"], "ab": ["a*"], "a=b": [], "a%3Db": ["a=b"]}
    ran = []
    run_graph(graph, is_fresh={"done"}.__contains__, action=lambda name: ran.append(name) or name != "a=b", jobs=1)
    assert ran == ["a*", "ab", "a=b"]


def test_doit_asks_whether_a_target_is_fresh_only_once_its_predecessors_are_done():
    steps = []

    def is_fresh(task):
        steps.append(f"ask {task}")
        return task == "b" and "run a" in steps

    def action(name):
        steps.append(f"run {name}")
        return name != "c"

    run_graph({"a": [], "b": ["a"], "c": ["b"], "d": ["c"]}, is_fresh=is_fresh, action=action, jobs=2)
    assert steps == ["ask a", "run a", "ask b", "ask c", "run c"]


def test_a_build_with_nothing_to_do_loads_nothing_that_does_work(closed, tmp_path):
    done = closed.flow("build", env={"PYTHONPROFILEIMPORTTIME": "1", "GIT_TRACE": str(tmp_path / "trace")})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "dodo_flow.engine.build" in loaded
    assert loaded.isdisjoint({"doit", "sqlite3", "jinja2", "rich", "markdown_it", "dodo_flow.engine.jobs.recipe"})
    assert "HEAD" not in (tmp_path / "trace").read_text()


def test_a_failure_does_not_have_the_plan_read_again_for_each_task_that_is_left(repository):
    tasks = [
        {"id": f"t{number}", "text": f"Do {number}", "writes": f"{number}.txt", "checks": ["false"]}
        for number in range(60)
    ]
    settings = {
        "workflow": "many",
        "agents": {"default": {"use": "command", "run": ["false"]}},
        "limits": {"attempts": 1},
        "workflows": {"many": {"targets": {"code": {"type": "tasks", "tasks": tasks}}}},
    }
    repository.write("flow.yaml", json.dumps(settings))
    repository.flow("new", "demo", "Do much.")
    with mock.patch.object(Assessment, "__init__", autospec=True, side_effect=Assessment.__init__) as assessed:
        outcome = build(Project.open(repository.root), "demo", BuildOptions(jobs=1))
    assert (outcome.exit, outcome.calls) == (1, 1)
    assert assessed.call_count < 10


def test_a_users_dodo_leaves_out_actions_and_names_a_broken_file(repository):
    targets = {
        "send": {"type": "action", "run": "true"},
        "own": {"out": "b.md"},
    }
    repository.write("flow.yaml", json.dumps({"workflow": "w", "workflows": {"w": {"targets": targets}}}))
    repository.write("dodo.py", "import dodo_flow\n\ndef task_flow():\n    yield from dodo_flow.doit_tasks()\n")
    repository.write("openspec/changes/a=b/request.md", "Tell.\n")

    def listed():
        return subprocess.run(["doit", "list", "--all", "-q"], cwd=repository.root, capture_output=True, text=True)

    assert listed().stdout.split() == ["flow", "flow:a%3Db:own"]
    repository.write("flow.yaml", "limits: 3\n")
    refused = listed().stderr
    assert "flow.yaml:1" in refused
    assert "Traceback" not in refused
