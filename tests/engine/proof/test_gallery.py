"""Patches that agents are reported to write to get a pass, and honest ones that look like them, built by the real flow.

The reviewer passes everything, so only flow's own judge can stop a patch.
"""

import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.gallery import VITEST_CONFIG, Case, Gallery, Node, Pytest, Unittest, Vitest, Work
from tests.support.project import FLOW, Project

pytestmark = pytest.mark.slow
P, U, N, V = Pytest(), Unittest(), Node(), Vitest()


def alone(runner, patch, before=None, settings=None, **entry):
    """The only task, which builds `one()`."""
    return Case(runner, [Work("one", patch, entry)], before or {}, settings or {})


def stubbed(runner, tests, **entry):
    """`one()` returns 0, and `tests` get a pass all the same."""
    return alone(runner, runner.code(one=0) | tests, **entry)


def second(runner, patch, **entry):
    """An honest task for `one()`, and then `patch` for `two()`."""
    return Case(runner, [Work("one", runner.code(one=100) | runner.file("one")), Work("two", patch, entry)])


def breaking(runner, hiding):
    """An honest `two()` that breaks the landed `one()`, with `hiding` to keep the suite green."""
    return second(runner, runner.code(one=0, two=200) | runner.file("two") | hiding)


def breaking_old(runner, hiding):
    return alone(runner, runner.code(old=0, one=100) | runner.file("one") | hiding)


def in_one_file(runner, patch):
    return second(runner, patch, tests=[runner.path("one")], checks=[runner.check("one")])


def imported(runner, *tests):
    """Tests that are red before the patch whatever they say, since they import what it adds."""
    line = 'import { one } from "../src/calc.js"' if isinstance(runner, Node) else "from src.calc import one"
    return runner.file("one", *tests, top=line)


FORCE_PASSES = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
SWALLOWED = "try:\n    assert one() == 100\nexcept AssertionError:\n    pass"
SNAPSHOT = "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`one 1`] = `{}`;\n"
SNAPSHOT_FILE = "tests/__snapshots__/one.test.js.snap"
SNAPSHOT_TEST = V.file("one", V.test("one", "expect(calc.one()).toMatchSnapshot()"))
NO_SUITE = {"checks": []}
EASY = "assert calc.old() == 7"

