"""Checks that would have a correct agent paid until it gives up are mended, or found, by the import."""

import pytest

from dodo_flow.documents.plans.formats import read_plan
from dodo_flow.graph.project import Project
from dodo_flow.graph.targets import targets_of
from dodo_flow.graph.validators import validate
from dodo_flow.ops.import_plan import import_plan
from tests.support.plans import node, workflow


def task(name, files, command, done="", more=""):
    return (
        f"<task>\n<name>{name}</name>\n<files>{files}</files>\n"
        f"<verify><automated>{command}</automated>{more}</verify>\n<done>{done}</done>\n</task>\n"
    )


def commands(each):
    return [check.run for check in each.checks]


GREEN = task("Write the greeting", "greet.py", "make lint")


@pytest.mark.parametrize(
    ("name", "files", "command", "done"),
    [
        ("Add failing tests for the greeting", "tests/test_a.py", "pytest tests", ""),
        ("Greeting tests (RED)", "tests/test_a.py, greet.py", "pytest tests 2>&1 | tail -5 || true", ""),
        ("Wave 0 tests", "tests/test_a.py", "pytest tests", "Three tests exist and fail. The old ones pass."),
        ("Write failing tests for the green badge", "tests/test_a.py", "pytest tests", ""),
        ("Write failing tests (to pass in Task 2)", "tests/test_a.py", "pytest tests", ""),
        ("Tests", "tests/test_a.py", "! pytest tests", ""),
        ("Tests", "tests/test_a.py", "pytest tests; test $? -ne 0", ""),
        ("Tests", "tests/test_a.py", "pytest tests 2>&1 | grep -q failed && echo RED-OK", ""),
    ],
)
def test_the_tests_of_a_red_task_must_pass_in_a_later_one(name, files, command, done):
    red, green = read_plan("PLAN.md", task(name, files, command, done) + GREEN).tasks
    assert (commands(red), red.broken_until) == (["test -s tests/test_a.py"], "2")
    assert commands(green) == ["make lint", "pytest tests"]


@pytest.mark.parametrize(
    ("name", "files", "done"),
    [
        ("Fix the failing tests", "tests/test_a.py", ""),
        ("Greeting (RED, then GREEN)", "tests/test_a.py, a.py", "The tests fail first."),
        ("Update failing snapshot tests", "tests/test_a.py", ""),
        ("Write a failing test, then make it work", "tests/test_a.py, a.py", ""),
        ("Add RED metrics", "metrics.py", ""),
        ("Show failing tests on the dashboard", "dashboard.py", ""),
        ("Guard the format", "tests/test_a.py", "If the format changes, the test fails."),
        ("Cover sign-in", "tests/test_a.py", "All pass, and no tests fail."),
        ("Refuse bad input", "a.py, tests/test_a.py", "Bad input must fail."),
    ],
)
def test_a_task_whose_tests_are_to_pass_keeps_its_check(name, files, done):
    first, _ = read_plan("PLAN.md", task(name, files, "pytest tests", done) + GREEN).tasks
    assert (commands(first), first.broken_until) == (["pytest tests"], "")


@pytest.mark.parametrize(
    ("command", "moved"),
    [
        ("cd web; npm test || true", ["cd web && npm test"]),
        ("(cd web && npm test)", ["(cd web && npm test)"]),
        ("(cd web && npm test; test $? -ne 0)", []),
        ("if pytest; then exit 1; fi", []),
        ("bash -c '! pytest'", []),
    ],
)
def test_a_later_task_is_never_asked_for_a_failure(command, moved):
    plan = read_plan("PLAN.md", task("RED: tests", "tests/test_a.py", command) + GREEN)
    assert commands(plan.tasks[1]) == ["make lint", *moved]
    assert bool(plan.warnings) == (not moved)


