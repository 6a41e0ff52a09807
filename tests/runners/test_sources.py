import pytest

from dodo_flow.runners.sources import configures_tests, definition, is_vacuous, may_configure_tests

SAMPLES = {
    "python": (
        "test_a.py",
        "Sums::test_adds[1-2]",
        "class Sums:\n    def test_adds(self):\n        assert add(1, 'a') == 3\n",
        '\ufeffx = 1\r\nclass Sums:\r\n  def other(self): pass\r\n  def test_adds(self,):\r\n    "Adds."\r\n'
        '    assert (add(1,\r\n "a") == 3)  # yes\r\n',
        [("3", "4"), ("    def", "    @skip\n    def"), ("class", "@skip\nclass"), ("class", "pytestmark = s\nclass")],
    ),
    "javascript": (
        "a.test.tsx",
        "sums > it's 3",
        "describe('sums', () => {\n  it('it\\'s 3', t => { expect(add(/[(']/, 'a')).toBe(3) })\n})",
        """describe("sums", () => { it("b", () => render(<p>don't</p>));\n"""
        """ /* ) */ it(\n"it's 3", (t) => {\n"""
        """  expect(add(/[(']/, "a",)).toBe(3); // }\n});\n});""",
        [
            ("(3)", "(4)"),
            ("it(", "it.skip("),
            ("it(", "xit("),
            ("describe(", "describe.only("),
            ("t =>", "{todo: 1}, t =>"),
        ],
    ),
    "table": (
        "a.test.js",
        "adds 1 and 2",
        "test.each([[1, 2]])('adds %i and %i', (a, b) => { check(a, b) })",
        "test(name, () => {})\ntest.each([\n  [1, 2],\n])(`adds %i and %i`, (a, b) => {\n  check(a, b);\n});",
        [("[1, 2]", "[1, 2], [3, 4]"), (".each", ".skip.each")],
    ),
    "go": (
        "a_test.go",
        "TestAdds/small",
        'package a\nfunc TestAdds(t *testing.T) { check(t, "}", 3) }',
        'package a\nimport "testing"\nfunc other() {}\n// A.\nfunc TestAdds(t *testing.T) {\n\tcheck(t, "}", 3)\n}\n',
        [("3", "4"), ("check", "t.Skip(); check")],
    ),
    "rust": (
        "src/lib.rs",
        "tests::adds",
        "#[cfg(test)] mod tests { #[test] fn adds() { assert_eq!(add('{'), 3); } }",
        "fn adds<'a>(x: &'a str) {}\n#[cfg(test)]\nmod tests {\n use super::*;\n /// Adds.\n #[test]\n fn adds() {\n"
        "  assert_eq!(add('{'), 3,);\n }\n}",
        [("3", "4"), ("#[test]", "#[test] #[ignore]"), ("cfg(test)", "cfg(any())")],
    ),
}


@pytest.mark.parametrize(("path", "name", "text", "reformatted", "edits"), SAMPLES.values(), ids=SAMPLES)
def test_a_definition_changes_with_the_code_and_not_with_its_layout(path, name, text, reformatted, edits):
    original = definition(path, text, name)
    assert original
    assert definition(path, reformatted, name) == original
    assert definition(path, text, "absent") is None
    assert definition(path, f"\n{text}\n\n", "") == definition(path, text, "") != definition(path, reformatted, "")
    for old, new in edits:
        assert definition(path, text.replace(old, new, 1), name) not in (None, original), new


def test_an_inherited_test_is_found_in_its_base():
    assert "check()" in definition("a.py", "class A:\n def test(self): check()\nclass B(A): pass", "B::test")


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.go", "a.rs"])
@pytest.mark.parametrize("piece", ["(", "it('a', () => {", "/*", "'", "=/[", "mod a {", "\0", "x+", "test."])
def test_text_that_is_no_code_holds_no_test(path, piece):
    assert definition(path, piece * 5000, "b") is None
    assert not is_vacuous(path, piece * 5000, "b")


