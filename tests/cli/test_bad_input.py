"""One sentence and the fix; never a traceback, and nothing half written."""

import pytest

from dodo_flow.base.files import write_atomically
from tests.support.sflow import CHANGE, CONTRACT


def test_every_fault_in_the_settings_comes_at_once_with_its_line(repository):
    repository.write(
        "flow.yaml",
        """\
        limts: {calls: 3}
        execution: {mode: sdd, jobs: many}
        workflows:
          notes:
            targets:
              a: {needs: [b], out: a.md}
              b: {needs: [a, drafft], out: ../b.md, validate: desgin}
              draft: {out: a.md}
              work: {type: tasks, from: a.md}
              send: {type: action, run: touch sent}
              tell: {needs: send, out: c.md}
        """,
    )
    said = repository.flow("status", exit=2).stderr
    for expected in (
        "flow.yaml:1: unknown key 'limts'. Did you mean 'limits'?",
        "flow.yaml:2: 'jobs' cannot be 'many'",
        "targets need each other",
        "flow.yaml:7: there is no target 'drafft'. Did you mean 'draft'?",
        "flow.yaml:7: '../b.md' is no path in the project",
        "Did you mean 'design'?",
        "flow.yaml:8: 'a' also writes 'a.md'",
        "flow.yaml:9: the commands in a.md would run with no approval",
        "flow.yaml:11: 'tell' needs the action 'send'",
    ):
        assert expected in said


@pytest.mark.parametrize(
    "text",
    [
        "a: [unclosed",
        "- a list",
        b"limits: {calls: \xff}",
        "a: &a [1,1,1,1,1,1,1,1,1]\n"
        + "".join(f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)),
        "a: " + "[" * 100_000,
    ],
    ids=["syntax", "shape", "encoding", "aliases", "nesting"],
)
def test_settings_that_cannot_be_read_are_refused_by_name(repository, text):
    repository.write("flow.yaml", text)
    assert "flow.yaml:" in repository.flow("status", exit=2).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [("limits:\n\tcalls: 3\n", "tabs"), ("stale:\xa0error\nreview: broad\n", "no-break"), ("```yaml\n```", "fence")],
)
def test_pasted_settings_are_refused_with_the_cause(repository, text, cause):
    repository.write("flow.yaml", text.encode())
    assert cause in repository.flow("status", exit=2).stderr


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        (["build", "closng"], "closing"),
        (["why", "desgin"], "design"),
        (["status", "-c", "dmeo"], "demo"),
        (["new", "other", "--workflow", "sflwo"], "sflow"),
        (["biuld"], "build"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(repository, arguments, suggestion):
    repository.flow("new", "demo", "Something")
    before = repository.contents()
    assert f"Did you mean '{suggestion}'?" in repository.flow(*arguments, exit=2).stderr
    assert repository.contents() == before


@pytest.mark.parametrize("name", ["../out", "Add Dates", "archive", "demo"])
def test_a_change_needs_a_new_and_plain_name(repository, name):
    repository.flow("new", "demo", "Something")
    before = repository.contents()
    repository.flow("new", name, "Something else", exit=2)
    assert repository.contents() == before


def test_building_needs_git_and_a_commit_but_reading_does_not(folder):
    folder.flow("new", "demo", "Something")
    folder.flow("status")
    assert "git init" in folder.flow("build", exit=2).stderr
    folder.git("init", "-q")
    assert "no commit yet" in folder.flow("build", exit=2).stderr


@pytest.mark.slow
def test_a_missing_identity_is_found_before_any_call(approved, tmp_path):
    approved.git("config", "user.useConfigOnly", "true")
    assert "user.email" in approved.flow("build", env={"HOME": str(tmp_path)}, exit=2).stderr
    assert approved.calls() == []


def test_a_missing_agent_program_is_named(repository):
    repository.write("flow.yaml", "agents: {default: {use: command, run: [no-such-agent]}}")
    repository.flow("new", "demo", "Something")
    assert "no-such-agent" in repository.flow("build", exit=2).stderr


def test_a_change_with_no_request_waits_for_one(scenario):
    scenario.start().write(f"{CHANGE}/request.md", "\n")
    assert f"Write {CHANGE}/request.md" in scenario.flow("build", exit=3).stdout
    assert scenario.calls() == []


def test_one_unreadable_change_hides_no_other(repository):
    for name in ("good", "broken", "latin"):
        repository.flow("new", name, "Something")
    repository.write("openspec/changes/broken/.openspec.yaml", "schema: [")
    repository.write("openspec/changes/latin/proposal.md", b"caf\xe9\n")
    changes = {each["id"]: each for each in repository.json("status", exit=1)["changes"]}
    assert "broken/.openspec.yaml:1" in changes["broken"]["error"]
    assert changes["good"]["state"] == "exploring"
    assert "not UTF-8" in changes["latin"]["targets"][1]["reasons"][0]
    assert "-c" in repository.flow("build", exit=2).stderr


def test_text_from_files_stays_text(planned):
    planned.replace(f"{CHANGE}/tasks.md", "Build one", 'Build one "]\x1b[2J{x}')
    planned.flow("accept", "contract")
    planned.replace(CONTRACT, "run: sh tests/two.sh", 'run: "rm x\\r\\e[Ksh tests/two.sh"')
    assert (
        '["task:1.1 Build one #34;#93;#92;x1b#91;2J#123;x#125; (missing)"]'
        in planned.flow("graph", "--format", "mermaid").stdout
    )
    assert '\\"]' in planned.flow("graph", "--format", "dot").stdout
    shown = planned.flow("approve", "--yes").stdout
    assert "\x1b" not in shown
    assert r"rm x\r\x1b[K" in shown


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("flow.yml", "limits: {usd: 1}", "flow.yml:1: settings are read only from flow.yaml"),
        ("flow.yaml", "limits: {timeout: 30}", "Write 30m for minutes"),
        ("flow.yaml", "agents: {default: claude}", "such as {use: ...}"),
        ("flow.yaml", "checks: pytest -q", "such as [pytest -q]"),
    ],
)
def test_settings_that_would_mean_something_else_are_refused(folder, name, text, advice):
    folder.write(name, text)
    assert advice in folder.flow("status", exit=2).stderr