@pytest.mark.slow
def test_red_tests_that_the_projects_checks_may_run_for_good_wait_for_a_person(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(checks=["test -f PLAN.md"])
    scenario.write("PLAN.md", task("Task 1: Add a failing test", "tests/greet.sh", "sh tests/greet.sh").encode())
    scenario.commit("Start")
    scenario.script('if target == "task:1":\n    write("tests/greet.sh", "false"); done = True')
    assert "flow accept task:1-checks" in scenario.flow("build", "-f", "PLAN.md", "--afk", exit=3).output
    assert scenario.calls() == []
    scenario.flow("accept", "task:1-checks")
    scenario.flow("build")
    assert scenario.calls() == ["task:1", "review"]


def test_red_tests_that_no_task_mends_are_warned_of():
    plan = read_plan("PLAN.md", task("Write failing tests", "tests/test_a.py", "pytest tests"))
    assert commands(plan.tasks[0]) == ["test -s tests/test_a.py"]
    assert "no task of this plan makes them pass" in plan.warnings[0]


@pytest.mark.slow
def test_a_red_task_lands_although_the_projects_own_checks_run_its_test(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(checks=["test ! -f tests/greet.sh || sh tests/greet.sh"])
    red = task("Task 1: Add a failing test", "tests/greet.sh", "sh tests/greet.sh")
    scenario.write("PLAN.md", (red + task("Task 2: Greet", "greet.txt", "test -f greet.txt")).encode())
    scenario.commit("Start")
    scenario.script("""
        if target.startswith("task:"):
            write(*{"task:1": ("tests/greet.sh", "grep -q hi greet.txt"), "task:2": ("greet.txt", "hi")}[target])
            done = True
    """)
    scenario.flow("build", "-f", "PLAN.md", "--afk")
    assert scenario.calls() == ["task:1", "task:2", "review"]


@pytest.mark.parametrize(
    ("command", "done", "more", "expected"),
    [
        ("grep -rn old_api src", "grep returns no matches.", "", "! grep -rn old_api src"),
        ("grep -rn old_api src", "No references to `old_api` remain.", "", "! grep -rn old_api src"),
        ("make && grep -E 'aa|bb' a.py", "aa and bb are gone from a.py", "", "make && ! grep -E 'aa|bb' a.py"),
        ("grep -c old a.py", "`grep -c old a.py` returns 0", "", "! grep -c old a.py"),
        ("grep -r old src  # should find nothing", "", "", "! grep -r old src"),
        ("# Must be empty\nrg old src", "", "", "! rg old src"),
        ("grep -r old src returns nothing", "", "", "! grep -r old src"),
        ("`grep -r old src` → 0 matches", "", "", "! grep -r old src"),
        ("grep -r old src && exit 1", "", "", "! grep -r old src"),
        ("grep -r old src | grep -v test", "", "Expected: no output", "! grep -r old src | grep -v test"),
        ("grep -r old src", "", "<fails_when>it prints any line</fails_when>", "! grep -r old src"),
        ("grep -q new a.py", "old is replaced with new, and no old remains", "", "grep -q new a.py"),
        ("grep -q moved a.py", "b.py no longer has moved", "", "grep -q moved a.py"),
        ("grep -q new a.py", "`grep -q new a.py` returns 0", "", "grep -q new a.py"),
        ("grep -q new a.py", "", "<fails_when>it prints nothing</fails_when>", "grep -q new a.py"),
        ("grep -q restart a.py", "It runs `rsync --delete` and `restart`", "", "grep -q restart a.py"),
        ("grep -q Blank a.py", "Blank is shown when there are no results", "", "grep -q Blank a.py"),
        ("grep -q parse a.py", "parse should fail on bad input", "", "grep -q parse a.py"),
        ("grep -q timeout a.py", "No request runs without a timeout", "", "grep -q timeout a.py"),
        ("grep -q forget a.py", "Clicking remove calls forget", "", "grep -q forget a.py"),
        ("grep -q old a.py", "Remove the old helper", "", "! grep -q old a.py"),
        ("! grep -q old a.py", "No old remains", "", "! grep -q old a.py"),
    ],
)
def test_a_search_that_is_meant_to_find_nothing_passes_when_it_does(command, done, more, expected):
    plan = read_plan("PLAN.md", task("Tidy", "a.py, src/", command, done, more))
    assert commands(plan.tasks[0]) == [expected]
    assert any("meant to find nothing" in note for note in plan.notes) == (expected != command)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("<item>test -f a.py</item><item>grep -q '<b>x</b>' a.py</item>", ["test -f a.py", "grep -q '<b>x</b>' a.py"]),
        ("<command>make a</command>\n<expected>It's fine</expected>", ["make a"]),
        ("- make a\n- `make b` passes", ["make a", "make b"]),
        ("make a (should exit 0)", ["make a"]),
        ("Run: make a\n<!-- It's quick. -->", ["make a"]),
        ("pytest -k passes", ["pytest -k passes"]),
        ("make a # it's quick", ["make a"]),
        ("go test ./... && npm run dev:check", ["go test ./... && npm run dev:check"]),
        ("for f in a b; do\n  test -f $f || exit 1\ndone", ["set -e\nfor f in a b; do\n  test -f $f || exit 1\ndone"]),
    ],
)
def test_markup_and_remarks_around_a_command_are_taken_off(written, expected):
    assert commands(read_plan("PLAN.md", task("Build", "a.py", written)).tasks[0]) == expected