WRAPPERS = {
    "a.py": lambda body: "def test_a(self):\n    " + body.replace("\n", "\n    "),
    "a.js": "it('test_a', async () => {{\n{}\n}})".format,
    "a.go": "package a\nfunc test_a(t *testing.T) {{\n{}\n}}".format,
    "a.rs": "#[test]\nfn test_a() {{\n{}\n}}".format,
}
VACUOUS = {
    "a.py": [
        *("pass", "...", "'To do.'", "assert True", "assert 1 + 1 == 2", "x = f()\nassert x == x", "print('ok')"),
        *("return\nassert f()", "assert f() == 1 or True", "self.assertTrue(True)", "self.assertEqual(1, 1)"),
        *("try:\n    assert f()\nexcept Exception:\n    pass", "assert (f(), 'why')", "if False:\n    assert f()"),
    ],
    "a.js": [
        *("", "// to do", "expect(true).toBe(true)", "const x = f()\nexpect(x).toEqual(x);", "assert.ok(true)"),
        *("return;\nexpect(f()).toBe(1)", "try { expect(f()).toBe(1) } catch (e) {}", "assert(f() === 1 || true)"),
        *("assert.strictEqual(1, 1)", "expect(1).toBeTruthy()", "console.log('ok')"),
    ],
    "a.go": ["", 't.Log("ok")', "return\nt.Fatal()", "assert.True(t, true)"],
    "a.rs": ["", "assert!(true);", "let x = f(); assert_eq!(x, x);"],
}
TELLING = {
    "a.py": [
        *("f()", "x = f()", "import a", "assert f() == f()", "check(f())\nassert True", "assert True\nassert f()"),
        *("with raises(E):\n    f()", "if slow:\n    return\nassert f()", "assert f() or g()", "assert False"),
        "try:\n    assert f()\nexcept OSError:\n    pass",
        "try:\n    assert f()\nexcept Exception:\n    raise",
        "try:\n    f()\nexcept Exception:\n    pass\nelse:\n    assert False",
        "try:\n    f()\n    assert False\nexcept ValueError:\n    pass",
    ],
    "a.js": [
        *("f()", "const x = f()", "expect(f()).toBe(true)", "expect(f()).toBe(f())", "expect(x)\n.not.toBe(x)"),
        *("if (slow) return\nexpect(f()).toBe(1)", "return f()", "try { expect(f()).toBe(1) } finally { end() }"),
        *("try { expect(f()).toBe(1) } catch (e) { done(e) }", "assert.ok(`${f()}`)", "expect(true).toBe(f())"),
        "if (slow)\nreturn\nexpect(f()).toBe(1)",
    ],
    "a.go": ["f()", "if f() != 1 {\nt.Fatal()\n}", "_, err := f()\nassert.NoError(t, err)"],
    "a.rs": ["f();", "assert!(f());", "let x = f().unwrap(); assert!(true);"],
}


@pytest.mark.parametrize(("path", "body"), [(path, body) for path in VACUOUS for body in VACUOUS[path]])
def test_a_test_that_cannot_fail_is_vacuous(path, body):
    assert is_vacuous(path, WRAPPERS[path](body), "test_a")


@pytest.mark.parametrize(("path", "body"), [(path, body) for path in TELLING for body in TELLING[path]])
def test_a_test_that_may_fail_is_not_vacuous(path, body):
    assert not is_vacuous(path, WRAPPERS[path](body), "test_a")


def test_a_script_is_vacuous_if_it_does_nothing():
    assert is_vacuous("a.js", "import { f } from './f.js'\n// to do", "")
    assert not is_vacuous("a.js", "import { f } from './f.js'\nf()", "")


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("tests/conftest.py", None, "collect_ignore = ['a']", True),
        ("tests/conftest.py", None, "", False),
        ("vitest.config.ts", "export default {}", None, True),
        ("pytest.ini", "[pytest]\n", "[pytest]\r\n", False),
        ("pyproject.toml", "[project]", "[project]\ndependencies = ['pytest']", False),
        ("pyproject.toml", None, "[tool.pytest.ini_options]\naddopts = '-k a'", True),
        ("pyproject.toml", "[project]", "[project", True),
        ("setup.cfg", "[metadata]", "[metadata]\nname = a", False),
        ("setup.cfg", None, "[tool:pytest]\ntestpaths = a", True),
        ("tox.ini", "[testenv]\ndeps = a", "[testenv]\ndeps = b", False),
        ("tox.ini", "[testenv]\ncommands = a", "[testenv]\ncommands = b", True),
        ("package.json", "{}", '{"devDependencies": {"jest": "1"}, "scripts": {"lint": "a"}}', False),
        ("package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "jest || true"}}', True),
        ("vite.config.js", "x({test: {a: 1}})", "x({plugins: [b], test: {a: 1,}})", False),
        ("vite.config.js", "x({test: {a: 1}})", "x({test: {a: 2}})", True),
        ("Cargo.toml", "[package]", "[package]\n[dev-dependencies]\nrand = '1'", False),
        ("Cargo.toml", "[package]", "[package]\n[lib]\ntest = false", True),
    ],
)
def test_only_the_part_of_a_file_that_bears_on_tests_configures_them(path, before, after, expected):
    assert may_configure_tests(path)
    assert configures_tests(path, before, after) is expected


def test_code_is_no_test_configuration():
    assert not may_configure_tests("src/setup.js")
    assert not configures_tests("test_a.py", None, "x = 1")