def test_a_change_may_be_named_without_the_option_unless_a_target_has_that_name(folder):
    for name in ("dates", "design"):
        folder.write(f"openspec/changes/{name}/request.md", "Go.\n")
    folder.write("openspec/changes/archive/2026-01-01-old/request.md", "Gone.\n")
    assert [each["id"] for each in folder.json("status", "design")["changes"]] == ["design"]
    assert "brief is missing" in folder.flow("why", "dates", "brief").stdout
    assert "name one with -c" in folder.flow("why", "design", exit=2).stderr
    assert "archived as openspec/changes/archive/2026-01-01-old" in folder.flow("status", "-c", "old", exit=2).stderr
    assert "Its phases are exploring, specifying" in folder.flow("check", "dates", "xyz", exit=2).stderr


@pytest.mark.slow
def test_a_repository_can_be_read_but_not_archived_where_git_is_absent(closed):
    without_git = {"PATH": "/nonexistent"}
    assert "stale    checks" in closed.flow("status", env=without_git).stdout
    assert "fresh    checks" in closed.flow("status").stdout
    assert "'git' is not installed" in closed.flow("archive", "demo", "--yes", env=without_git, exit=2).stderr


def test_a_file_with_the_longest_name_can_be_replaced(tmp_path):
    write_atomically(tmp_path / ("é" * 127), b"whole")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"whole"]


def test_a_request_with_no_quotes_is_told_so(folder):
    assert "in quotes" in folder.flow("new", "dates", "Add", "due", "dates", exit=2).stderr
