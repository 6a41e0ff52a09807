import subprocess

import pytest

from tests.support.code_host import Host
from tests.support.project import SOURCE

CHANGE = "openspec/changes/words"


@pytest.mark.slow
def test_the_example_ships_two_cycles_and_keeps_the_record_of_the_first(folder, monkeypatch):
    folder.copy_from(SOURCE / "examples/wordcount")
    folder.git("init", "-q", "-b", "main")
    folder.commit("Start")
    host, start = Host(folder, monkeypatch), folder.git("rev-parse", "HEAD")

    folder.flow("new", "words", folder.read("replay/cycle-1/request.md"))
    assert "words is planning" in folder.flow("build", exit=3).output
    assert "$ python3 -m unittest tests.test_count" in folder.flow("approve", "--yes").output
    folder.flow("build", "shipping")
    assert "Task 1: [Rule 1 - Bug] Problem: don't was counted as two" in folder.read(f"{CHANGE}/SUMMARY.md")
    assert host.branches() == ["main"]

    folder.flow("build", "ship")
    assert "/pull/1 is open" in folder.flow("build", "-B", "ship").output
    [request] = host.pull_requests()
    assert (request["head"], request["base"]) == ("flow/words", "main")
    assert "PASS: Piping in a text" in request["body"]
    assert "WARNING: no test runs the command" in request["body"]
    assert host.git("rev-parse", "flow/words", "main").split() == [folder.git("rev-parse", "HEAD"), start]
    host.merge(1)

    record = {path: data for path, data in folder.contents().items() if path.startswith(CHANGE) and "/." not in path}
    assert f"Write {CHANGE}/request.md" in folder.flow("build", "next-cycle", exit=3).output
    assert folder.git("status", "--porcelain") == ""
    folder.write(f"{CHANGE}/request.md", folder.read("replay/cycle-2/request.md"))
    assert "its gaps go back to plan (round 1 of 3)" in folder.flow("build", "ship", "--afk").output

    assert [(each["head"], each["state"]) for each in host.pull_requests()] == [
        ("flow/words", "MERGED"),
        ("flow/words-cycle-2", "OPEN"),
    ]
    now = folder.contents()
    assert {path: now[path.replace(CHANGE, f"{CHANGE}/cycles/1")] for path in record} == record
    command = ["python3", "-B", "-m", "wordcount", "--top", "1"]
    assert subprocess.check_output(command, cwd=folder.root, input="The cat saw the dog", text=True) == "the 2\n"
    [status] = folder.json("status")["changes"]
    assert (status["complete"], status["tasks"]) == (True, {"done": 2, "total": 2})
    assert folder.git("status", "--porcelain") == ""
