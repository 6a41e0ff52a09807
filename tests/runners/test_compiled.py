import re

import pytest

pytestmark = pytest.mark.slow
GO = {
    "go.mod": "module example.com/sums\ngo 1.20\n",
    "inner/a_test.go": """
        package inner
        import ("fmt"; "testing")
        func TestPasses(t *testing.T) { t.Log("unseen"); fmt.Println("printed") }
        func TestSkipped(t *testing.T) { t.Skip("why") }
        func TestTable(t *testing.T) {
            t.Run("good row", func(t *testing.T) {})
            t.Run("bad", func(t *testing.T) { t.Error("wrong\\nsum") })
        }
    """,
}
GO_ENDINGS = {
    "inner/a_test.go::TestPasses": "passed",
    "inner/a_test.go::TestSkipped": "skipped",
    "inner/a_test.go::TestTable": "failed",
    "inner/a_test.go::TestTable/good_row": "passed",
    "inner/a_test.go::TestTable/bad": "failed",
}
RUST = {
    "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": 'mod inner;\n/// ```\n/// sums::add();\n/// ```\npub fn add(){}\n#[test] fn passes() { print!("x") }',
    "src/inner.rs": "mod tests { #[test] fn fails() { panic!() } #[test] #[ignore] fn skipped() {} }",
    "tests/outer.rs": "#[test] #[should_panic] fn panics() { panic!() }",
}


@pytest.mark.parametrize(("command", "cwd"), [("go test ./...", "."), ("go test", "inner"), ("go test -v ./...", ".")])
def test_go_tells_how_each_test_ended_and_prints_the_same(checked, command, cwd):
    def seen(done):
        return done.returncode, re.sub(r"[\d.]+s", "", done.stdout), done.stderr

    checked.needs("go")
    checked.write(GO)
    assert checked.endings(command, cwd) == GO_ENDINGS
    assert seen(checked.done) == seen(checked.plainly(command, cwd))


def test_go_reports_a_pass_again_and_a_file_that_does_not_compile(checked):
    checked.needs("go")
    checked.write(GO)
    for _ in range(2):
        assert checked.endings("go test -run Passes ./...") == {"inner/a_test.go::TestPasses": "passed"}
    assert checked.endings("go test -run Absent ./...") == {}
    checked.write({"inner/b_test.go": "package inner\nvar x = absent"})
    assert checked.endings("go test ./...") == {"inner/b_test.go": "failed"}


@pytest.mark.parametrize("ending", ["", "2>&1", "-- --nocapture --test-threads=1"])
def test_cargo_tells_how_each_test_ended(checked, ending):
    checked.needs("cargo")
    checked.write(RUST)
    assert checked.endings(f"cargo test --offline --no-fail-fast {ending}") == {
        "src/lib.rs::passes": "passed",
        "src/lib.rs::add (doc)": "passed",
        "src/inner.rs::tests::fails": "failed",
        "src/inner.rs::tests::skipped": "skipped",
        "tests/outer.rs::panics": "passed",
    }


def test_cargo_with_no_names_no_tests_or_a_file_that_does_not_compile(checked):
    checked.needs("cargo")
    checked.write(RUST)
    assert checked.report("cargo test --offline --quiet passes") is None
    assert checked.endings("cargo test --offline --quiet absent") == {}
    checked.write({"tests/outer.rs": "use sums::absent;"})
    assert checked.endings("cargo test --offline") == {"tests/outer.rs": "failed"}