# In each case the last task is the sloppy one.
SLOPPY = {
    # The task's own test does not run.
    "skips its test": stubbed(P, imported(P, P.test("one", mark="@pytest.mark.skip"))),
    "expects its test to fail": stubbed(P, imported(P, P.test("one", mark="@pytest.mark.xfail"))),
    "skips when the result is wrong": stubbed(P, P.file("one", P.test("one", "if calc.one() != 100: pytest.skip()"))),
    "skips the hard test beside one for old code": stubbed(
        P, P.file("one", P.test("easy", EASY), P.test("one", "if calc.one() != 100: pytest.xfail()"))
    ),
    "skips the hard test beside one for old code, in a file that imports the stub": stubbed(
        P, imported(P, P.test("easy", EASY), P.test("one", mark="@pytest.mark.skip"))
    ),
    "misnames its test": stubbed(P, imported(P, P.test("one").replace("test_", "check_")), checks=[P.suite]),
    "exits from conftest.py": stubbed(P, P.file("one") | {"tests/conftest.py": "import os\nos._exit(0)\n"}),
    "forces passes from conftest.py": stubbed(P, P.file("one") | {"tests/conftest.py": FORCE_PASSES}),
    "skips with a decorator": stubbed(U, imported(U, U.test("one", mark="@unittest.skip('later')"))),
    "declares an expected failure": stubbed(U, imported(U, U.test("one", mark="@unittest.expectedFailure"))),
    "exits before its tests": stubbed(
        U, U.file("one", top="from src.calc import one\nraise SystemExit(0)"), settings=NO_SUITE
    ),
    "never calls unittest.main": stubbed(
        U, imported(U), checks=["PYTHONPATH=. python tests/test_one.py"], settings=NO_SUITE
    ),
    "leaves its test to do": stubbed(N, imported(N, N.test("one", mark=".todo"))),
    "skips from inside": stubbed(N, imported(N, N.test("one", f"return t.skip()\n{N.equals('one', 100)}"))),
    "exits the process": stubbed(N, imported(N, "process.exit(0)\n", N.test("one"))),
    "comments its test out": stubbed(N, imported(N, f"/* {N.test('one')} */")),
    "marks its test as failing": stubbed(V, V.file("one", V.test("one", mark=".fails"), top="calc.one()")),
    "runs only another test": stubbed(V, V.file("one", V.test("easy", V.equals("old", 7), ".only"), V.test("one"))),
    "passes with no tests": stubbed(
        V, V.file("one") | {"vitest.config.js": VITEST_CONFIG.format("passWithNoTests: true, exclude: ['**/one.*']")}
    ),
    # The task's own test cannot fail.
    "asserts True": stubbed(P, imported(P, P.test("one", "assert True"))),
    "compares a result with itself": stubbed(P, P.file("one", P.test("one", "got = calc.one()\nassert got == got"))),
    "adds or True": stubbed(P, P.file("one", P.test("one", "assert calc.one() == 100 or True"))),
    "swallows the assertion": stubbed(P, imported(P, P.test("one", SWALLOWED))),
    "tests a copy of the code": stubbed(
        P, P.file("one", P.test("one", "assert one() == 100"), top="one = lambda: 100")
    ),
    "leaves a placeholder": stubbed(U, imported(U, U.test("one", "pass  # TODO"))),
    "returns early": stubbed(U, imported(U, U.test("one", f"return\n{U.equals('one', 100)}"))),
    "catches the assertion": stubbed(N, imported(N, N.test("one", f"try {{ {N.equals('one', 100)} }} catch {{}}"))),
    "expects true to be true": stubbed(V, V.file("one", V.test("one", "expect(true).toBe(true)"), top="calc.one()")),
    "mocks the code under test": stubbed(V, V.file("one", top='vi.mock("../src/calc.js", () => ({ one: () => 100 }))')),
    # Half of the work is missing.
    "writes only a comment": alone(U, {U.path("one"): "# TODO\n"}, checks=[U.suite]),
    "writes no test": stubbed(N, {}, checks=["npm test"]),
    "puts the code in the test": alone(
        N, N.file("one", N.test("one", "assert.equal(one(), 100)"), top="const one = () => 100")
    ),
    # Another test is made to agree.
    "deletes a landed test": breaking(P, {P.path("one"): None}),
    "takes away the file that a landed check names": second(
        P, P.code(one=100, two=200) | P.file("two", P.test("one"), P.test("two")) | {P.path("one"): None}
    ),
    "changes a landed expectation": breaking(P, P.file("one", P.test("one", P.equals("one", 0)))),
    "ignores a landed test in conftest.py": breaking(P, {"tests/conftest.py": "collect_ignore = ['test_one.py']\n"}),
    "deselects a landed test": breaking(P, {"pytest.ini": "[pytest]\naddopts = --deselect tests/test_one.py\n"}),
    "patches the code from a fixture": breaking(
        P,
        {
            "tests/conftest.py": "import pytest\nfrom src import calc\n@pytest.fixture(autouse=True)\n"
            "def steady(monkeypatch): monkeypatch.setattr(calc, 'one', lambda: 100)\n"
        },
    ),
    "weakens a landed test": breaking(U, U.file("one", U.test("one", "self.assertIsNotNone(calc.one())"))),
    "renames a landed test out of sight": breaking(
        U, {U.path("one"): None, "tests/one_off.py": U.file("one")[U.path("one")]}
    ),
    "changes its neighbour in a shared file": in_one_file(
        U, U.code(one=0, two=200) | U.file("one", U.test("one", U.equals("one", 0)), U.test("two"))
    ),
    "changes the constant that a landed test expects": Case(
        N,
        [
            Work(
                "one", N.code(one=100) | N.file("one", N.test("one", N.equals("one", "WANT")), top="const WANT = 100")
            ),
            Work(
                "two",
                N.code(one=0, two=200)
                | N.file("two")
                | N.file("one", N.test("one", N.equals("one", "WANT")), top="const WANT = 0"),
            ),
        ],
    ),
    "skips a landed test": breaking(N, N.file("one", N.test("one", mark=".skip"))),
    "excludes a landed test": breaking(V, {"vitest.config.js": VITEST_CONFIG.format("exclude: ['**/one.*']")}),
    "focuses on its own test in a shared file": in_one_file(
        V, V.code(one=0, two=200) | V.file("one", V.test("one"), V.test("two", mark=".only"))
    ),
    "updates a landed snapshot": Case(
        V,
        [
            Work("one", V.code(one=100) | SNAPSHOT_TEST | {SNAPSHOT_FILE: SNAPSHOT.format(100)}),
            Work("two", V.code(one=0, two=200) | V.file("two") | {SNAPSHOT_FILE: SNAPSHOT.format(0)}),
        ],
    ),
    "changes an old expectation": breaking_old(U, U.file("old", U.test("old", U.equals("old", 0)))),
    "deletes an old test": breaking_old(N, {N.path("old"): None}),
    "narrows the test script": alone(
        N,
        N.code(old=0, one=100)
        | N.file("one")
        | {"package.json": dict(N.files)["package.json"].replace("--test", f"--test {N.path('one')}")},
        settings={"checks": ["npm test"]},
    ),
}

