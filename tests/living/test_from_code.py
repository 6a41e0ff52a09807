"""`flow new --from-code` and `--from-diff`."""

import pytest
import yaml

from dodo_flow.graph.living.specs import LivingSpecs
from dodo_flow.graph.project import Project
from dodo_flow.runners.gutting import gutted
from tests.living.old_code import RUN, describe, old_project
from tests.support.sflow import CHANGE, LOCK


def approved(scenario, sloppiness=""):
    describe(old_project(scenario), sloppiness)
    scenario.flow("new", "demo", "--from-code", "calc.py", "tests")
    scenario.flow("build", exit=3)
    return scenario.flow("approve", "demo", "--yes").output


@pytest.mark.slow
def test_old_code_is_proven_by_its_tests_and_by_new_ones(scenario):
    shown = approved(scenario)
    assert "tests/test_calc.py::test_one must pass, and must not with calc.py knocked out" in shown
    assert f"$ {RUN} tests/test_calc.py" in shown
    scenario.flow("build")
    assert scenario.calls() == ["proposal", "specs", "plan", "task:2.1", "review"]
    receipts = yaml.safe_load(scenario.read(LOCK))["targets"]
    for task, test in {"1.1": "tests/test_calc.py::test_one", "2.1": "tests/test_two.py::test_two"}.items():
        receipt = receipts[f"task:{task}"]
        assert receipt["proof"] == "knocked out"
        assert receipt["files"] == ["calc.py", test.partition("::")[0]]
        assert list(receipt["evidence"]["tests"]) == [test]
        assert receipt["evidence"]["tests"][test]
    scenario.flow("archive", "demo", "--yes")
    for each in LivingSpecs(Project.open(scenario.root)).all():
        assert (each.status, each.proof.how, each.proof.files) == ("fresh", "knocked out", ["calc.py"])
        assert [test.partition("::")[2] for test in each.proof.tests] == [f"test_{each.name}"]
    assert "`two()` SHALL return 2" in scenario.read("openspec/specs/calc/spec.md")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sloppiness", "why"),
    [
        ("test_one = 'tests/test_calc.py::test_import'", "test_import passes with calc.py knocked out too"),
        ("test_one = 'tests/test_calc.py::test_skipped'", "test_skipped was skipped"),
        ("check = 'test -f calc.py'", "its checks pass with calc.py knocked out too"),
        ("test_one = 'tests/test_calc.py::test_import'; check += ' -k one'", "did not run"),
    ],
)
def test_a_found_proof_that_shows_nothing_does_not_count(scenario, sloppiness, why):
    approved(scenario, sloppiness)
    output = scenario.flow("build", "task:1.1", exit=1).output
    assert why in output
    assert "flow revise plan" in output
    assert scenario.statuses()["task:1.1"] == "missing"


@pytest.mark.slow
def test_invented_tests_and_idle_checks_go_back_before_a_person_is_asked(scenario):
    sloppiness = "test_one, check = (test_one + '_more', check + ' || true') if attempt == 1 else (test_one, check)"
    approved(scenario, sloppiness)
    assert scenario.calls() == ["proposal", "specs", "plan", "plan"]
    assert "has no test 'test_one_more'" in scenario.last_prompt("plan")
    assert "|| true` cannot fail" in scenario.last_prompt("plan")


@pytest.mark.slow
def test_a_new_test_must_need_the_code(scenario):
    approved(scenario, "new_test = new_test.replace('calc.two() == 2', 'calc.two') if attempt == 1 else new_test")
    assert "pass with calc.py knocked out too" in scenario.flow("build", "task:2.1").output
    assert "calc.two() == 2" in scenario.read("tests/test_two.py")


@pytest.mark.slow
def test_a_reviewer_who_says_no_sends_the_plan_back(scenario):
    approved(scenario, "verdict = {'verdict': 'fail', 'findings': ['IMPORTANT no test calls one twice']}")
    assert scenario.flow("build", exit=None).returncode in (1, 3)
    assert "no test calls one twice" in scenario.last_prompt("plan")
    scenario.flow("archive", "demo", "--yes", exit=1)


def test_a_diff_is_kept_with_the_request(scenario):
    old_project(scenario).flow("new", "demo", "--from-diff", "HEAD~1..HEAD", "Only the constants.")
    assert "- `calc.py`\n- `tests/test_calc.py`\n\nOnly the constants." in scenario.read(f"{CHANGE}/request.md")
    assert "+    return 2" in scenario.read(f"{CHANGE}/source/changes.diff")


def test_bad_sources_start_nothing(scenario):
    old_project(scenario).write("draft.py", "")
    for arguments, why in {
        ("--from-code", "nothing.py"): "does not exist",
        ("--from-code", "calc.py", "draft.py"): "draft.py is not committed",
        ("--from-code", ".."): "outside the project",
        ("--from-diff", "nowhere..HEAD"): "names no commit",
        ("--from-diff", "HEAD"): "There is no code",
        ("--from-diff", "HEAD~1", "--from-code", "calc.py"): "do not go together",
    }.items():
        assert why in scenario.flow("new", "demo", *arguments, exit=2).output
    assert not scenario.exists(CHANGE)


def test_knocked_out_python_loads_and_does_nothing():
    source = b"__all__ = ['Cart']\nLIMIT: int = 3\nclass Cart:\n    def total(self):\n        return 1\n"
    names = {}
    exec(gutted("cart.py", source), names)
    assert names["LIMIT"] != 3
    assert names["__all__"] == ["Cart"]
    with pytest.raises(NotImplementedError):
        names["Cart"]().total()
    assert gutted("cart.js", b"export const limit = 3") == b""
