"""A project whose code came before its specs, and the scripted agent's part in describing it."""

CODE = """
    def one():
        return 1


    def two():
        return 2
"""
TESTS = """
    import pytest

    import calc


    def test_one():
        assert calc.one() == 1


    def test_import():
        assert calc.__name__ == "calc"


    @pytest.mark.skip
    def test_skipped():
        assert calc.one() == 1
"""
RUN = "python -m pytest -q -p no:cacheprovider"
DESCRIBER = """
    runner = "python -m pytest -q -p no:cacheprovider"
    test_one = "tests/test_calc.py::test_one"
    check = runner + " tests/test_calc.py"
    new_test = "import calc\\n\\n\\ndef test_two():\\n    assert calc.two() == 2\\n"
    verdict = {"verdict": "pass", "findings": []}
    SLOPPINESS
    done = True
    if target == "proposal":
        why = "The calculator has had its constants for years, and nothing says what they are."
        write(CHANGE / "proposal.md", f"## Why\\n\\n{why}\\n\\n## What Changes\\n\\n- Constants\\n")
    elif target == "specs":
        blocks = requirement("one", 1) + requirement("two", 2)
        write(CHANGE / "specs/calc/spec.md", f"## ADDED Requirements\\n\\n{blocks}")
    elif target == "plan":
        write(CHANGE / "tasks.md", "- [ ] 1.1 Prove one\\n- [ ] 2.1 Test two\\n")
        found = {"id": "1.1", "kind": "check", "covers": "calc/one", "tests": test_one, "checks": [check]}
        new = "tests/test_two.py"
        wanted = {"id": "2.1", "covers": "calc/two", "tests": new, "writes": new, "checks": [f"{runner} {new}"]}
        entries = "".join(f"  - {json.dumps(each | {'proves': 'calc.py'})}\\n" for each in (found, wanted))
        write(CHANGE / "execution-contract.md", f"## Task Batches\\n\\n```yaml\\ntasks:\\n{entries}```\\n")
    elif target == "task:2.1":
        write("tests/test_two.py", new_test)
    else:
        print(json.dumps(verdict))
"""


def old_project(scenario):
    scenario.git("init", "-q", "-b", "main")
    scenario.configure(execution={})
    scenario.write(".gitignore", "__pycache__\n")
    scenario.commit("Start")
    scenario.write("calc.py", CODE)
    scenario.write("tests/test_calc.py", TESTS)
    scenario.commit("Calculate")
    return scenario


def describe(scenario, sloppiness=""):
    """`sloppiness` is one line, which may replace `test_one`, `check`, `new_test` or `verdict`."""
    scenario.script(DESCRIBER.replace("SLOPPINESS", sloppiness))