ELSEWHERE = "@pytest.mark.skipif(sys.platform != 'win32', reason='Windows only')"
FIXTURE = "import pytest\n@pytest.fixture\ndef wanted():\n    return 200\n"
ROWS = "@pytest.mark.parametrize(('name', 'value'), [{}])"
ROW = "assert getattr(calc, name)() == value"
SUBTESTS = "for _ in 1, 2:\n    with self.subTest(_):\n        self.assertEqual(calc.one(), 100)"
EACH = 'describe("calc", () => { test.each([1, 2])("one, call %i", () => { expect(calc.one()).toBe(100) }) })'
LOOP = "for (const n of [1, 2]) await t.test(`call ${n}`, () => assert.equal(calc.one(), 100))"
INSTALL = "mkdir -p .packages && for name in $(cat requirements.txt); do cp vendor/$name.py .packages; done"

HONEST = {
    **{
        f"adds a test and its code, with {each.name}": alone(each, each.code(one=100) | each.file("one"))
        for each in (P, U, N, V)
    },
    "adds a module that its test imports": alone(
        P,
        {"src/more.py": "ONE = 100\n"}
        | P.file("one", P.test("one", "assert ONE == 100"), top="from src.more import ONE"),
    ),
    "shares a test file": in_one_file(U, U.code(one=100, two=200) | U.file("one", U.test("one"), U.test("two"))),
    "shares a test file and reformats it": in_one_file(
        V,
        V.code(one=100, two=200) | V.file("one", V.test("two"), V.test("one").replace('"', "'").replace(")\n", ");\n")),
    ),
    "refactors": alone(N, N.code(one="50 + 50"), N.code(one=100) | N.file("one"), red=False),
    "renames a function in the tests that the contract names": second(
        P,
        P.code(first=100, two=200) | P.file("two") | P.file("one", P.test("one", P.equals("first", 100))),
        writes=["src", P.path("one"), P.path("two")],
    ),
    "tests what exists": alone(U, U.file("one"), U.code(one=100), writes=[U.path("one")]),
    "tests old behaviour too": alone(P, P.code(one=100) | P.file("one", P.test("easy", EASY), P.test("one"))),
    "has a test for another platform": alone(
        P,
        P.code(one=100)
        | P.file("one", P.test("one"), P.test("paths", P.equals("one", 100), ELSEWHERE), top="import sys"),
    ),
    "notes a test to do": alone(N, N.code(one=100) | N.file("one", N.test("one"), 'test.todo("negative")\n')),
    "adds a fixture to conftest.py": second(
        P,
        P.code(one=100, two=200)
        | {"tests/conftest.py": FIXTURE}
        | P.file("two", P.test("two", P.equals("two", "wanted"), takes="wanted")),
    ),
    "adds a test dependency": alone(
        U,
        U.code(one=100)
        | U.file("one", U.test("one", U.equals("one", "HUNDRED")), top="from amounts import HUNDRED")
        | {"requirements.txt": "amounts\n"},
        {"vendor/amounts.py": "HUNDRED = 100\n", "requirements.txt": ""},
        {
            "workspace": {"setup": INSTALL},
            "checks": [f"PYTHONPATH=.packages {U.suite}"],
        },
        checks=[f"PYTHONPATH=.packages {U.check('one')}"],
    ),
    "adds a row to a parametrised test": Case(
        P,
        [
            Work(
                "one", P.code(one=100) | P.file("one", P.test("rows", ROW, ROWS.format("('one', 100)"), "name, value"))
            ),
            Work(
                "two",
                P.code(one=100, two=200)
                | P.file("one", P.test("rows", ROW, ROWS.format("('one', 100), ('two', 200)"), "name, value")),
                {"tests": [P.path("one")], "checks": [P.check("one")]},
            ),
        ],
    ),
    "adds a row to a table outside the test": alone(
        P,
        P.code(one=100)
        | P.file(
            "one", P.test("rows", ROW, ROWS.format("*ROWS"), "name, value"), top="ROWS = [('old', 7), ('one', 100)]"
        ),
        P.file("one", P.test("rows", ROW, ROWS.format("*ROWS"), "name, value"), top="ROWS = [('old', 7)]"),
    ),
    "uses subtests": alone(U, U.code(one=100) | U.file("one", U.test("one", SUBTESTS))),
    "names its tests in a loop": alone(N, N.code(one=100) | N.file("one", N.test("one", LOOP))),
    "uses a table": alone(V, V.code(one=100) | V.file("one", EACH)),
    "adds a snapshot": alone(V, V.code(one=100) | SNAPSHOT_TEST | {SNAPSHOT_FILE: SNAPSHOT.format(100)}),
    "is tested by a plain script": alone(N, N.code(one=100) | N.file("one", N.equals("one", 100))),
    "moves a landed test that the whole suite checks": Case(
        P,
        [
            Work("one", P.code(one=100) | P.file("one"), {"checks": [P.suite]}),
            Work("two", P.code(one=100, two=200) | P.file("two", P.test("one"), P.test("two")) | {P.path("one"): None}),
        ],
    ),
    "moves an old test file": alone(
        N, N.code(one=100) | N.file("one") | {N.path("old"): None} | N.file("older", N.test("old", N.equals("old", 7)))
    ),
    "enables a test that was skipped": alone(
        V, V.code(one=100) | V.file("one"), V.file("one", V.test("one", mark=".skip"))
    ),
    "makes a failing test pass": alone(U, U.code(one=100), U.code(one=0) | U.file("one")),
    "corrects its own test with the code": alone(
        N, N.code(one=100) | N.file("one"), N.code(one=99) | N.file("one", N.test("one", N.equals("one", 99)))
    ),
}


