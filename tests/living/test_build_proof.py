"""`flow build proof`, on a project whose checks are shell scripts."""

import json

import pytest

from dodo_flow.base.commands import Check
from dodo_flow.graph.living.recording import in_locks, proof_for
from dodo_flow.graph.living.specs import LivingSpecs
from dodo_flow.graph.project import Project
from tests.ops.watch.conftest import Watch

MAIN = "openspec/specs/calc/spec.md"
PURPOSE = "The constants that people who use the calculator rely on every day."
FINDS = """
    def lead(name, **sloppy):
        test = f"tests/{name}.sh"
        return {"requirement": name, "files": [f"calc/{name}.sh"], "tests": [test], "checks": [f"sh {test}"]} | sloppy

    if done := role == "proof-finder":
        print(json.dumps({"proofs": LEADS}))
"""


def statuses(project):
    specs = LivingSpecs(Project.open(project.root), with_runs=False)
    return {each.name: each.status for each in specs.all()}


def finds(project, leads):
    project.script(FINDS.replace("LEADS", leads))


def reviews(project, **answer):
    project.script(f"print({json.dumps(answer)!r}); done = True")


@pytest.fixture
def unproven(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(execution={})
    blocks = ""
    for value, name in enumerate(("one", "two"), 1):
        scenario.write(f"calc/{name}.sh", f"echo {value}\n")
        scenario.write(f"tests/{name}.sh", f'test "$(sh calc/{name}.sh)" = {value}\n')
        blocks += f"### Requirement: {name}\n\n`{name}()` SHALL return {value}.\n\n"
        blocks += f"#### Scenario: Called\n\n- **WHEN** {name} is called\n- **THEN** it answers\n\n"
    scenario.write(MAIN, f"# calc\n\n## Purpose\n\n{PURPOSE}\n\n## Requirements\n\n{blocks}")
    scenario.commit("Start")
    return scenario


@pytest.fixture
def proven(unproven):
    specs = LivingSpecs(Project.open(unproven.root))
    for each in specs.all():
        test, code = f"tests/{each.name}.sh", f"calc/{each.name}.sh"
        proof = proof_for(specs.tree, each.block, "checks", [Check(f"sh {test}")], tests=[test], files=[code])
        for path, rewrite in in_locks({("calc", each.name): proof}).items():
            unproven.write(path, rewrite(unproven.read(path).encode() if unproven.exists(path) else None))
    unproven.commit("Prove")
    return unproven


def test_found_tests_count_once_approved_and_seen_to_need_the_code(unproven, tmp_path):
    ran = tmp_path / "ran"
    finds(unproven, f"[lead('one', checks=['touch {ran} && sh tests/one.sh']), lead('two', files=['calc/one.sh'])]")
    assert "Calls: at least 1" in unproven.flow("build", "proof", "-n").output
    assert unproven.calls() == []
    assert "flow approve proof" in unproven.flow("build", "proof", exit=3).output
    unproven.flow("approve", "proof", "--yes", env={"FLOW_ROLE": "proof-finder"}, exit=2)
    unproven.flow("build", "proof", exit=3)
    assert not ran.exists()
    assert f"$ touch {ran} && sh tests/one.sh" in unproven.flow("approve", "proof", "--yes").output
    assert "its checks pass with calc/one.sh knocked out too" in unproven.flow("build", "proof").output
    assert statuses(unproven) == {"one": "fresh", "two": "missing"}
    assert "Calls: at least 0" in unproven.flow("build", "proof").output
    assert unproven.calls() == ["spec:calc"]


@pytest.mark.slow
def test_an_invented_test_goes_back_and_costs_no_other_proof(unproven):
    finds(unproven, "[lead('one'), lead('two', tests=['tests/three.sh'])]")
    assert "tests/three.sh does not exist" in unproven.flow("build", "proof", "--afk").output
    assert "tests/three.sh does not exist" in unproven.last_prompt("spec:calc")
    assert statuses(unproven) == {"one": "fresh", "two": "missing"}
    finds(unproven, "[lead('two')]")
    unproven.flow("build", "proof", "--afk", "-B")
    assert statuses(unproven) == {"one": "fresh", "two": "fresh"}


@pytest.mark.slow
def test_one_reviewer_is_asked_once_about_altered_tests(proven):
    proven.replace("tests/one.sh", "= 1", "-eq 1")
    proven.replace("tests/two.sh", "= 2", "-gt 0")
    reviews(proven, verdict="fail", findings=["IMPORTANT tests/two.sh:1: any number passes"], proven=["one"])
    for _ in range(2):
        assert "any number passes" in proven.flow("build", "proof", exit=1).output
    assert proven.calls() == ["spec:calc"]
    assert '-test "$(sh calc/two.sh)" = 2' in proven.last_prompt("spec:calc")
    assert statuses(proven) == {"one": "fresh", "two": "stale"}
    proven.replace("tests/two.sh", "-gt 0", "-eq 2")
    reviews(proven, verdict="pass")
    proven.flow("build", "proof")
    assert statuses(proven) == {"one": "fresh", "two": "fresh"}


@pytest.mark.slow
def test_a_lost_proof_comes_back_from_the_archive_with_no_call(closed):
    closed.flow("archive", "demo", "--yes")
    (closed.root / "openspec/specs/calc/flow.lock").unlink()
    assert "Calls: at least 0" in closed.flow("build", "proof").output
    assert statuses(closed) == {"one": "fresh", "two": "fresh"}
    assert closed.calls() == []


@pytest.mark.slow
def test_a_failing_requirement_names_the_commit_and_offers_a_fix(proven):
    proven.write("calc/two.sh", "echo 3\n")
    proven.commit("Round up")
    output = proven.flow("build", "proof", exit=1).output
    assert "(Round up)" in output
    assert "flow fix" in output
    assert proven.calls() == []


@pytest.mark.slow
def test_an_edited_requirement_is_built_through_approval(proven):
    proven.script("""
        if target == "plan":
            write(CHANGE / "tasks.md", "- [ ] 1.1 Build two\\n")
            contract()
            done = True
    """)
    delta = "openspec/changes/spec-edits/specs/calc/spec.md"
    proven.replace(MAIN, "return 2", "return 20")
    proven.flow("build", "proof", exit=3)
    assert proven.calls() == ["plan"]
    assert proven.read(delta).startswith("## MODIFIED Requirements\n\n### Requirement: two\n\n`two()` SHALL return 20.")
    assert "`two()` SHALL return 2." in proven.last_prompt("plan")
    proven.replace(MAIN, "return 20", "return 22")
    proven.flow("build", "proof", exit=3)
    assert "return 22" in proven.read(delta)
    assert proven.read("calc/two.sh") == "echo 2\n"
    proven.flow("approve", "--yes")
    proven.flow("build")
    assert "warning" not in proven.flow("archive", "spec-edits", "--yes").output
    assert proven.read("calc/two.sh") == "echo 22\n"
    assert statuses(proven) == {"one": "fresh", "two": "fresh"}


@pytest.mark.slow
def test_watch_shows_an_edit_at_once_and_spends_nothing(proven):
    watch = Watch(proven, ["--settle", "0"])
    try:
        watch.expect("watching ")
        proven.replace(MAIN, "return 2", "return 20")
        assert "flow build proof" in watch.expect("stale spec:calc/two: its text was edited")
        proven.replace(MAIN, "return 20", "return 2")
        watch.expect("fresh spec:calc/two")
    finally:
        watch.stop()
    assert proven.calls() == []
