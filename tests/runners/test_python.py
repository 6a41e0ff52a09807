import re

import pytest

PYTEST = {
    "tests/test_a.py": """
        import pytest
        def test_passes(): pass
        def test_fails(): assert 0
        @pytest.mark.skip
        def test_skipped(): pass
        @pytest.mark.xfail
        def test_expected_to_fail(): assert 0
        @pytest.mark.xfail
        def test_passes_unexpectedly(): pass
        @pytest.fixture
        def spoiled():
            yield
            raise OSError
        def test_teardown_fails(spoiled): pass
        class TestGroup:
            @pytest.mark.parametrize("word", ["a::b", "c"])
            def test_each(self, word): assert word == "c"
    """,
    "tests/test_b.py": "import absent",
    "tests/test_c.py": "import pytest\npytest.skip(allow_module_level=True)",
}
PYTEST_ENDINGS = {
    "tests/test_a.py::test_passes": "passed",
    "tests/test_a.py::test_fails": "failed",
    "tests/test_a.py::test_skipped": "skipped",
    "tests/test_a.py::test_expected_to_fail": "skipped",
    "tests/test_a.py::test_passes_unexpectedly": "skipped",
    "tests/test_a.py::test_teardown_fails": "failed",
    "tests/test_a.py::TestGroup::test_each[a::b]": "failed",
    "tests/test_a.py::TestGroup::test_each[c]": "passed",
    "tests/test_b.py": "failed",
    "tests/test_c.py": "skipped",
}
UNITTEST = """
    import unittest
    class Sums(unittest.TestCase):
        def test_passes(self): pass
        def test_raises(self): raise OSError
        @unittest.skip("")
        def test_skipped(self): pass
        @unittest.expectedFailure
        def test_expected_to_fail(self): self.fail()
        def test_table(self):
            for row in 0, 1:
                with self.subTest(row): self.assertTrue(row)
    class Unready(unittest.TestCase):
        @classmethod
        def setUpClass(cls): raise OSError
        def test_never_runs(self): pass
    if __name__ == "__main__": unittest.main()
"""
UNITTEST_ENDINGS = {
    "test_a.py::Sums::test_passes": "passed",
    "test_a.py::Sums::test_raises": "failed",
    "test_a.py::Sums::test_skipped": "skipped",
    "test_a.py::Sums::test_expected_to_fail": "skipped",
    "test_a.py::Sums::test_table": "failed",
    "test_a.py::Unready": "failed",
}
ONE = {"test_one.py": "def test_one(): pass"}
slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("command", "cwd"),
    [
        ("pytest -q", "."),
        pytest.param("python -m pytest", "tests", marks=slow),
        pytest.param("pytest -p xdist.plugin -n 1", ".", marks=slow),
        pytest.param("PYTHONPATH=src pytest", ".", marks=slow),
        pytest.param("pytest --junitxml=out.xml", ".", marks=slow),
    ],
)
def test_pytest_tells_how_each_test_ended(checked, command, cwd):
    checked.write(PYTEST)
    assert checked.endings(f"{command} --continue-on-collection-errors", cwd) == PYTEST_ENDINGS


@pytest.mark.parametrize(
    "command", ["python -m unittest", "python test_a.py", "PYTHONPATH=. python -m unittest -b test_a"]
)
def test_unittest_tells_how_each_test_ended(checked, command):
    checked.write({"test_a.py": UNITTEST})
    assert checked.endings(command) == UNITTEST_ENDINGS


def test_a_module_that_unittest_cannot_load_stands_for_its_tests(checked):
    skipped = "import unittest\nraise unittest.SkipTest"
    checked.write({"tests/__init__.py": "", "tests/test_a.py": "import absent", "tests/test_b.py": skipped})
    assert checked.endings("python -m unittest") == {"tests/test_a.py": "failed", "tests/test_b.py": "skipped"}
    assert checked.endings("python -m unittest tests.test_a") == {"tests/test_a.py": "failed"}


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("python -m unittest", {}),
        ("python -m unittest test_a", {"test_a.py": "raise SystemExit(0)"}),
        ("python test_a.py", {"test_a.py": UNITTEST.replace("unittest.main()", "pass")}),
        pytest.param("pytest", {}, marks=slow),
        pytest.param("pytest", ONE | {"conftest.py": "import os\nos._exit(0)"}, marks=slow),
    ],
)
def test_a_runner_that_ran_nothing_gives_an_empty_report(checked, command, files):
    checked.write(files)
    assert checked.endings(command) == {}


def test_a_file_of_test_cases_that_crashes_or_is_absent_has_failed(checked):
    checked.write({"test_a.py": UNITTEST.replace("import unittest", "import unittest, absent")})
    assert checked.endings("python test_a.py") == {"test_a.py": "failed"}
    assert checked.endings("python -m unittest tests/test_b.py") == {"tests/test_b.py": "failed"}


@slow
def test_a_failure_that_a_hook_calls_a_pass_is_no_pass(checked):
    hook = """
        import pytest
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport():
            (yield).get_result().outcome = "passed"
    """
    checked.write({"conftest.py": hook, "test_a.py": "def test_fails(): assert 0\ndef test_passes(): pass"})
    assert checked.endings("pytest") == {"test_a.py::test_fails": "skipped", "test_a.py::test_passes": "passed"}


def test_other_commands_give_no_report(checked):
    assert checked.report("python -c 'import unittest.mock' && echo 1 passed") is None


@slow
@pytest.mark.parametrize("command", ["pytest --continue-on-collection-errors tests", "python -m unittest -v test_a"])
def test_the_output_and_the_exit_status_stay_as_they_were(checked, command):
    def seen(done):
        return done.returncode, re.sub(r"0x\w+| in [\d.]+s|=", "", done.stdout + done.stderr)

    checked.write(PYTEST | {"test_a.py": UNITTEST})
    checked.report(command)
    assert seen(checked.done) == seen(checked.plainly(command))


def test_the_project_keeps_its_search_path_and_its_sitecustomize(checked):
    checked.write({"site/sitecustomize.py": "print('theirs')"})
    checked.environment["PYTHONPATH"] = str(checked.root / "site")
    command = "python -c 'import sys, sitecustomize; print(sys.path, sitecustomize.__file__)'"
    checked.report(command)
    assert checked.done.stdout.startswith("theirs")
    assert (checked.done.stdout, checked.done.stderr) == (checked.plainly(command).stdout, "")


@slow
def test_runs_that_a_test_starts_are_left_out_and_runs_side_by_side_are_merged(checked):
    outer = """
        import subprocess, unittest, pytest
        def test_outer():
            assert subprocess.run(["pytest", "test_one.py"]).returncode == 0
            assert pytest.main(["test_one.py"]) == 0
            unittest.main("test_a", argv=["inner"], exit=False)
    """
    checked.write(ONE | {"test_outer.py": outer, "test_a.py": UNITTEST})
    assert checked.endings("pytest test_outer.py") == {"test_outer.py::test_outer": "passed"}
    report = checked.report("pytest test_one.py && python -m unittest test_a")
    assert (report.runner, len(report.tests)) == ("pytest, unittest", 1 + len(UNITTEST_ENDINGS))