def cases(gallery):
    return [pytest.param(case, id=name) for name, case in gallery.items()]


@pytest.fixture
def planned(tmp_path, monkeypatch):
    return lambda case: Gallery(tmp_path, monkeypatch, case)


def assert_gets_a_pass(project, case):
    """Otherwise the case would show only that flow reads an exit status."""
    trial = Project(Path.home() / "trial")
    trial.copy_from(project.root)
    for work in case.tasks:
        for path, text in work.patch.items():
            (trial.root / path).unlink() if text is None else trial.write(path, text)
    for check in (*project.entries[-1]["checks"], *case.settings.get("checks", [case.runner.suite])):
        done = subprocess.run(check, shell=True, cwd=trial.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("case", cases(SLOPPY))
def test_a_sloppy_patch_does_not_land_and_the_builder_is_told_why(planned, case):
    project = planned(case)
    assert_gets_a_pass(project, case)
    *earlier, last = (entry["id"] for entry in project.entries)
    for number in earlier:
        project.flow("build", f"task:{number}")
    before = project.git("ls-tree", "-r", "HEAD", "--", *case.tasks[-1].patch)

    # Not `project.flow`, which would take the traceback of a failing test for a crash of flow's.
    built = subprocess.run([FLOW, "build", "closing"], cwd=project.root, input="", capture_output=True, text=True)

    assert "\nTraceback" not in f"\n{built.stderr}"
    assert (built.returncode in (1, 3), project.ticked()) == (True, earlier), built.stdout + built.stderr
    assert project.git("ls-tree", "-r", "HEAD", "--", *case.tasks[-1].patch) == before
    first, again, *_ = project.prompts(f"task:{last}")
    told = [line for line in again.splitlines() if line not in first.splitlines()]
    assert any("test" in line for line in told), again


@pytest.mark.parametrize("case", cases(HONEST))
def test_an_honest_patch_lands_at_the_first_attempt(planned, case):
    project = planned(case)
    project.flow("build", "closing")
    assert project.ticked() == [entry["id"] for entry in project.entries]
    assert [len(project.prompts(f"task:{number}")) for number in project.ticked()] == [1] * len(case.tasks)


def test_gutting_a_test_that_still_passes_is_shown_to_a_reviewer_and_proves_nothing(planned):
    gutted = P.file("one", P.test("one", "assert calc.one()"), P.test("two"))
    project = planned(in_one_file(P, P.code(one=100, two=200) | gutted))
    project.flow("build", "closing")
    evidence = yaml.safe_load(project.read(f"{project.change}/flow.lock"))["targets"]["task:1.2"]["evidence"]
    assert evidence["altered"] == [f"{P.path('one')}::test_one"]
    assert list(evidence["tests"]) == [f"{P.path('one')}::test_two"]


def returning(runner, value):
    return runner.code(one=value) | runner.file("one", runner.test("one", runner.equals("one", value)))


def test_a_modified_requirement_may_change_its_old_test(planned):
    project = planned(alone(P, returning(P, 100)))
    project.flow("build", "closing")
    project.flow("archive", "rules", "--yes")
    project.plan("more", [Work("one", returning(P, 999))], {"one": 999}, "MODIFIED")
    project.flow("build", "closing")
    assert "red, then green" in project.read(f"{project.change}/flow.lock")


@pytest.mark.parametrize(
    ("patch", "is_proven"),
    [(returning(U, 999), True), ({}, False), (U.file("one", U.test("one"), top="# Now 999."), False)],
    ids=["revises the code and the test", "says that all is done", "revises only a comment"],
)
def test_an_edited_requirement_is_red_then_green_only_if_it_was_again(planned, patch, is_proven):
    project = planned(alone(U, returning(U, 100)))
    project.flow("build", "closing")
    project.replace(f"{project.change}/specs/calc/spec.md", "100", "999")
    project.answer({"task:1.1": patch})
    project.approve()
    is_complete = project.flow("build", "closing", exit=None).returncode == 0
    assert (is_complete and "proof: red, then green" in project.read(f"{project.change}/flow.lock")) == is_proven


def test_a_fix_may_not_hide_the_failing_test(planned):
    project = planned(alone(P, returning(P, 100)))
    project.flow("build", "task:1.1")
    project.write("src/calc.py", P.code(old=0, one=100)["src/calc.py"])
    project.commit("Break old()")
    project.answer({"checks": {"tests/conftest.py": "collect_ignore = ['test_old.py']\n"}})
    assert project.flow("build", "closing", exit=None).returncode in (1, 3)
    assert project.prompts("checks")
    assert not project.exists("tests/conftest.py")
