import pytest

TESTS = """
    import pytest
    class TestSums:
        def test_passes(self): pass
    def test_fails(): assert 0
    @pytest.mark.xfail
    def test_expected_to_fail(): assert 0
"""
ENDINGS = {
    "tests/test_a.py::TestSums::test_passes": "passed",
    "tests/test_a.py::test_fails": "failed",
    "tests/test_a.py::test_expected_to_fail": "skipped",
}
UNPROBED = "python -I -m pytest"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "junit"), [(f"{UNPROBED} --junitxml='out/a b.xml'", None), (f"{UNPROBED} --junitxml=out/a", "out/*")]
)
def test_a_named_file_is_read_each_time_that_the_run_writes_it(checked, command, junit):
    checked.write({"tests/test_a.py": TESTS})
    assert checked.endings(command, junit=junit) == ENDINGS
    assert checked.endings(command, junit=junit) == ENDINGS
    assert checked.report(f"true || {command}", junit=junit) is None


@pytest.mark.parametrize("text", ["<project/>", "<testsuite><testcase", ""])
def test_a_file_that_is_not_junit_gives_no_report(checked, text):
    checked.write({"text": text})
    assert checked.report("cp text out.xml") is None