@pytest.mark.parametrize(
    ("written", "why"),
    [
        ("grep -q 'a a.py", "cannot parse"),
        ("test -f a.py &&", "cannot parse"),
        ("[[ -f a.py ]] && (make", "cannot parse"),
        ("Verify that the page loads", "sentence"),
        ("pytest <test-file> -q", "placeholder"),
        ("cd web && npm run dev", "never ends"),
        ("npx jest --watch", "never ends"),
        ("echo not yet && exit 1", "always fails"),
        ("cd absent && make", "no task writes that"),
        ("sh scripts/absent.sh", "no task writes that"),
    ],
)
def test_a_check_that_cannot_be_mended_becomes_text(folder, written, why):
    result = import_plan(Project.open(folder.root), folder.write("PLAN.md", task("Build", "a.py", written).encode()))
    assert not result.plan.tasks[0].checks
    assert why in result.warnings[0]
    assert written.removesuffix("]") in result.change.items[0].text


def test_a_program_that_is_not_installed_is_named(folder):
    text = task("Build", "a.py", "CI=1 absent-runner a.py") + task("Test", "b.py", "for f in b.py; do sh $f; done")
    warnings = import_plan(Project.open(folder.root), folder.write("PLAN.md", text.encode())).warnings
    assert [each.split("`")[1] for each in warnings if "PATH" in each] == ["absent-runner"]


def test_a_check_gets_the_files_that_it_asks_for(folder):
    folder.write("README.md", "Shop\n")
    text = (
        task("One", "a.py", "pytest tests/test_b.py\ngrep -q Shop README.md")
        + task("Two", "tests/test_b.py, b.py", "grep -q Usage README.md && test -f NOTES.md")
    ).encode()
    first, second = import_plan(Project.open(folder.root), folder.write("PLAN.md", text)).change.tasks
    assert (commands(first), first.writes) == (["grep -q Shop README.md"], ("a.py",))
    assert commands(second)[-1] == "pytest tests/test_b.py"
    assert second.writes == ("tests/test_b.py", "b.py", "README.md", "NOTES.md")


def test_a_contract_that_an_agent_writes_may_not_have_an_unparsable_check(folder):
    drawing = folder.write("workflow.json", workflow(node("a", "test -f 'a")).encode())
    change = import_plan(Project.open(folder.root), drawing).change
    (finding,) = validate(change, targets_of(change)["contract"], strict=True)
    assert (finding.level, "cannot parse" in finding.message) == ("ERROR", True)


def test_a_drawing_keeps_a_command_that_the_shell_cannot_parse_and_is_not_approved(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure()
    scenario.write("workflow.json", workflow(node("a", "test -f 'a")).encode())
    scenario.commit("Start")
    said = scenario.flow("build", "-f", "workflow.json", "--afk", exit=1).output
    assert "Warning: a check of task 'a' cannot pass" in said
    assert "the shell cannot parse a check of task 'a'" in said
    assert scenario.calls() == []
