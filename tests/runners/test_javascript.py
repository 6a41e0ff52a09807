import json
import re

import pytest

slow = pytest.mark.slow
TESTS = """
    describe("sums", () => {
        describe("small", () => { it("passes", () => {}) })
        it("fails", () => { throw new Error() })
        it.skip("is skipped", () => {})
    })
    it.todo("is to do")
"""
ENDINGS = {
    "a.test.js::sums > small > passes": "passed",
    "a.test.js::sums > fails": "failed",
    "a.test.js::sums > is skipped": "skipped",
    "a.test.js::is to do": "skipped",
}
NODE = 'const { describe, it } = require("node:test");'
# With a host of its own, vite does not look `localhost` up, which fails on some machines.
VITEST = "export default { server: { host: '127.0.0.1' }, test: { globals: true } }"
PROJECT = {"package.json": "{}", "vitest.config.mjs": VITEST}
BROKEN = {"b.test.js": "throw new Error()"}


@pytest.mark.parametrize(
    "command",
    ["node --test", *(pytest.param(each, marks=slow) for each in ("npm test", "node --test --test-reporter=dot"))],
)
def test_node_tells_how_each_test_ended(checked, command):
    checked.needs("node")
    package = json.dumps({"scripts": {"test": "NODE_OPTIONS=--no-warnings node --test"}})
    checked.write({"a.test.js": NODE + TESTS, "c.test.js": "", "package.json": package} | BROKEN)
    assert checked.endings(command) == ENDINGS | {"b.test.js": "failed", "c.test.js": "passed"}


def test_a_file_that_exits_before_its_tests_end_is_skipped(checked):
    checked.needs("node")
    checked.write({"a.test.js": f"{NODE}\nit('exits', () => process.exit(0))"})
    assert checked.endings("node --test") == {"a.test.js": "skipped"}


def test_a_file_of_node_tests_can_be_run_as_a_script(checked):
    checked.needs("node")
    checked.write({"a.test.js": NODE + TESTS})
    assert checked.endings("node a.test.js") == ENDINGS
    assert checked.report("node -e 'console.log(1)'") is None


@slow
def test_a_run_that_a_node_test_starts_is_left_out(checked):
    checked.needs("node")
    outer = """it("outer", () => {
        const env = { ...process.env, NODE_TEST_CONTEXT: undefined }
        require("assert").match(require("child_process").spawnSync("node", ["a.test.js"], { env }).stdout + "", /sums/)
    })"""
    checked.write({"a.test.js": NODE + TESTS, "outer.test.js": NODE + outer})
    assert checked.endings("node --test outer.test.js") == {"outer.test.js::outer": "passed"}


@slow
def test_vitest_tells_how_each_test_ended_and_keeps_its_reporters(checked):
    checked.needs("vitest")
    settings = VITEST.replace("true", "true, reporters: [['junit', { outputFile: 'theirs.xml' }]]")
    expected_to_fail = "it.fails('should fail', () => { throw new Error() })"
    checked.write({"a.test.js": TESTS + expected_to_fail, "vitest.config.mjs": settings} | BROKEN)
    assert checked.endings("npx vitest run") == ENDINGS | {"b.test.js": "failed", "a.test.js::should fail": "skipped"}
    assert "sums" in (checked.root / "theirs.xml").read_text()


@slow
@pytest.mark.parametrize("command", ["npx jest", "NODE_OPTIONS=--no-warnings jest --maxWorkers=2 --json"])
def test_jest_tells_how_each_test_ended(checked, command):
    checked.needs("jest")
    checked.write({"a.test.js": TESTS, "package.json": "{}"} | BROKEN)
    assert checked.endings(command) == ENDINGS | {"b.test.js": "failed"}


@slow
@pytest.mark.parametrize("command", ["vitest run --passWithNoTests", "jest --passWithNoTests", "node --test"])
def test_a_runner_that_found_nothing_gives_an_empty_report(checked, command):
    checked.needs(command.split()[0])
    checked.write(PROJECT)
    assert checked.endings(command) == {}


@slow
@pytest.mark.parametrize("command", ["vitest run", "jest", "node --test"])
def test_the_output_and_the_exit_status_stay_as_they_were(checked, command):
    def seen(done):
        return done.returncode, re.sub(r"(?m)\(?[\d.:]+ ?(m?s\b)?\)?|, estimated.*|\s", "", done.stdout + done.stderr)

    checked.needs(command.split()[0])
    checked.write({"a.test.js": (NODE if "node" in command else "") + TESTS} | PROJECT)
    checked.write({"theirs.cjs": "console.log('theirs')"})
    checked.environment["NODE_OPTIONS"] = "--require ./theirs.cjs"
    assert checked.endings(command) == ENDINGS
    assert seen(checked.done) == seen(checked.plainly(command))
